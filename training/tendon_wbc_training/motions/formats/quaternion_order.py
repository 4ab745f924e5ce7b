"""Decides whether a robot file's quaternions are xyzw or wxyz, from where they put the robot."""

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.formats.robot_files import RobotFile
from tendon_wbc_training.motions.formats.robot_identity import (
    MAX_LINK_ERROR_M,
    Landmarks,
    identify,
    kinematics_if_any,
)
from tendon_wbc_training.motions.skeleton import load_skeletons

FLOOR_MARGIN_M = 0.15
"""Feet that are on average nearer the floor than this are on it."""
SLIP_RATIO, SLIP_MARGIN_M_PER_S = 2.0, 0.1
"""An order is contradicted if feet slide this many times as fast as in the other, plus a margin."""


def in_true_order(
    file: RobotFile, landmarks: Landmarks, fps: float, requested: str | None
) -> tuple[RobotFile, list[str]]:
    """Return the file with its quaternions read in the right order, and warnings for the user.

    A header or the file's link positions decide. Otherwise the order is the `requested` one, or
    else the format's usual one, which is refused if the feet and the floor contradict it.
    """
    if stated := _as_stated(file, landmarks):
        if requested in (None, stated.order):
            return stated, []
        return stated, [f"shows its quaternions to be {stated.order}, so --quaternion was ignored"]
    if requested not in (None, file.order):
        file = file.in_other_order()
    other = file.in_other_order()
    if fault := _contradiction(file, other, landmarks.feet_b, fps):
        evidence = f"with its quaternions read as {file.order}, {fault}"
        if requested:
            return file, [f"{evidence}; they look like {other.order}"]
        raise InputError(
            f"{file.path}: {evidence}; give --quaternion {other.order}, "
            f"or --quaternion {file.order} if that is right after all"
        )
    if requested or _contradiction(other, file, landmarks.feet_b, fps):
        return file, []
    return file, [
        f"its quaternions were assumed to be {file.order}, since the motion does not show their "
        f"order; if they are not, give --quaternion {other.order}"
    ]


def policy_motion_in_true_order(file: RobotFile, robot: Robot, fps: float | None) -> RobotFile:
    """Return an imported policy's motion file with its quaternions read in the right order.

    It decides as `in_true_order` does, but `policy import` has no option to request an order. A
    file is returned as it is if its rate or its joints are not known yet.
    """
    rate, kinematics = file.fps or fps, kinematics_if_any(robot)
    try:
        identity = identify(file, load_skeletons(), robot if kinematics else None)
    except InputError:
        return file
    landmarks = Landmarks.of(file, identity, kinematics)
    if stated := _as_stated(file, landmarks):
        return stated
    other = file.in_other_order()
    if rate and (fault := _contradiction(file, other, landmarks.feet_b, rate)):
        raise InputError(
            f"{file.path}: with its quaternions read as {file.order}, {fault}; "
            f"they look like {other.order}, so reorder them, or name them in a CSV's header"
        )
    return file


def _as_stated(file: RobotFile, landmarks: Landmarks) -> RobotFile | None:
    """Return the file in the order that its header or its links in the world show, if they do."""
    if file.order_is_stated:
        return file
    if file.link_pos_w is None:
        return None
    # The median allows for landmarks that are not among the file's links.
    readings = [file, file.in_other_order()]
    errors = [np.median(reading.link_errors(landmarks.links_b)) for reading in readings]
    return readings[np.argmin(errors)] if min(errors) < MAX_LINK_ERROR_M else None


def _contradiction(file: RobotFile, other: RobotFile, feet_b: Array, fps: float) -> str | None:
    """Return what is wrong with the feet in one reading of a file but not in the other, if any."""
    height, slip = _lowest_foot(file, feet_b, fps)
    other_height, other_slip = _lowest_foot(other, feet_b, fps)
    if other_height > FLOOR_MARGIN_M:
        return None
    if height > other_height + FLOOR_MARGIN_M:
        return f"the feet are {height:.2f} m from the floor"
    if slip > SLIP_RATIO * other_slip + SLIP_MARGIN_M_PER_S:
        return f"the planted foot slides at {slip:.2f} m/s"
    return None


def _lowest_foot(file: RobotFile, feet_b: Array, fps: float) -> tuple[float, float]:
    """Return the lowest foot's mean distance from the floor (m) and horizontal speed (m/s)."""
    feet_w = file.root_pos_w[:, None] + rotation.rotate(file.root_quat_w[:, None], feet_b)
    heights = feet_w[..., 2]
    lowest = (heights[1:] + heights[:-1]).argmin(axis=1)
    steps = np.diff(feet_w[..., :2], axis=0)[np.arange(len(lowest)), lowest]
    return np.abs(heights.min(axis=1)).mean(), np.linalg.norm(steps, axis=-1).mean() * fps
