"""A reference motion M (equation 7), and the `.npz` file that holds one."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import atomic_create, read_arrays
from tendon_wbc.math import rotation
from tendon_wbc.motion.trajectory_file import read_trajectory
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array, Frame

FORMAT = 1
MAX_FRAMES = 3600 * RATE_HZ
POSITION_TOLERANCE_M = 0.02
ANGLE_TOLERANCE_RAD = 0.05
"""How far a link in a file may be from where the file's root and joints put it."""
LIMIT_TOLERANCE_RAD = 0.35
"""Retargeted motions graze the joint limits. Further out than this, units or order are wrong."""
KNOWN_JOINTS_TOLERANCE_RAD = 1.0
"""The tolerance for a motion that a policy was trained on, if its joints' order is certain."""
MAX_SPEED_RATIO = 1.5
"""A joint that moves faster than this multiple of its drive's speed has jumped."""

FIELDS = [field.name for field in fields(Frame)]


class RobotPose(NamedTuple):
    """A frame without its velocities. The arrays may have time as a first axis."""

    joint_pos: Array
    link_pos_w: Array
    link_quat_w: Array

    @classmethod
    def of(cls, frame: Frame) -> "RobotPose":
        return cls(frame.joint_pos, frame.link_pos_w, frame.link_quat_w)

    def at(self, index: int | NDArray[np.integer]) -> "RobotPose":
        """Return the pose at one index along the time axis, or at several."""
        return RobotPose(self.joint_pos[index], self.link_pos_w[index], self.link_quat_w[index])


@dataclass(frozen=True)
class Clip:
    """A named motion at 50 Hz. Every array of `frames` has time as its first axis."""

    name: str
    frames: Frame

    def __len__(self) -> int:
        return len(self.frames.joint_pos)

    def __getitem__(self, index: int | NDArray[np.integer]) -> Frame:
        frames = self.frames
        return Frame(
            frames.joint_pos[index],
            frames.joint_vel[index],
            frames.link_pos_w[index],
            frames.link_quat_w[index],
            frames.link_lin_vel_w[index],
            frames.link_ang_vel_w[index],
        )

    def held_at(self, index: int) -> "Clip":
        """Return a clip of one frame, which rests in the pose at this index."""
        pose = RobotPose.of(self.frames).at(np.array([index]))
        return Clip("standing", with_velocities(*pose))


def with_velocities(joint_pos: Array, link_pos_w: Array, link_quat_w: Array) -> Frame:
    """Return 50 Hz poses as frames, by central differences that are one-sided at the ends."""
    poses = RobotPose(joint_pos, link_pos_w, link_quat_w)
    index = np.arange(len(joint_pos))
    before, after = np.maximum(index - 1, 0), np.minimum(index + 1, index[-1])
    span_s = np.maximum(after - before, 1)[:, None] * PERIOD_S
    return frame_between(poses.at(before), poses, poses.at(after), span_s)


def frame_between(before: RobotPose, pose: RobotPose, after: RobotPose, span_s: Array) -> Frame:
    """Return `pose` with the mean velocities from `before` to `after`, `span_s` (..., 1) apart."""
    link_span_s = span_s[..., None]
    return Frame(
        joint_pos=pose.joint_pos,
        joint_vel=(after.joint_pos - before.joint_pos) / span_s,
        link_pos_w=pose.link_pos_w,
        link_quat_w=pose.link_quat_w,
        link_lin_vel_w=(after.link_pos_w - before.link_pos_w) / link_span_s,
        link_ang_vel_w=rotation.between(before.link_quat_w, after.link_quat_w) / link_span_s,
    )


def from_poses(
    name: str, kinematics: Kinematics, root_pos_w: Array, root_quat_w: Array, joint_pos: Array
) -> Clip:
    """Return the clip of a root's path and the joint angles, at 50 Hz with time first."""
    link_poses = map(kinematics.links, root_pos_w, root_quat_w, joint_pos)
    link_pos_w, link_quat_w = map(np.array, zip(*link_poses, strict=True))
    return Clip(name, with_velocities(joint_pos, link_pos_w, link_quat_w))


