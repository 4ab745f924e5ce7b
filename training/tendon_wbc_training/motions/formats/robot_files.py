"""Motions that were made for some robot: Unitree and SEED CSV, BeyondMimic `.npz`, GMR `.pkl`."""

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
from tendon_wbc_training.motions.trajectory import Trajectory, frame_rate
from tendon_wbc_training.table import read_table

ROOT_COLUMNS = 7
MAX_ROOT_HEIGHT_M = 5.0


@dataclass(frozen=True)
class RobotFile:
    """In metres and radians, z up, wxyz. What the file does not say is None."""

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
        if not 0.0 < (height := np.median(self.root_pos_w[:, 2])) < MAX_ROOT_HEIGHT_M:
            raise InputError(
                f"{self.path}: the root is at a height of {height:g}; expected metres, z up"
            )
        if np.median(rotation.matrix(self.root_quat_w)[:, 2, 2]) < -0.7:
            raise InputError(f"{self.path}: the root is upside down; check the quaternion's order")

    def named_as(self, known: Iterable[str]) -> list[str] | None:
        """Its joints, spelt as the known ones. None if it has no names, or only `q0`, `q1`, ..."""
        if not self.joints or len({re.sub(r"\d+", "", name) for name in self.joints}) == 1:
            return None
        spelling = {_bare(name): name for name in known}
        return [spelling.get(_bare(name), name) for name in self.joints]

    def for_robot(self, robot: Robot, joints: list[str], fps: float | None) -> Trajectory:
        """As a motion of this very robot, whose columns are `joints`."""
        if self.joint_pos.shape[1] != len(joints):
            raise MismatchError(
                f"{self.path}: has {self.joint_pos.shape[1]} joints after the root's columns; "
                f"the robot {robot.name} has {len(robot.joints)}"
            )
        joint_pos = self.joint_pos[:, robot.match(robot.name, joints, self.path)]
        require_within_limits(joint_pos, robot, self.path)
        rate = frame_rate(self.fps, fps, self.path)
        return Trajectory(rate, self.root_pos_w, self.root_quat_w, joint_pos)


def read_csv(path: Path) -> RobotFile:
    """Unitree's: root xyz, quaternion xyzw, joints. SEED's is known by its header."""
    table = read_table(path)
    values, header = table.values, table.header
    if "root_translatex" in (lower := [name.lower() for name in header]):
        return _seed(path, dict(zip(lower, values.T, strict=True)))
    if len(values) > 2 and (np.diff(values[:, 0]) == 1.0).all():
        values, header = values[:, 1:], header[1:]  # A column of row numbers.
    if values.shape[1] <= ROOT_COLUMNS:
        raise InputError(
            f"{path}: has {values.shape[1]} columns; needs {ROOT_COLUMNS} and then the joints"
        )
    quat = values[:, 3:ROOT_COLUMNS]
    if not (header and _bare(header[3]).endswith("w")):
        quat = np.roll(quat, 1, axis=1)
    joints = header[ROOT_COLUMNS:] or None
    root = values[:, :3], unit_quaternions(quat, path)
    return RobotFile(path, None, *root, values[:, ROOT_COLUMNS:], joints)


def _seed(path: Path, columns: dict[str, Array]) -> RobotFile:
    """Centimetres and degrees; the root turns about the fixed x, then y, then z."""
    root = [f"root_{what}{axis}" for what in ("translate", "rotate") for axis in "xyz"]
    joints = [name for name in columns if name.endswith("_dof")]
    if missing := [name for name in root if name not in columns] + ["*_dof"] * (not joints):
        raise InputError(f"{path}: lacks SEED's columns {', '.join(missing)}")
    pose = np.column_stack([columns[name] for name in root])
    return RobotFile(
        path,
        None,
        pose[:, :3] / 100.0,
        Rotation.from_euler("xyz", pose[:, 3:], degrees=True).as_quat(scalar_first=True),
        np.radians(np.column_stack([columns[name] for name in joints])),
        [name.removesuffix("_dof") for name in joints],
    )


