"""The motion that comes with a policy that another framework trained."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.formats import robot_files
from tendon_wbc_training.motions.trajectory import Resampler, RobotTrajectory


@dataclass(frozen=True)
class ImportedMotion:
    """The reference motion of an imported policy, at its source's frame rate until resampled."""

    source: Path
    trajectory: RobotTrajectory
    link_poses: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    """World positions (frames, 3) and quaternions (frames, 4) of the links that the file names."""

    def resampled(self, robot: Robot, start: float, end: float | None) -> "ImportedMotion":
        """Return the part from `start` to `end`, in s, at 50 Hz."""
        try:
            resampler = Resampler(len(self.trajectory.joint_pos), self.trajectory.fps, start, end)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None
        trajectory = self.trajectory.resampled(start, end)
        clip.require_no_jumps(trajectory.joint_pos, robot, f"{self.source}, from {start:g} s on")
        link_poses = {
            name: (resampler.values(pos_w), resampler.orientations(quat_w))
            for name, (pos_w, quat_w) in self.link_poses.items()
        }
        return ImportedMotion(self.source, trajectory, link_poses)

    def save(self, path: Path, robot: Robot) -> None:
        """Write the motion as a clip, and load it again to check its links against its joints.

        If the robot has no MJCF yet, that check waits until the clip is first played.
        """
        trajectory = self.trajectory
        root_pose = (trajectory.root_pos_w, trajectory.root_quat_w)
        poses = self.link_poses | {robot.description.root: root_pose}
        pos_w = np.stack([pos for pos, _ in poses.values()], axis=1)
        quat_w = np.stack([quat for _, quat in poses.values()], axis=1)
        frames = clip.with_velocities(trajectory.joint_pos, pos_w, quat_w)
        clip.save(path, robot, frames, list(poses))
        try:
            robot.mjcf()
        except InputError:
            return
        clip.load(path, Kinematics(robot))


def read_motion(
    path: Path, robot: Robot, fps: float | None, policy_order: list[str]
) -> ImportedMotion:
    """Read a motion file.

    If it does not name its joints, a `.npz` is taken to be in `policy_order`, and a CSV in the
    vendor's order.
    """
    is_npz = path.suffix.lower() == ".npz"
    file = robot_files.read_npz(path) if is_npz else robot_files.read_csv(path)
    if file.fps and fps is not None and not abs(fps - file.fps) <= 0.01 * file.fps:
        raise InputError(f"{path}: says that it has {file.fps:g} fps, but --fps says {fps:g}")
    joints = file.joints_spelt_as(robot.joints)
    if not joints:
        joints = policy_order if is_npz else vendor_order(robot, path)
    return ImportedMotion(path, file.to_trajectory(robot, joints, fps))


def vendor_order(robot: Robot, source: Path) -> list[str]:
    """Return the joints' names in the order of their `vendor_index`."""
    by_index = {joint.vendor_index: name for name, joint in robot.description.joints.items()}
    if set(by_index) != set(range(len(robot.joints))):
        raise MismatchError(
            f"{source}: numbers its joints, and the robot {robot.name} does not say how: "
            "choose the robot that it was made for, or give each joint a vendor_index from 0"
        )
    return [by_index[index] for index in range(len(by_index))]
