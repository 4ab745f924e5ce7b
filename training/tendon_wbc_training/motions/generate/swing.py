"""A simple clip for a hanging robot: every joint swings through part of its sweep."""

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.motions.generate.common import frame_times

SECONDS = 10.0
RAMP_S = 1.5
SWING_PERIOD_S = 2.5
SHARE_OF_SWEEP = 0.7
PHASE_STEP_RAD = 0.6
"""How far each joint's swing lags behind that of the one before it in its chain."""


def swing_clip(kinematics: Kinematics) -> clip.Clip:
    """Return a clip from the default pose and back, with neighbouring chains in opposite phase."""
    robot = kinematics.robot
    time = frame_times(SECONDS)
    ramp = ease(np.minimum(time, SECONDS - time) / RAMP_S)[:, None]
    phase = np.zeros(len(robot.joints))
    for number, chain in enumerate(robot.chains):
        phase[chain] = np.pi * number + PHASE_STEP_RAD * np.arange(len(chain))
    wave = np.sin(2.0 * np.pi * time[:, None] / SWING_PERIOD_S - phase)
    pose = robot.sweep.mean(axis=0) + SHARE_OF_SWEEP * np.ptp(robot.sweep, axis=0) / 2 * wave
    joint_pos = robot.default_pos + ramp * (pose - robot.default_pos)

    # The gantry holds the anchor still, so the root goes wherever the waist puts it.
    held_w = clip.standing(kinematics, robot.default_pos)[0].link_pos_w[robot.anchor]
    poses = [kinematics.links(np.zeros(3), rotation.IDENTITY, angles) for angles in joint_pos]
    anchor_pos, anchor_quat = (np.array(part)[:, robot.anchor] for part in zip(*poses, strict=True))
    root_quat_w = rotation.inverse(anchor_quat)
    root_pos_w = held_w - rotation.rotate(root_quat_w, anchor_pos)
    return clip.from_poses("swing", kinematics, root_pos_w, root_quat_w, joint_pos)
