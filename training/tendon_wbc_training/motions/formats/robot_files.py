"""Reads motions made for a robot: Unitree and SEED CSV, BeyondMimic `.npz`, GMR `.pkl`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import read_arrays
from tendon_wbc.math import rotation
from tendon_wbc.motion.clip import require_within_limits, unit_quaternions
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.formats.pickles import read_plain_pickle
from tendon_wbc_training.motions.trajectory import RobotTrajectory, frame_rate
from tendon_wbc_training.table import read_table

ROOT_COLUMNS = 7
"""The root's position and quaternion."""
MAX_ROOT_HEIGHT_M = 5.0


@dataclass(frozen=True)
class RobotFile:
    """The content of a robot's motion file, in m and rad, with z up and quaternions as wxyz.

    Whatever the file does not say is None.
    """

    path: Path
    fps: float | None
    root_pos_w: Array
    root_quat_w: Array
    joint_pos: Array
    joints: list[str] | None = None
    links: list[str] | None = None
    link_pos_w: Array | None = None

    def __post_init__(self) -> None:
        if len(self.joint_pos) < 2:
            raise InputError(f"{self.path}: has fewer than two frames")
        height = np.median(self.root_pos_w[:, 2])
        if not 0.0 < height < MAX_ROOT_HEIGHT_M:
            raise InputError(
                f"{self.path}: the root is at a height of {height:g}; expected metres, z up"
            )
        tilt_cosine = np.median(rotation.matrix(self.root_quat_w)[:, 2, 2])
        if tilt_cosine < -0.7:  # A tilt of about 135°.
            raise InputError(f"{self.path}: the root is upside down; check the quaternion's order")

    def joints_spelt_as(self, known_joints: Iterable[str]) -> list[str] | None:
        """Return the file's joint names, respelt as the known joints that they match.

        The result is None if the file has no names, or only numbered ones such as `q0`, `q1`.
        """
        if not self.joints or len({re.sub(r"\d+", "", name) for name in self.joints}) == 1:
            return None
        spelling = {_bare_name(name): name for name in known_joints}
        return [spelling.get(_bare_name(name), name) for name in self.joints]

    def to_trajectory(
        self, robot: Robot, joints: list[str], fps: float | None, joints_known: bool = False
    ) -> RobotTrajectory:
        """Return the motion in the joint order of `robot`. `joints` names the file's columns."""
        if self.joint_pos.shape[1] != len(joints):
            raise MismatchError(
                f"{self.path}: has {self.joint_pos.shape[1]} joints after the root's columns; "
                f"the robot {robot.name} has {len(robot.joints)}"
            )
        joint_pos = self.joint_pos[:, robot.match(robot.name, joints, self.path)]
        require_within_limits(joint_pos, robot, self.path, joints_known)
        rate = frame_rate(self.fps, fps, self.path)
        return RobotTrajectory(rate, self.root_pos_w, self.root_quat_w, joint_pos)


def read_csv(path: Path) -> RobotFile:
    """Read a CSV in Unitree's layout (root xyz, quaternion xyzw, joints) or in SEED's.

    SEED's is known by its header.
    """
    table = read_table(path)
    values, header = table.values, table.header
    lower_header = [name.lower() for name in header]
    if "root_translatex" in lower_header:
        return _from_seed_columns(path, dict(zip(lower_header, values.T, strict=True)))
    if len(values) > 2 and (np.diff(values[:, 0]) == 1.0).all():
        values, header = values[:, 1:], header[1:]  # A column of row numbers.
    if values.shape[1] <= ROOT_COLUMNS:
        raise InputError(
            f"{path}: has {values.shape[1]} columns; needs {ROOT_COLUMNS} and then the joints"
        )
    quat = values[:, 3:ROOT_COLUMNS]
    scalar_first = bool(header) and _bare_name(header[3]).endswith("w")
    if not scalar_first:
        quat = np.roll(quat, 1, axis=1)
    return RobotFile(
        path,
        fps=None,
        root_pos_w=values[:, :3],
        root_quat_w=unit_quaternions(quat, path),
        joint_pos=values[:, ROOT_COLUMNS:],
        joints=header[ROOT_COLUMNS:] or None,
    )


def _from_seed_columns(path: Path, columns: dict[str, Array]) -> RobotFile:
    """Convert SEED's columns, in cm and degrees. The root turns about the fixed x, y and then z."""
    root_columns = [f"root_{kind}{axis}" for kind in ("translate", "rotate") for axis in "xyz"]
    joint_columns = [name for name in columns if name.endswith("_dof")]
    missing = [name for name in root_columns if name not in columns]
    if not joint_columns:
        missing.append("*_dof")
    if missing:
        raise InputError(f"{path}: lacks SEED's columns {', '.join(missing)}")
    root_pose = np.column_stack([columns[name] for name in root_columns])
    root_rotation = Rotation.from_euler("xyz", root_pose[:, 3:], degrees=True)
    return RobotFile(
        path,
        fps=None,
        root_pos_w=root_pose[:, :3] / 100.0,
        root_quat_w=root_rotation.as_quat(scalar_first=True),
        joint_pos=np.radians(np.column_stack([columns[name] for name in joint_columns])),
        joints=[name.removesuffix("_dof") for name in joint_columns],
    )