def standing(kinematics: Kinematics, joint_pos: Array) -> Clip:
    """Return a clip of one frame: upright on the floor, at rest, with these joint angles."""
    root_pos_w = np.array([[0.0, 0.0, kinematics.resting_height(rotation.IDENTITY, joint_pos)]])
    return from_poses("standing", kinematics, root_pos_w, rotation.IDENTITY[None], joint_pos[None])


def save(
    path: Path, robot: Robot, frames: Frame, links: list[str], passes_limits: bool = False
) -> None:
    """Write a new clip file.

    `links` names the links in `frames`: the tracked ones, or fewer if the root is among them.
    `passes_limits` marks a clip that is known to go beyond the joint limits, and may be played so.
    """
    arrays: dict[str, Any] = {name: getattr(frames, name).astype(np.float32) for name in FIELDS}
    if passes_limits:
        arrays["passes_limits"] = True
    with atomic_create(path) as scratch, scratch.open("wb") as stream:
        np.savez_compressed(
            stream,
            format=FORMAT,
            robot=robot.name,
            fps=RATE_HZ,
            joint_names=robot.joints,
            link_names=links,
            **arrays,
        )


def load(path: Path, kinematics: Kinematics, playable: bool = True) -> Clip:
    """Return a file's clip, in the robot's order of joints and links.

    Link poses are computed anew from the root and the joints, and those in the file must agree: a
    clip whose names are in the wrong order, or which was made on another model, is refused. So is
    one that is unfit to send to motors, unless it need not be `playable`.

    For a fixed base, any file but an `.npz` is a joint trajectory.
    """
    robot = kinematics.robot
    if robot.is_fixed and path.suffix.lower() != ".npz":
        return load_trajectory(path, robot, playable)
    if path.suffix.lower() in (".bvh", ".csv", ".pkl"):
        hint = ". A joint trajectory plays as it is, but only on a --robot whose base is fixed"
        raise InputError(
            f"{path}: not a clip yet; `tendon-train motion import` makes one of it"
            + (hint if path.suffix.lower() == ".csv" else "")
        )
    arrays = read_arrays(path, "format", "robot", "fps", "joint_names", "link_names", *FIELDS)
    joints = [str(name) for name in arrays["joint_names"].flat]
    links = [str(name) for name in arrays["link_names"].flat]
    _require_layout(path, arrays, len(joints), len(links))
    order = robot.match(str(arrays["robot"]), joints, path)
    if robot.description.root not in links:
        raise MismatchError(f"{path}: lacks the root link {robot.description.root}")
    joint_pos = arrays["joint_pos"][:, order].astype(np.float64)
    if playable:
        is_marked = np.array_equal(arrays.get("passes_limits", False), True)
        require_within_limits(joint_pos, robot, path, is_marked)
        require_no_jumps(joint_pos, robot, path)

    pos_w = arrays["link_pos_w"].astype(np.float64)
    quat_w = unit_quaternions(arrays["link_quat_w"], path)
    root = links.index(robot.description.root)
    clip = from_poses(path.stem, kinematics, pos_w[:, root], quat_w[:, root], joint_pos)
    for link in robot.links:
        if link in links:
            index = links.index(link)
            _require_same_link_pose(path, clip, robot, link, pos_w[:, index], quat_w[:, index])
    return clip


def load_trajectory(path: Path, robot: Robot, playable: bool = True) -> Clip:
    """Return a fixed base's clip from a CSV of time and named joints, checked as `load` does."""
    joint_pos = read_trajectory(path, robot)
    if playable:
        require_within_limits(joint_pos, robot, path)
        require_no_jumps(joint_pos, robot, path)
    world_pos_w = np.zeros((len(joint_pos), 1, 3))  # The world is the only tracked link.
    world_quat_w = np.tile(rotation.IDENTITY, (len(joint_pos), 1, 1))
    return Clip(path.stem, with_velocities(joint_pos, world_pos_w, world_quat_w))


