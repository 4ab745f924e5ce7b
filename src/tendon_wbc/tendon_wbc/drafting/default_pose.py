"""The default pose: the file's home keyframe, or a stance with bent knees and hanging arms."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares

from tendon_wbc.drafting.anatomy import Anatomy, LimbPair, X, Y, Z, normalised
from tendon_wbc.drafting.findings import Findings
from tendon_wbc.drafting.linkage import Linkage
from tendon_wbc.drafting.yaml_text import without_minus_zero
from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import collision_box
from tendon_wbc.signals import Array

HOME_KEYFRAMES = ("home", "default", "knees_bent", "stand", "standing", "ready", "neutral_pose")
LIMIT_MARGIN_RAD = 0.15
"""A joint whose zero is this near a limit gets the middle of its range as its default."""
KNEE_BEND_RAD = 0.5
STRAIGHT_KNEE_RAD = 0.2
"""A knee that is bent by less than this counts as straight."""
UPPER_ARM_DIRECTION = normalised(np.array([0.0, 0.27, -1.0]))
FOREARM_DIRECTION = normalised(np.array([0.5, 0.27, -1.0]))
"""The left arm hangs a little away from the body, with its forearm a little forwards."""
POSTURE_WEIGHT = 0.02
STANCE_WEIGHT, FOREARM_WEIGHT = 20.0, 0.3
"""Least-squares weights. The small posture weight keeps joints near zero unless they are needed."""


def default_pose(linkage: Linkage, anatomy: Anatomy, findings: Findings) -> Array:
    """Return the default angles (joints,) in rad."""
    home = _home_keyframe(linkage)
    low, high = linkage.limits
    margin = np.minimum(LIMIT_MARGIN_RAD, (high - low) / 4)
    is_inside = (low + margin <= linkage.zero) & (linkage.zero <= high - margin)
    pose = np.where(is_inside, linkage.zero, (low + high) / 2)
    how = dict.fromkeys(range(len(pose)), "zero, or the middle of the range if zero is at its end")
    if home is not None:
        pose, how = home, {}
    if anatomy.arms and home is None:
        pose = _hang_arms(linkage, anatomy.arms, pose)
        how |= dict.fromkeys(anatomy.arms.left + anatomy.arms.right, "the arms hang by the sides")
    if anatomy.is_biped:
        legs = anatomy.legs[0]
        if home is None or abs(_knee_bend(linkage, legs, home)) < STRAIGHT_KNEE_RAD:
            pose = _stand(linkage, legs, pose)
            stance = "standing on flat feet, with bent knees and its weight over the soles"
            how |= dict.fromkeys(legs.left + legs.right, stance)
        if _knee_bend(linkage, legs, pose) < 0.0:
            findings.notes.append(
                "its knees bend backwards; if that is because it faces -x, turn it in the model"
            )
    for joint, reason in how.items():
        findings.guess("joints", linkage.names[joint], "default", how=reason)
    return without_minus_zero(np.clip(pose.round(3), low, high))


def _home_keyframe(linkage: Linkage) -> Array | None:
    model = linkage.model
    keys = {model.key(key).name.lower(): key for key in range(model.nkey)}
    for name in HOME_KEYFRAMES:
        if name in keys:
            return np.clip(model.key_qpos[keys[name], linkage.qpos_index], *linkage.limits)
    return None


def _segments(linkage: Linkage, pair: LimbPair, start: int) -> tuple[Array, Array]:
    """Return the left limb's two segments as unit vectors (3,), the first from joint `start`."""
    first, middle, last = linkage.pivots[pair.left][[start, pair.middle, pair.lower]]
    end = last if pair.lower > pair.middle else linkage.tip(pair.left[-1])
    return normalised(middle - first), normalised(end - middle)


def _knee_bend(linkage: Linkage, legs: LimbPair, pose: Array) -> float:
    """Return the angle from thigh to shank about y. It is positive if the knee points forwards."""
    linkage.set_pose(pose)
    hip_pitch = int(np.argmax(np.abs(linkage.axes[legs.left[: legs.middle], Y])))
    thigh, shank = _segments(linkage, legs, hip_pitch)
    return float(np.arctan2(thigh[X], -thigh[Z]) - np.arctan2(shank[X], -shank[Z]))


def _stand(linkage: Linkage, legs: LimbPair, pose: Array) -> Array:
    """Bend the knees, and keep the soles as level and as far apart as the file draws them."""
    model, data = linkage.model, linkage.data
    knee, foot = legs.left[legs.middle], linkage.bodies[legs.left[-1]]
    drawn_bend = _knee_bend(linkage, legs, linkage.zero)
    flat, foot_y = data.xquat[foot].copy(), data.xpos[foot, Y]
    box = collision_box(model, data, foot)
    sole_ahead = 0.0 if box is None else box[:, X].mean() - data.xpos[foot, X]
    pose = pose.copy()
    pose[legs.left] = linkage.zero[legs.left]
    if abs(drawn_bend) < KNEE_BEND_RAD:
        bend_per_rad = np.sign(linkage.axes[knee, Y])
        middle_of_range = linkage.limits[:, knee].mean() - linkage.zero[knee]
        bends_backwards = drawn_bend + bend_per_rad * middle_of_range < -STRAIGHT_KNEE_RAD
        bend = -KNEE_BEND_RAD if bends_backwards else KNEE_BEND_RAD
        pose[knee] += bend_per_rad * (bend - drawn_bend)

    def errors() -> Array:
        tilt = rotation.multiply(data.xquat[foot], rotation.inverse(flat))[1:]
        off_balance = data.subtree_com[linkage.root, X] - data.xpos[foot, X] - sole_ahead
        return STANCE_WEIGHT * np.r_[tilt, off_balance, data.xpos[foot, Y] - foot_y]

    return _solve(linkage, legs, pose, [joint for joint in legs.left if joint != knee], errors)


def _hang_arms(linkage: Linkage, arms: LimbPair, pose: Array) -> Array:
    """Return the pose with both arms hanging by the sides."""

    def errors() -> Array:
        upper_arm, forearm = _segments(linkage, arms, arms.upper)
        return np.r_[
            upper_arm - UPPER_ARM_DIRECTION, FOREARM_WEIGHT * (forearm - FOREARM_DIRECTION)
        ]

    return _solve(linkage, arms, pose, arms.left[: arms.middle + 1], errors)


def _solve(
    linkage: Linkage, pair: LimbPair, start: Array, free: list[int], errors: Callable[[], Array]
) -> Array:
    """Move the left limb's free joints to minimise the errors, with the right limb mirroring it."""

    def mirrored(angles: Array) -> Array:
        pose, zero = start.copy(), linkage.zero
        pose[free] = angles
        pose[pair.right] = zero[pair.right] + pair.signs * (pose - zero)[pair.left]
        return pose

    def residuals(angles: Array) -> Array:
        linkage.set_pose(mirrored(angles))
        return np.r_[errors(), POSTURE_WEIGHT * (angles - linkage.zero[free])]

    low, high = linkage.limits[:, free]
    margin = 0.02 * (high - low)
    bounds = low + margin, high - margin
    return mirrored(least_squares(residuals, np.clip(start[free], *bounds), bounds=bounds).x)
