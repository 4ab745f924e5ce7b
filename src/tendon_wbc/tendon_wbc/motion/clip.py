"""A reference motion M (equation 7), and the `.npz` file that holds one."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import created, read_arrays
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array, Frame

FORMAT = 1
MAX_FRAMES = 3600 * RATE_HZ
POSITION_TOLERANCE = 0.02
ANGLE_TOLERANCE = 0.05
LIMIT_TOLERANCE = 0.35
"""Retargeted motions graze the joint limits. Further out than this, units or order are wrong."""
JUMP_SPEEDS = 1.5

FIELDS = [item.name for item in fields(Frame)]


@dataclass(frozen=True)
class Clip:
    """Frames at 50 Hz: every array of `frames` has time as its first axis."""

    name: str
    frames: Frame

    def __len__(self) -> int:
        return len(self.frames.joint_pos)

    def __getitem__(self, index: int | NDArray[np.integer]) -> Frame:
        own = self.frames
        return Frame(
            own.joint_pos[index],
            own.joint_vel[index],
            own.link_pos_w[index],
            own.link_quat_w[index],
            own.link_lin_vel_w[index],
            own.link_ang_vel_w[index],
        )

    def held(self, index: int) -> "Clip":
        """One of its poses, at rest."""
        pose = self[index]
        rows = (pose.joint_pos[None], pose.link_pos_w[None], pose.link_quat_w[None])
        return Clip("standing", with_velocities(*rows))


def with_velocities(joint_pos: Array, link_pos_w: Array, link_quat_w: Array) -> Frame:
    """Completes 50 Hz poses by central differences, one-sided at the ends."""
    index = np.arange(len(joint_pos))
    before, after = np.maximum(index - 1, 0), np.minimum(index + 1, index[-1])
    span = np.maximum(after - before, 1)[:, None] * PERIOD_S
    return Frame(
        joint_pos=joint_pos,
        joint_vel=(joint_pos[after] - joint_pos[before]) / span,
        link_pos_w=link_pos_w,
        link_quat_w=link_quat_w,
        link_lin_vel_w=(link_pos_w[after] - link_pos_w[before]) / span[..., None],
        link_ang_vel_w=rotation.between(link_quat_w[before], link_quat_w[after]) / span[..., None],
    )


def from_poses(
    name: str, kinematics: Kinematics, root_pos_w: Array, root_quat_w: Array, joint_pos: Array
) -> Clip:
    poses = map(kinematics.links, root_pos_w, root_quat_w, joint_pos)
    link_pos_w, link_quat_w = map(np.array, zip(*poses, strict=True))
    return Clip(name, with_velocities(joint_pos, link_pos_w, link_quat_w))


def standing(kinematics: Kinematics, joint_pos: Array) -> Clip:
    """One frame: upright on the floor, at rest."""
    root_pos_w = np.array([[0.0, 0.0, kinematics.resting_height(rotation.IDENTITY, joint_pos)]])
    return from_poses("standing", kinematics, root_pos_w, rotation.IDENTITY[None], joint_pos[None])


def save(path: Path, robot: Robot, frames: Frame, links: list[str]) -> None:
    """`links` names the links in `frames`: the tracked ones, or fewer if the root is among them."""
    arrays: dict[str, Any] = {name: getattr(frames, name).astype(np.float32) for name in FIELDS}
    with created(path) as scratch, scratch.open("wb") as stream:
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
    """The clip in the robot's order.

    Link poses are computed anew from the root and the joints, and those in the file must agree: a
    clip whose names are in the wrong order, or which was made on another model, is refused. So is
    one that is unfit to send to motors, unless it need not be `playable`.
    """
    robot = kinematics.robot
    if path.suffix.lower() in (".bvh", ".csv", ".pkl"):
        raise InputError(f"{path}: not a clip yet; `tendon-train motion import` makes one of it")
    stored = read_arrays(path, "format", "robot", "fps", "joint_names", "link_names", *FIELDS)
    joints, links = ([str(n) for n in stored[key].flat] for key in ("joint_names", "link_names"))
    _require_layout(path, stored, len(joints), len(links))
    order = robot.match(str(stored["robot"]), joints, path)
    if robot.description.root not in links:
        raise MismatchError(f"{path}: lacks the root link {robot.description.root}")
    joint_pos = stored["joint_pos"][:, order].astype(np.float64)
    if playable:
        require_within_limits(joint_pos, robot, path)
        require_no_jumps(joint_pos, robot, path)

    pos_w = stored["link_pos_w"].astype(np.float64)
    quat_w = unit_quaternions(stored["link_quat_w"], path)
    root = links.index(robot.description.root)
    clip = from_poses(path.stem, kinematics, pos_w[:, root], quat_w[:, root], joint_pos)
    for ours, link in enumerate(robot.links):
        if link not in links:
            continue
        theirs = links.index(link)
        distance = np.linalg.norm(clip.frames.link_pos_w[:, ours] - pos_w[:, theirs], axis=-1).max()
        angle = rotation.angle(clip.frames.link_quat_w[:, ours], quat_w[:, theirs]).max()
        if distance > POSITION_TOLERANCE or angle > ANGLE_TOLERANCE:
            raise MismatchError(
                f"{path}: {link} is up to {distance:.2f} m and {angle:.2f} rad from where the "
                f"joints put it on {robot.name}; the names are misordered or the model differs"
            )
    return clip


def unit_quaternions(quat: NDArray[Any], source: object) -> Array:
    values = quat.astype(np.float64)
    length = np.linalg.norm(values, axis=-1, keepdims=True)
    if len(wrong := np.argwhere(np.abs(length - 1.0) > 0.1)):
        raise InputError(f"{source}: frame {wrong[0, 0]} has a quaternion that is not of length 1")
    return values / length


def require_within_limits(joint_pos: Array, robot: Robot, source: object) -> None:
    excess = robot.past_limits(joint_pos)
    frame, joint = np.unravel_index(excess.argmax(), excess.shape)
    if excess[frame, joint] > LIMIT_TOLERANCE:
        low, high = robot.limits[:, joint]
        raise MismatchError(
            f"{source}: frame {frame} puts {robot.joints[joint]} at {joint_pos[frame, joint]:.2f}, "
            f"far outside {low:.2f} to {high:.2f} rad; check the units and the joint order"
        )


def require_no_jumps(joint_pos: Array, robot: Robot, source: object) -> None:
    """Of frames at 50 Hz. A jump in a reference would reach the motors as a step."""
    steps = np.abs(np.diff(joint_pos, axis=0))
    for frame, joint in np.argwhere(steps > JUMP_SPEEDS * robot.speed * PERIOD_S):
        raise InputError(
            f"{source}: {robot.joints[joint]} jumps by {steps[frame, joint]:.2f} rad at frame "
            f"{frame + 1}, over {JUMP_SPEEDS:g} times what its drive's speed allows"
        )


def _require_layout(path: Path, stored: dict[str, NDArray[Any]], joints: int, links: int) -> None:
    for key, expected in {"format": FORMAT, "fps": RATE_HZ}.items():
        if stored[key].ravel().tolist() != [expected]:
            raise InputError(f"{path}: {key} is {stored[key]}, and must be {expected}")
    count = len(np.atleast_1d(stored["joint_pos"]))
    if not 1 <= count <= MAX_FRAMES:
        raise InputError(f"{path}: has {count} frames, and must have 1 to {MAX_FRAMES}")
    for item in fields(Frame):
        shape = (count, links, item.metadata["width"]) if item.metadata else (count, joints)
        found = stored[item.name]
        if found.shape != shape or found.dtype.kind not in "fi":
            raise InputError(
                f"{path}: {item.name} is {found.dtype} {found.shape}, "
                f"but the names call for numbers of shape {shape}"
            )
