"""Translates other frameworks' observation terms and per-joint values into a manifest's."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot

COMMON_TERMS = {
    "motion_command": "ref_joint_pos+ref_joint_vel",
    "motion_joint_pos": "ref_joint_pos",
    "motion_joint_vel": "ref_joint_vel",
    "motion_anchor_ori_b": "anchor_orientation_error",
    "base_ang_vel": "imu_gyro",
    "projected_gravity": "imu_gravity",
    "joint_pos_rel": "joint_pos_from_default",
    "joint_vel": "joint_vel",
    "joint_vel_rel": "joint_vel",
    "last_action": "last_action",
}
"""The manifest's term for each exported name that means the same in every format.

Each importer adds its own names to these, since the formats disagree on what `joint_pos` means.
"""
STATE_ESTIMATOR_TERMS = {"base_lin_vel", "motion_anchor_pos_b", "motion_ref_pos_b", "motion_pos_b"}


def translate_terms(
    names: Iterable[str], known_terms: Mapping[str, str], robot: Robot, source: Path
) -> dict[str, str]:
    """Return the manifest's term for each exported name. Refuse those we cannot supply."""
    terms = {name: known_terms.get(name, "") for name in names}
    if unknown := [name for name, term in terms.items() if not term]:
        choices = ", ".join(known_terms)
        remedy = (
            "the robot measures neither its position nor its velocity in the world, so train "
            "without those, as the trainers' tasks with no state estimation do"
            if STATE_ESTIMATOR_TERMS.issuperset(unknown)
            else f"train with those that the sensors and the reference give: {choices}"
        )
        raise InputError(
            f"{source}: cannot supply the observation terms {', '.join(unknown)}; {remedy}"
        )
    for name, term in terms.items():
        if term.startswith("imu"):
            require_imu_in_root(name, robot, source)
    if not any(term.startswith(("ref_", "anchor_")) for term in terms.values()):
        raise InputError(f"{source}: observes no reference motion, so it is not a tracking policy")
    return terms


def require_imu_in_root(observed: str, robot: Robot, source: Path) -> None:
    """Refuse a robot whose IMU cannot measure what a policy observes of the root."""
    root = robot.description.root
    if robot.description.imu.link != root:
        raise InputError(f"{source}: cannot supply {observed}: the IMU is not in {root}")


def require_same_joints(names: list[str], robot: Robot, source: Path) -> Indices:
    """Return the index of each of the robot's joints among a policy's, which must be the same."""
    subject = str(source)
    if len(names) != len(robot.joints):
        subject += f": the policy has {len(names)} joints, and {robot.name} has {len(robot.joints)}"
    try:
        return robot.match(robot.name, names, subject)
    except MismatchError as error:
        raise MismatchError(f"{error}; give --robot the robot that it was trained for") from None


def term_scale(name: str, values: Any, size: int, source: Path) -> list[float] | None:
    """Return the scale of a term of `size` values as a manifest has it, where None stands for 1."""
    scale = np.atleast_1d(1.0 if values is None else values)
    if len(scale) not in (1, size):
        raise MismatchError(f"{source}: {name} has {len(scale)} scales for {size} values")
    return None if (scale == 1.0).all() else scale.tolist()


def per_joint(key: str, values: Any, count: int, source: Path, default: Any = None) -> list[Any]:
    """Return a value for each joint, from a list of them, one value for all, or None."""
    if not isinstance(values, list):
        return [default if values is None else values] * count
    if len(values) != count:
        raise MismatchError(f"{source}: {key} has {len(values)} values for {count} joints")
    return values


def by_joint(names: list[str], columns: Mapping[str, list[Any]]) -> dict[str, dict[str, Any]]:
    """Turn a list of values for each field into the fields of each joint."""
    return {
        name: {key: values[joint] for key, values in columns.items()}
        for joint, name in enumerate(names)
    }
