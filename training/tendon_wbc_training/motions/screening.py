"""Whether a clip is fit to train on (the paper's section 5.1), and if not, why and where."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat
from scipy.ndimage import uniform_filter1d

from tendon_wbc.files import Schema
from tendon_wbc.math import rotation
from tendon_wbc.motion.clip import Clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.motions.retarget.quality import SEGMENTS, Quality


class Thresholds(Schema):
    format: Literal[1]
    root_height: tuple[NonNegativeFloat, PositiveFloat]
    joint_acceleration: PositiveFloat
    joint_limit_margin: NonNegativeFloat
    limb_error_deg: PositiveFloat
    self_penetration_mm: NonNegativeFloat


@dataclass(frozen=True)
class Rejection:
    frame: int
    reason: str


def screen(
    clip: Clip, quality: Quality | None, kinematics: Kinematics, limits: Thresholds
) -> Rejection | None:
    """The earliest frame that breaks a threshold."""
    robot, angles = kinematics.robot, clip.frames.joint_pos
    standing = kinematics.resting_height(rotation.IDENTITY, robot.default_pos)
    height = clip.frames.link_pos_w[:, [robot.root], 2]
    low, high = standing * np.array(limits.root_height)
    acceleration = np.zeros_like(angles)
    acceleration[1:-1] = np.abs(np.diff(angles, 2, axis=0)) * RATE_HZ**2
    beyond = robot.past_limits(angles)
    root, joints = [robot.description.root], robot.joints
    found = [
        _first(-height, -low, root, "height: {0} is at {3:.3f} m, under {4:.3f}"),
        _first(height, high, root, "height: {0} is at {1:.3f} m, over {2:.3f}"),
        _first(
            beyond, limits.joint_limit_margin, joints, "joint limit: {0} is {1:.3f} rad past it"
        ),
        _first(
            acceleration,
            limits.joint_acceleration,
            joints,
            "joint acceleration: {0} has {1:.0f} rad/s², over {2:g}",
        ),
    ]
    if quality:
        lasting = uniform_filter1d(quality.limb_error, RATE_HZ, axis=0)
        wording = "limb direction: the {0} is {1:.1f}° from the source's, over {2:g}"
        found.append(_first(lasting, limits.limb_error_deg, SEGMENTS, wording))
        depth = 1000.0 * quality.self_penetration_m[:, None]
        wording = "self-penetration: {0} enters itself by {1:.1f} mm, over {2:g}"
        found.append(_first(depth, limits.self_penetration_mm, [robot.name], wording))
    return min(filter(None, found), key=lambda rejection: rejection.frame, default=None)


def _first(values: Array, limit: float, names: list[str], wording: str) -> Rejection | None:
    for frame in np.flatnonzero((values > limit).any(axis=1))[:1].tolist():
        worst = values[frame].argmax()
        value = values[frame, worst]
        reason = wording.format(names[worst], value, limit, -value, -limit)
        return Rejection(frame, f"{reason}, at frame {frame}")
    return None
