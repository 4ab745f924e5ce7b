"""The two motion files of Unitree's tracking policies."""

from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import read_arrays
from tendon_wbc.motion.clip import require_within_limits, unit_quaternions
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.table import read_table
from tendon_wbc_training.motions.trajectory import Trajectory, frame_rate

ROOT_COLUMNS = 7
MAX_ROOT_HEIGHT_M = 5.0


def vendor_order(robot: Robot) -> list[str]:
    """The joints as the vendor's files number them, which they do without names."""
    numbered = {joint.vendor_index: name for name, joint in robot.description.joints.items()}
    if set(numbered) != set(range(len(robot.joints))):
        raise MismatchError(
            f"the file numbers its joints, and the robot {robot.name} does not say how: "
            "choose the robot that it was made for, or give each joint a vendor_index from 0"
        )
    return [numbered[index] for index in range(len(numbered))]


def read_csv(path: Path, robot: Robot, fps: float | None) -> Trajectory:
    """Root xyz, root quaternion xyzw, then the joints in the vendor's order or a header's."""
    table = read_table(path)
    values, header = table.values, table.header
    if values.shape[1] != ROOT_COLUMNS + len(robot.joints):
        raise MismatchError(
            f"{path}: has {values.shape[1]} columns; the robot {robot.name} needs "
            f"{ROOT_COLUMNS} for the root and {len(robot.joints)} for its joints"
        )
    named = header[ROOT_COLUMNS:]
    joints = named if set(named) & set(robot.joints) else vendor_order(robot)
    quat = values[:, 3:ROOT_COLUMNS]
    scalar_first = bool(header) and header[3].lower().endswith("w")
    return _trajectory(
        path,
        robot,
        frame_rate(None, fps, path),
        values[:, :3],
        quat if scalar_first else np.roll(quat, 1, axis=1),
        values[:, ROOT_COLUMNS:],
        joints,
    )


def read_npz(path: Path, robot: Robot, fps: float | None, joints: list[str]) -> Trajectory:
    """BeyondMimic's layout, with the root as body 0. `joints` is its order, if it has no names."""
    stored = read_arrays(path, "joint_pos", "body_pos_w", "body_quat_w")
    if "joint_names" in stored:
        joints = [str(name) for name in stored["joint_names"].flat]
    bodies = [str(name) for name in stored.get("body_names", np.array([])).flat]
    root = bodies.index(robot.description.root) if robot.description.root in bodies else 0
    joint_pos, pos, quat = stored["joint_pos"], stored["body_pos_w"], stored["body_quat_w"]
    count = len(np.atleast_1d(joint_pos))
    shapes = (joint_pos.shape, pos.shape[::2], quat.shape[::2])
    if shapes != ((count, len(joints)), (count, 3), (count, 4)) or pos.shape[1] <= root:
        raise MismatchError(
            f"{path}: joint_pos is {joint_pos.shape}, body_pos_w {pos.shape} and body_quat_w "
            f"{quat.shape}; expected the same frames of {len(joints)} joints and of bodies"
        )
    stated = float(stored["fps"].flat[0]) if "fps" in stored else None
    rate = frame_rate(stated, fps, path)
    return _trajectory(path, robot, rate, pos[:, root], quat[:, root], joint_pos, joints)


def _trajectory(
    path: Path, robot: Robot, fps: float, pos: Array, quat: Array, angles: Array, joints: list[str]
) -> Trajectory:
    if len(angles) < 2:
        raise InputError(f"{path}: has fewer than two frames")
    joint_pos = angles[:, robot.match(robot.name, joints, path)].astype(np.float64)
    root_quat_w = unit_quaternions(quat, path)
    require_within_limits(joint_pos, robot, path)
    if not 0.0 < (height := np.median(pos[:, 2])) < MAX_ROOT_HEIGHT_M:
        raise InputError(f"{path}: the root is at a height of {height:g}; expected metres, z up")
    return Trajectory(fps, pos.astype(np.float64), root_quat_w, joint_pos)
