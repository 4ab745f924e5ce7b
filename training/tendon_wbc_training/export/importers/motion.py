"""The motion that comes with a policy that others trained."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.formats import robot_files
from tendon_wbc_training.motions.trajectory import Resampler, Trajectory


@dataclass(frozen=True)
class Motion:
    """`links` has the positions and orientations of whichever links the source names."""

    source: Path
    trajectory: Trajectory
    links: dict[str, tuple[Array, Array]] = field(default_factory=dict)

    def played(self, robot: Robot, start: float, end: float | None) -> "Motion":
        """That span, at 50 Hz."""
        whole = self.trajectory
        try:
            clock = Resampler(len(whole.joint_pos), whole.fps, start, end)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None
        span = whole.resampled(start, end)
        clip.require_no_jumps(span.joint_pos, robot, f"{self.source}, from {start:g} s on")
        links = {n: (clock.values(p), clock.orientations(q)) for n, (p, q) in self.links.items()}
        return Motion(self.source, span, links)

    def save(self, path: Path, robot: Robot) -> None:
        """Loading checks the links against the joints: now, or else once there is an MJCF."""
        own = self.trajectory
        links = self.links | {robot.description.root: (own.root_pos_w, own.root_quat_w)}
        pos_w, quat_w = (np.stack(part, axis=1) for part in zip(*links.values(), strict=True))
        clip.save(path, robot, clip.with_velocities(own.joint_pos, pos_w, quat_w), list(links))
        try:
            robot.mjcf()
        except InputError:
            return
        clip.load(path, Kinematics(robot))


def read_motion(path: Path, robot: Robot, fps: float | None, own_order: list[str]) -> Motion:
    """Without names, a `.npz` is in the policy's order and a CSV in the vendor's."""
    if path.suffix.lower() == ".npz":
        file, order = robot_files.read_npz(path), own_order
    else:
        file, order = robot_files.read_csv(path), None
    if file.fps and fps is not None and not abs(fps - file.fps) <= 0.01 * file.fps:
        raise InputError(f"{path}: says that it has {file.fps:g} fps, but --fps says {fps:g}")
    joints = file.named_as(robot.joints) or order or vendor_order(robot, path)
    return Motion(path, file.for_robot(robot, joints, fps))


def vendor_order(robot: Robot, source: Path) -> list[str]:
    numbered = {joint.vendor_index: name for name, joint in robot.description.joints.items()}
    if set(numbered) != set(range(len(robot.joints))):
        raise MismatchError(
            f"{source}: numbers its joints, and the robot {robot.name} does not say how: "
            "choose the robot that it was made for, or give each joint a vendor_index from 0"
        )
    return [numbered[index] for index in range(len(numbered))]
