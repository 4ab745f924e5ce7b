"""Reads motions made for a robot: Unitree and SEED CSV, and BeyondMimic, GMR and PHC arrays."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import read_arrays
from tendon_wbc.math import rotation
from tendon_wbc.motion.clip import ANGLE_TOLERANCE_RAD, require_within_limits, unit_quaternions
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc.table import read_table
from tendon_wbc_training.motions.formats.csv_headings import CsvLayout, layout_of, names_columns
from tendon_wbc_training.motions.formats.pickles import load_plain
from tendon_wbc_training.motions.trajectory import MIN_FPS, RobotTrajectory, frame_rate

ROOT_COLUMNS = 7
"""The number of columns of the root's position and quaternion."""
MAX_ROOT_HEIGHT_M = 5.0
"""A file whose root is higher cannot be in metres."""
COMPARED_FRAMES = 20
"""About this many frames are used to compare points with a file's links."""
UPSIDE_DOWN_COSINE = -0.7
"""The root is upside down if the cosine of its tilt is less, which is a tilt of about 135°."""
RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps", "frame_rate", "framerate")
KEYS = {
    *RATE_KEYS,
    *("joint_names", "joint_pos", "body_names", "body_pos_w", "body_quat_w"),
    *("dof_names", "dof_pos", "root_pos", "root_rot", "link_body_list", "local_body_pos"),
    *("dof", "root_trans_offset", "pose_aa"),
}
"""The arrays that any of the layouts uses."""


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
    link_pos_b: Array | None = None
    """The links' positions in the root's frame, in files that do not give them in the world."""
    order: str = "wxyz"
    """The order in which the file's quaternions were read."""
    order_is_stated: bool = False
    """Whether the file itself confirms that order, as a header does."""
    joint_rotations: Array | None = None
    """Each joint's rotation vector (frames, joints, 3), which shows its axis."""
    may_lack_joints: bool = False
    """Whether the format is known to leave out a robot's optional joints without saying so."""

    def __post_init__(self) -> None:
        if len(self.joint_pos) < 2:
            raise InputError(f"{self.path}: has fewer than two frames")
        height = np.median(self.root_pos_w[:, 2])
        if not 0.0 < height < MAX_ROOT_HEIGHT_M:
            raise InputError(
                f"{self.path}: the root is at a height of {height:g}; expected metres, z up"
            )

    @property
    def has_links(self) -> bool:
        return self.link_pos_w is not None or self.link_pos_b is not None

    def require_upright(self) -> None:
        """Refuse a motion that is mostly upside down."""
        tilt_cosine = np.median(rotation.matrix(self.root_quat_w)[:, 2, 2])
        if tilt_cosine < UPSIDE_DOWN_COSINE:
            raise InputError(
                f"{self.path}: the root is upside down, with its quaternions read as {self.order}"
            )

    def in_other_order(self) -> "RobotFile":
        """Return the file with its quaternions read as wxyz if they were xyzw, or the reverse."""
        order, shift = ("wxyz", -1) if self.order == "xyzw" else ("xyzw", 1)
        return replace(self, order=order, root_quat_w=np.roll(self.root_quat_w, shift, axis=1))

    def link_errors(self, points_b: Array) -> Array:
        """Return the mean distances (n,) of points (frames, n, 3) from the file's links.

        The points are in the root's frame. The links may be in any order, so each point is compared
        with the nearest one.
        """
        frames = slice(None, None, max(len(points_b) // COMPARED_FRAMES, 1))
        if self.link_pos_w is not None:
            from_root = self.link_pos_w[frames] - self.root_pos_w[frames, None]
            links_b = rotation.unrotate(self.root_quat_w[frames, None], from_root)
        else:
            assert self.link_pos_b is not None
            links_b = self.link_pos_b[frames]
        distance = np.linalg.norm(points_b[frames, :, None] - links_b[:, None], axis=-1)
        return distance.mean(axis=0).min(axis=1)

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
        self.require_upright()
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

    Under a header, the columns may be in any order. SEED's layout is known by its header.
    """
    table = read_table(path)
    values, header = table.values, table.header
    lower_header = [name.lower() for name in header]
    if "root_translatex" in lower_header:
        return _from_seed_columns(path, dict(zip(lower_header, values.T, strict=True)))
    if len(values) > 2 and (np.diff(values[:, 0]) == 1.0).all():
        values, header = values[:, 1:], header[1:]  # A column of row numbers.
    is_named = names_columns(header)
    if is_named:
        layout = layout_of(header, path)
    else:
        columns = list(range(values.shape[1]))
        layout = CsvLayout(columns[:3], columns[3:ROOT_COLUMNS], False, columns[ROOT_COLUMNS:])
    if not layout.joints:
        raise InputError(
            f"{path}: has {values.shape[1]} columns; needs {ROOT_COLUMNS} and then the joints"
        )
    x_column, *_, w_column = layout.quaternion
    return RobotFile(
        path,
        fps=None if layout.time is None else _rate_of(values[:, layout.time], path),
        root_pos_w=values[:, layout.position],
        root_quat_w=unit_quaternions(np.roll(values[:, layout.quaternion], 1, axis=1), path),
        joint_pos=values[:, layout.joints],
        joints=[header[column] for column in layout.joints] if is_named else None,
        order="wxyz" if layout.order_is_named and w_column < x_column else "xyzw",
        order_is_stated=layout.order_is_named,
    )


def _rate_of(times: Array, path: Path) -> float | None:
    """Return the rate of a column of times, or None if they cannot be in seconds."""
    period = (times[-1] - times[0]) / max(len(times) - 1, 1)
    if not 0.0 < period < 1.0 / MIN_FPS:
        return None
    error = np.abs(times - times[0] - period * np.arange(len(times)))
    if error.max() > period:
        raise InputError(
            f"{path}: its times are not evenly spaced, near {times[error.argmax()]:g} s; "
            "resample it, or remove that column and give --fps"
        )
    return float(1.0 / period)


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
        order_is_stated=True,
    )


def read_npz_arrays(path: Path, keys: Collection[str] = KEYS) -> dict[str, Any]:
    """Return those of these arrays that an `.npz` has. Arrays of objects run no code."""
    arrays = read_arrays(path, optional=keys, read_objects=load_plain)
    # NumPy saves a lone object, such as None, as an array without axes.
    return {key: values[()] if values.ndim == 0 else values for key, values in arrays.items()}


def read_npz(path: Path) -> RobotFile:
    """Read an `.npz` in BeyondMimic's layout."""
    return _from_beyondmimic(path, read_npz_arrays(path))


def from_arrays(path: Path, arrays: Mapping[str, Any]) -> RobotFile | None:
    """Return the robot's motion in a file's arrays, or None if they have no robot's joints."""
    if "joint_pos" in arrays:
        return _from_beyondmimic(path, arrays)
    if "dof_pos" in arrays:
        return _from_gmr(path, arrays, "dof_pos", "root_pos")
    if "dof" in arrays:
        return _from_phc(path, arrays)
    return None


def _from_beyondmimic(path: Path, arrays: Mapping[str, Any]) -> RobotFile:
    """Read the layout of BeyondMimic and mjlab, whose quaternions are wxyz before Isaac Lab 3.

    The root is the first body after any `world`. Its pose may also fill 7 columns of `joint_pos`.
    """
    joint_pos = checked_array(path, arrays, "joint_pos", None, None)
    pos = checked_array(path, arrays, "body_pos_w", len(joint_pos), None, 3)
    quat = checked_array(path, arrays, "body_quat_w", len(joint_pos), pos.shape[1], 4)
    begins_with_world = pos.shape[1] > 1 and not pos[:, 0].any()
    root = 1 if begins_with_world else 0
    joints = _name_list(arrays.get("joint_names"))
    if joint_pos.shape[1] > ROOT_COLUMNS and np.allclose(joint_pos[:, :3], pos[:, root], atol=1e-3):
        joint_pos = joint_pos[:, ROOT_COLUMNS:]
        if joints and len(joints) == joint_pos.shape[1] + 1:
            joints = joints[1:]  # The first name is the root's free joint.
    return RobotFile(
        path,
        root_pos_w=pos[:, root],
        root_quat_w=unit_quaternions(quat[:, root], path),
        fps=stated_rate(path, arrays),
        joint_pos=joint_pos,
        joints=joints,
        links=_name_list(arrays.get("body_names")),
        link_pos_w=pos,
    )


def _from_gmr(path: Path, arrays: Mapping[str, Any], joints_key: str, root_key: str) -> RobotFile:
    """Read the layout of GMR, GMT and TWIST2, with xyzw quaternions of any length."""
    joint_pos = checked_array(path, arrays, joints_key, None, None)
    pos = checked_array(path, arrays, root_key, len(joint_pos), 3)
    quat = np.roll(checked_array(path, arrays, "root_rot", len(joint_pos), 4), 1, axis=1)
    length = np.linalg.norm(quat, axis=1, keepdims=True)
    # A quaternion of nearly zero length stays short, so that it is refused.
    quat = unit_quaternions(quat / np.maximum(length, 0.1), path)
    link_pos_b = None
    if arrays.get("local_body_pos") is not None:
        link_pos_b = checked_array(path, arrays, "local_body_pos", len(joint_pos), None, 3)
    return RobotFile(
        path,
        fps=stated_rate(path, arrays),
        root_pos_w=pos,
        root_quat_w=quat,
        joint_pos=joint_pos,
        joints=_name_list(arrays.get("joint_names", arrays.get("dof_names"))),
        links=_name_list(arrays.get("link_body_list")),
        link_pos_b=link_pos_b,
        order="xyzw",
    )


def _from_phc(path: Path, arrays: Mapping[str, Any]) -> RobotFile:
    """Read the layout of PHC, ASAP and PBHC, which is GMR's under other names.

    `pose_aa` repeats the pose as rotation vectors: the root's, each joint's, and then any others.
    """
    file = replace(_from_gmr(path, arrays, "dof", "root_trans_offset"), may_lack_joints=True)
    frames, joints = file.joint_pos.shape
    shape = np.shape(arrays.get("pose_aa", []))
    if len(shape) != 3 or shape[1] <= joints:
        return file
    vectors = checked_array(path, arrays, "pose_aa", frames, None, 3)
    root_error = rotation.angle(rotation.from_vector(vectors[:, 0]), file.root_quat_w)
    return replace(
        file,
        joint_rotations=vectors[:, 1 : 1 + joints],
        order_is_stated=bool(np.median(root_error) < ANGLE_TOLERANCE_RAD),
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


def stated_rate(path: Path, arrays: Mapping[str, Any]) -> float | None:
    """Return the frame rate that a file's arrays state, if they do."""
    for key in RATE_KEYS:
        if arrays.get(key) is not None:
            return float(checked_array(path, {key: np.ravel(arrays[key])}, key, 1)[0])
    return None


def _bare_name(name: str) -> str:
    """Return a name in lower case, without a unit in brackets or the suffixes of exporters."""
    with_underscores = re.sub(r"[\s-]+", "_", name.lower())
    return re.sub(r"(_joint|_dof|_pos|_?[(\[].*)+$", "", with_underscores)


def _name_list(values: Any) -> list[str] | None:
    if values is None:
        return None
    names = np.ravel(values)
    return [n.decode(errors="replace") if isinstance(n, bytes) else str(n) for n in names]