def unit_quaternions(quat: NDArray[Any], source: object) -> Array:
    """Return quaternions (frames, ..., 4) normalised. Those far from length 1 are refused."""
    values = quat.astype(np.float64)
    length = np.linalg.norm(values, axis=-1, keepdims=True)
    wrong = np.argwhere(np.abs(length - 1.0) > 0.1)
    if len(wrong):
        raise InputError(f"{source}: frame {wrong[0, 0]} has a quaternion that is not of length 1")
    return values / length


def require_within_limits(
    joint_pos: Array, robot: Robot, source: object, joints_known: bool = False
) -> None:
    """Refuse joint angles (frames, joints) that are far outside the limits."""
    tolerance = KNOWN_JOINTS_TOLERANCE_RAD if joints_known else LIMIT_TOLERANCE_RAD
    if breach := limit_breach(joint_pos, robot, tolerance):
        raise MismatchError(f"{source}: {breach}; check the units and the joint order")


def limit_breach(
    joint_pos: Array, robot: Robot, tolerance: float = LIMIT_TOLERANCE_RAD
) -> str | None:
    """Return where joint angles (frames, joints) pass the limits most, if by over `tolerance`."""
    excess = robot.past_limits(joint_pos)
    frame, joint = np.unravel_index(excess.argmax(), excess.shape)
    if excess[frame, joint] <= tolerance:
        return None
    low, high = robot.limits[:, joint]
    return (
        f"frame {frame} puts {robot.joints[joint]} at {joint_pos[frame, joint]:.2f}, "
        f"far outside {low:.2f} to {high:.2f} rad"
    )


def require_no_jumps(joint_pos: Array, robot: Robot, source: object) -> None:
    """Refuse 50 Hz joint angles (frames, joints) with a jump: the motors would get a step."""
    steps = np.abs(np.diff(joint_pos, axis=0))
    jumps = np.argwhere(steps > MAX_SPEED_RATIO * robot.speed * PERIOD_S)
    if len(jumps):
        frame, joint = jumps[0]
        raise InputError(
            f"{source}: {robot.joints[joint]} jumps by {steps[frame, joint]:.2f} rad at frame "
            f"{frame + 1}, over {MAX_SPEED_RATIO:g} times what its drive's speed allows"
        )


def _require_layout(path: Path, arrays: dict[str, NDArray[Any]], joints: int, links: int) -> None:
    """Refuse a file whose format, rate or shapes do not fit this many joints and links."""
    for key, expected in {"format": FORMAT, "fps": RATE_HZ}.items():
        if arrays[key].ravel().tolist() != [expected]:
            raise InputError(f"{path}: {key} is {arrays[key]}, and must be {expected}")
    count = len(np.atleast_1d(arrays["joint_pos"]))
    if not 1 <= count <= MAX_FRAMES:
        raise InputError(f"{path}: has {count} frames, and must have 1 to {MAX_FRAMES}")
    for field in fields(Frame):
        shape = (count, links, field.metadata["width"]) if field.metadata else (count, joints)
        values = arrays[field.name]
        if values.shape != shape or values.dtype.kind not in "fi":
            raise InputError(
                f"{path}: {field.name} is {values.dtype} {values.shape}, "
                f"but the names call for numbers of shape {shape}"
            )


def _require_same_link_pose(
    path: Path, clip: Clip, robot: Robot, link: str, file_pos_w: Array, file_quat_w: Array
) -> None:
    """Refuse a file in which a link's poses are not those that forward kinematics gave the clip."""
    index = robot.links.index(link)
    distance = np.linalg.norm(clip.frames.link_pos_w[:, index] - file_pos_w, axis=-1).max()
    angle = rotation.angle(clip.frames.link_quat_w[:, index], file_quat_w).max()
    if distance > POSITION_TOLERANCE_M or angle > ANGLE_TOLERANCE_RAD:
        raise MismatchError(
            f"{path}: {link} is up to {distance:.2f} m and {angle:.2f} rad from where the "
            f"joints put it on {robot.name}; the names are misordered or the model differs"
        )
