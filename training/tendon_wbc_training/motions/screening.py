"""Screening: whether a clip is fit to train on, as in section 5.1 of the paper."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat
from scipy.ndimage import uniform_filter1d

from tendon_wbc.files import Schema
from tendon_wbc.math import rotation
from tendon_wbc.motion.clip import Clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.motions.retarget.quality import SEGMENT_NAMES, RetargetingQuality
from tendon_wbc_training.motions.retarget.smoothing import Mask


class ScreeningThresholds(Schema):
    """What a clip must meet to enter a library. `config/screening.yaml` gives the units."""

    format: Literal[1]
    root_height: tuple[NonNegativeFloat, PositiveFloat]
    joint_acceleration: PositiveFloat
    joint_limit_margin: NonNegativeFloat
    limb_error_deg: PositiveFloat
    self_penetration_mm: NonNegativeFloat


@dataclass(frozen=True)
class Rejection:
    """Why a clip is unfit, and the first frame in which it is."""

    frame: int
    reason: str


def screen(
    clip: Clip,
    quality: RetargetingQuality | None,
    kinematics: Kinematics,
    thresholds: ScreeningThresholds,
) -> Rejection | None:
    """Return the rejection for the earliest frame that breaks a threshold, or None if none does."""
    robot = kinematics.robot
    results = [
        *_check_root_height(clip, kinematics, thresholds),
        *_check_joints(clip.frames.joint_pos, robot, thresholds),
    ]
    if quality:
        results += _check_retargeting(quality, robot, thresholds)
    rejections = [result for result in results if result is not None]
    return min(rejections, key=lambda rejection: rejection.frame, default=None)


def _check_root_height(
    clip: Clip, kinematics: Kinematics, thresholds: ScreeningThresholds
) -> list[Rejection | None]:
    robot = kinematics.robot
    root = robot.description.root
    standing_height = kinematics.resting_height(rotation.IDENTITY, robot.default_pos)
    low, high = standing_height * np.array(thresholds.root_height)
    height = clip.frames.link_pos_w[:, [robot.root], 2]
    too_low = _first_violation(
        height < low, height, lambda _, z: f"height: {root} is at {z:.3f} m, under {low:.3f}"
    )
    too_high = _first_violation(
        height > high, height, lambda _, z: f"height: {root} is at {z:.3f} m, over {high:.3f}"
    )
    return [too_low, too_high]


def _check_joints(
    joint_pos: Array, robot: Robot, thresholds: ScreeningThresholds
) -> list[Rejection | None]:
    excess = robot.past_limits(joint_pos)
    past_limit = _first_violation(
        excess > thresholds.joint_limit_margin,
        excess,
        lambda joint, angle: f"joint limit: {robot.joints[joint]} is {angle:.3f} rad past it",
    )
    acceleration = np.zeros_like(joint_pos)
    acceleration[1:-1] = np.abs(np.diff(joint_pos, 2, axis=0)) * RATE_HZ**2
    too_abrupt = _first_violation(
        acceleration > thresholds.joint_acceleration,
        acceleration,
        lambda joint, value: (
            f"joint acceleration: {robot.joints[joint]} has {value:.0f} rad/s², "
            f"over {thresholds.joint_acceleration:g}"
        ),
    )
    return [past_limit, too_abrupt]


def _check_retargeting(
    quality: RetargetingQuality, robot: Robot, thresholds: ScreeningThresholds
) -> list[Rejection | None]:
    error_over_second = uniform_filter1d(quality.limb_error_deg, RATE_HZ, axis=0)
    misdirected = _first_violation(
        error_over_second > thresholds.limb_error_deg,
        error_over_second,
        lambda segment, error: (
            f"limb direction: the {SEGMENT_NAMES[segment]} is {error:.1f}° from the source's, "
            f"over {thresholds.limb_error_deg:g}"
        ),
    )
    depth_mm = 1000.0 * quality.self_penetration_m[:, None]
    penetrating = _first_violation(
        depth_mm > thresholds.self_penetration_mm,
        depth_mm,
        lambda _, depth: (
            f"self-penetration: two links of {robot.name} overlap by {depth:.1f} mm, "
            f"over {thresholds.self_penetration_mm:g}"
        ),
    )
    return [misdirected, penetrating]


def _first_violation(
    violated: Mask, values: Array, describe: Callable[[int, float], str]
) -> Rejection | None:
    """Return a rejection for the first frame with a violation. Both arrays are (frames, n).

    `describe` is given the column and the value of that frame's maximum, and returns the reason.
    """
    frames = np.flatnonzero(violated.any(axis=1))
    if len(frames) == 0:
        return None
    frame = int(frames[0])
    worst = int(values[frame].argmax())
    return Rejection(frame, f"{describe(worst, values[frame, worst])}, at frame {frame}")
