"""Reads the poses to show from a clip or a bag.

A pose is a row (7 + joints,): the root's position and orientation in the world, and the joints.
"""

from pathlib import Path

import numpy as np

from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.settings import RobotSettings
from tendon_wbc.signals import Array, Frame, Sensors
from tendon_wbc.transport import topics

DRAWN_HANGING_LIFT_M = 0.3
"""How far above its standing height a hanging robot is drawn."""


def clip_poses(path: Path, kinematics: Kinematics) -> Array:
    """Return the poses of a clip's frames, even if the robot could not play it."""
    return _poses_of(clip.load(path, kinematics, playable=False).frames, kinematics.robot)


def recorded_robot(bag: Bag, mjcf: Path | None) -> Robot:
    """Return the robot that a bag describes, with this MJCF or else that of its run."""
    metadata = bag.metadata()
    settings, description = metadata.settings(RobotSettings), metadata.description
    if mjcf is None and settings.model:
        mjcf = Path(settings.model)
    elif mjcf is None and description.model:
        mjcf = shipped.ROBOTS.locate(settings.robot).parent / description.model
    return Robot(description, mjcf)


def recorded_poses(bag: Bag, kinematics: Kinematics) -> tuple[Array, Array | None]:
    """Return the poses that the sensors measured, and the reference's at the same ticks, if any.

    A tick whose reading is not finite is left out. One with no reference repeats the last.
    """
    robot = kinematics.robot
    reference_by_tick = {
        command.state.tick: _poses_of(command.frame, robot)
        for command in bag.read(topics.REFERENCE)
    }
    standing_anchor_w = clip.standing(kinematics, robot.default_pos)[0].link_pos_w[robot.anchor]
    hanging_anchor_w = standing_anchor_w - DRAWN_HANGING_LIFT_M * rotation.DOWN
    measured, references = [], []
    reference = next(iter(reference_by_tick.values()), None)
    for state in bag.read(topics.STATE):
        pose = _measured_pose(kinematics, state.sensors, hanging_anchor_w)
        if np.isfinite(pose).all():
            reference = reference_by_tick.get(state.tick, reference)
            measured.append(pose)
            references.append(reference)
    if not measured:
        raise InputError(f"{bag.path}: has no {topics.STATE.name} to show")
    return np.array(measured), np.array(references) if reference_by_tick else None


def _poses_of(frames: Frame, robot: Robot) -> Array:
    """Return the pose of one frame, or the poses of several."""
    root_pos_w = frames.link_pos_w[..., robot.root, :]
    root_quat_w = frames.link_quat_w[..., robot.root, :]
    return np.concatenate([root_pos_w, root_quat_w, frames.joint_pos], axis=-1)


def _measured_pose(kinematics: Kinematics, sensors: Sensors, hanging_anchor_w: Array) -> Array:
    """Return the pose in a reading. With no world position, the robot hangs by its anchor."""
    robot = kinematics.robot
    link_offsets_w, link_quat_w = kinematics.measured_links(sensors)
    root_pos_w = sensors.root_pos_w
    if len(root_pos_w) == 0:
        root_pos_w = hanging_anchor_w - link_offsets_w[robot.anchor]
    return np.concatenate([root_pos_w, link_quat_w[robot.root], sensors.joint_pos])