def read_npz(path: Path) -> RobotFile:
    """Read an `.npz` in BeyondMimic's layout.

    The root is the first body after any `world`. Its pose may also fill 7 columns of `joint_pos`.
    """
    optional = ("fps", "joint_names", "body_names")
    arrays = read_arrays(path, "joint_pos", "body_pos_w", "body_quat_w", optional=optional)
    joint_pos = checked_array(path, arrays, "joint_pos", None, None)
    pos = checked_array(path, arrays, "body_pos_w", len(joint_pos), None, 3)
    quat = checked_array(path, arrays, "body_quat_w", len(joint_pos), pos.shape[1], 4)
    begins_with_world = pos.shape[1] > 1 and not pos[:, 0].any()
    root = 1 if begins_with_world else 0
    if joint_pos.shape[1] > ROOT_COLUMNS and np.allclose(joint_pos[:, :3], pos[:, root], atol=1e-3):
        joint_pos = joint_pos[:, ROOT_COLUMNS:]
    return RobotFile(
        path,
        root_pos_w=pos[:, root],
        root_quat_w=unit_quaternions(quat[:, root], path),
        fps=stated_rate(path, arrays, "fps"),
        joint_pos=joint_pos,
        joints=_name_list(arrays.get("joint_names")),
        links=_name_list(arrays.get("body_names")),
        link_pos_w=pos,
    )


def read_pickle(path: Path) -> RobotFile:
    """Read a `.pkl` in the layout of GMR, GMT and TWIST2, with xyzw quaternions of any length."""
    arrays = read_plain_pickle(path)
    joint_pos = checked_array(path, arrays, "dof_pos", None, None)
    pos = checked_array(path, arrays, "root_pos", len(joint_pos), 3)
    quat = np.roll(checked_array(path, arrays, "root_rot", len(joint_pos), 4), 1, axis=1)
    length = np.linalg.norm(quat, axis=1, keepdims=True)
    # A quaternion of nearly zero length stays short, so that it is refused.
    quat = unit_quaternions(quat / np.maximum(length, 0.1), path)
    link_pos_w = None
    if arrays.get("local_body_pos") is not None:
        local = checked_array(path, arrays, "local_body_pos", len(joint_pos), None, 3)
        link_pos_w = pos[:, None] + rotation.rotate(quat[:, None], local)
    return RobotFile(
        path,
        fps=stated_rate(path, arrays, "fps"),
        root_pos_w=pos,
        root_quat_w=quat,
        joint_pos=joint_pos,
        joints=_name_list(arrays.get("joint_names")),
        links=_name_list(arrays.get("link_body_list")),
        link_pos_w=link_pos_w,
    )


def checked_array(path: Path, arrays: Mapping[str, Any], key: str, *shape: int | None) -> Array:
    """Return `arrays[key]`, which must be finite, not empty and of this shape. None is any size."""
    if key not in arrays:
        raise InputError(f"{path}: lacks {key}; it has {', '.join(map(str, arrays))[:200]}")
    try:
        values = np.asarray(arrays[key], dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{path}: {key} is not an array of numbers") from None
    has_shape = values.ndim == len(shape) and all(
        wanted in (None, size) for size, wanted in zip(values.shape, shape, strict=True)
    )
    if not has_shape or values.size == 0:
        expected = ", ".join("any" if size is None else str(size) for size in shape)
        raise InputError(f"{path}: {key} has the shape {values.shape}; expected ({expected})")
    non_finite = np.argwhere(~np.isfinite(values))
    if len(non_finite):
        raise InputError(f"{path}: {key} is NaN or infinite at frame {non_finite[0, 0]}")
    return values


def stated_rate(path: Path, arrays: Mapping[str, Any], *keys: str) -> float | None:
    """Return the frame rate under the first of these keys that the file has, if it has any."""
    for key in keys:
        if arrays.get(key) is not None:
            return float(checked_array(path, {key: np.ravel(arrays[key])}, key, 1)[0])
    return None


def _bare_name(name: str) -> str:
    """Return a name in lower case, without a unit in brackets or the suffixes of exporters."""
    return re.sub(r"(_joint|_dof|_pos|\s*[(\[].*)+$", "", name.lower())


def _name_list(values: Any) -> list[str] | None:
    return None if values is None else [str(name) for name in np.ravel(values)]