def read_npz(path: Path) -> RobotFile:
    """The root is the first body after any `world`. It may also fill 7 columns of `joint_pos`."""
    optional = ("fps", "joint_names", "body_names")
    stored = read_arrays(path, "joint_pos", "body_pos_w", "body_quat_w", optional=optional)
    joint_pos = numbers(path, stored, "joint_pos", None, None)
    pos = numbers(path, stored, "body_pos_w", len(joint_pos), None, 3)
    quat = numbers(path, stored, "body_quat_w", len(joint_pos), pos.shape[1], 4)
    joints, links = _names(stored.get("joint_names")), _names(stored.get("body_names"))
    root = int(pos.shape[1] > 1 and not pos[:, 0].any())
    leading = joint_pos[:, :3]
    if joint_pos.shape[1] > ROOT_COLUMNS and np.allclose(leading, pos[:, root], atol=1e-3):
        joint_pos = joint_pos[:, ROOT_COLUMNS:]
    root_quat_w = unit_quaternions(quat[:, root], path)
    fps = stated_rate(path, stored, "fps")
    return RobotFile(path, fps, pos[:, root], root_quat_w, joint_pos, joints, links, pos)


def read_pickle(path: Path) -> RobotFile:
    """GMR's layout, which GMT and TWIST2 share. Its quaternions are xyzw, of any length."""
    stored = read_plain_pickle(path)
    joint_pos = numbers(path, stored, "dof_pos", None, None)
    pos = numbers(path, stored, "root_pos", len(joint_pos), 3)
    quat = np.roll(numbers(path, stored, "root_rot", len(joint_pos), 4), 1, axis=1)
    length = np.linalg.norm(quat, axis=1, keepdims=True)
    quat = unit_quaternions(quat / np.maximum(length, 0.1), path)
    link_pos_w = None
    if stored.get("local_body_pos") is not None:
        local = numbers(path, stored, "local_body_pos", len(joint_pos), None, 3)
        link_pos_w = pos[:, None] + rotation.rotate(quat[:, None], local)
    joints, links = _names(stored.get("joint_names")), _names(stored.get("link_body_list"))
    fps = stated_rate(path, stored, "fps")
    return RobotFile(path, fps, pos, quat, joint_pos, joints, links, link_pos_w)


def numbers(path: Path, stored: Mapping[str, Any], key: str, *shape: int | None) -> Array:
    """A finite, non-empty array of this shape, where None is any size."""
    if key not in stored:
        raise InputError(f"{path}: lacks {key}; it has {', '.join(map(str, stored))[:200]}")
    try:
        values = np.asarray(stored[key], dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{path}: {key} is not an array of numbers") from None
    sizes = zip(values.shape, shape, strict=False)
    if values.ndim != len(shape) or not all(n and wanted in (None, n) for n, wanted in sizes):
        expected = ", ".join("any" if size is None else str(size) for size in shape)
        raise InputError(f"{path}: {key} has the shape {values.shape}; expected ({expected})")
    if len(bad := np.argwhere(~np.isfinite(values))):
        raise InputError(f"{path}: {key} is NaN or infinite at frame {bad[0, 0]}")
    return values


def stated_rate(path: Path, stored: Mapping[str, Any], *keys: str) -> float | None:
    for key in keys:
        if stored.get(key) is not None:
            return float(numbers(path, {key: np.ravel(stored[key])}, key, 1)[0])
    return None


def _bare(name: str) -> str:
    """Without its case, a unit in brackets, or the suffixes that exporters add."""
    return re.sub(r"(_joint|_dof|_pos|\s*[(\[].*)+$", "", name.lower())


def _names(values: Any) -> list[str] | None:
    return None if values is None else [str(name) for name in np.ravel(values)]
