"""The motion that comes with a policy that another framework trained."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.motion import clip
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.motions import stray_frames
from tendon_wbc_training.motions.formats import robot_files
from tendon_wbc_training.motions.formats.quaternion_order import policy_motion_in_true_order
from tendon_wbc_training.motions.formats.robot_identity import kinematics_if_any
from tendon_wbc_training.motions.trajectory import Resampler, RobotTrajectory

CHECKED_FRAMES = 20
"""The number of frames in which a file's bodies are compared with its joints."""


@dataclass(frozen=True)
class ImportedMotion:
    """The reference motion of an imported policy, at its source's frame rate until resampled."""

    source: Path
    trajectory: RobotTrajectory
    link_poses: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    """World positions (frames, 3) and quaternions (frames, 4) of the links that the file names."""
    start: float = 0.0
    """The time of its first frame in the source, in s."""
    warnings: list[str] = field(default_factory=list)

    def resampled(self, robot: Robot, start: float, end: float | None) -> "ImportedMotion":
        """Return the part from `start` to `end`, in s, at 50 Hz, without stray frames at its ends.

        A stray first frame would give the simulated robot a great speed to start with.
        """
        self._resampler(start, end)  # This refuses a span that lies outside the motion.
        start, end, warnings = self._span_without_strays(robot, start, end)
        resampler = self._resampler(start, end)
        trajectory = self.trajectory.resampled(start, end)
        clip.require_no_jumps(trajectory.joint_pos, robot, f"{self.source}, from {start:g} s on")
        if breach := clip.limit_breach(trajectory.joint_pos, robot):
            warnings.append(
                f"In its clip, {breach}. That is kept, since the joints' order is certain."
            )
        link_poses = {
            name: (resampler.values(pos_w), resampler.orientations(quat_w))
            for name, (pos_w, quat_w) in self.link_poses.items()
        }
        return ImportedMotion(self.source, trajectory, link_poses, start, self.warnings + warnings)

    def _resampler(self, start: float, end: float | None) -> Resampler:
        try:
            return Resampler(len(self.trajectory.joint_pos), self.trajectory.fps, start, end)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None

    def _span_without_strays(
        self, robot: Robot, start: float, end: float | None
    ) -> tuple[float, float, list[str]]:
        """Return a span's start and end in s without its stray frames, and warnings of jumps."""
        fps, seconds = self.trajectory.fps, self.trajectory.seconds
        end = seconds if end is None else min(end, seconds)
        first, last = math.floor(start * fps + 1e-6), math.ceil(end * fps - 1e-6)
        jumps = stray_frames.jumps(self.trajectory, robot)
        kept_first, kept_last = stray_frames.without_stray_ends(jumps, first, last)
        warnings = []
        if stray := [*range(first, kept_first), *range(kept_last + 1, last + 1)]:
            warnings.append(
                "Stray frames, which a jump separates from the rest of the motion, are left out: "
                f"{', '.join(map(str, stray))}."
            )
        if inside := [frame for frame in jumps if kept_first < frame <= kept_last]:
            warnings.append(
                f"The motion jumps at {inside[0] / fps:.2f} s, in frame {inside[0]}, and is played "
                "with that jump; --start and --end can leave that out."
            )
        return max(start, kept_first / fps), min(end, kept_last / fps), warnings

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
        exceeds_limits = clip.limit_breach(trajectory.joint_pos, robot) is not None
        clip.save(path, robot, frames, list(poses), exceeds_limits)
        if kinematics := kinematics_if_any(robot):
            clip.load(path, kinematics)


def read_motion(
    path: Path, robot: Robot, fps: float | None, policy_order: list[str]
) -> ImportedMotion:
    """Read a motion file.

    If it does not name its joints, a `.npz` is taken to be in `policy_order`, and a CSV in the
    vendor's order.
    """
    is_npz = path.suffix.lower() == ".npz"
    file = robot_files.read_npz(path) if is_npz else robot_files.read_csv(path)
    file = policy_motion_in_true_order(file, robot, fps)
    if file.fps and fps is not None and not abs(fps - file.fps) <= 0.01 * file.fps:
        raise InputError(f"{path}: says that it has {file.fps:g} fps, but --fps says {fps:g}")
    if joints := file.joints_spelt_as(robot.joints):
        return ImportedMotion(path, file.to_trajectory(robot, joints, fps, joints_known=True))
    joints = policy_order if is_npz else list(vendor_names(robot, path).values())
    is_confirmed = _bodies_confirm(file, joints, robot)
    trajectory = file.to_trajectory(robot, joints, fps, joints_known=is_confirmed)
    order = "the policy's" if is_npz else "the vendor's"
    warnings = (
        [] if is_confirmed else [f"{path.name} names no joints, so {order} order is assumed."]
    )
    return ImportedMotion(path, trajectory, warnings=warnings)


def _bodies_confirm(file: robot_files.RobotFile, joints: list[str], robot: Robot) -> bool:
    """Return whether the file's body positions confirm that its columns are these joints.

    They do if the file has a body wherever forward kinematics puts one of the tracked links.
    """
    kinematics = kinematics_if_any(robot)
    if not kinematics or file.link_pos_w is None or file.joint_pos.shape[1] != len(joints):
        return False
    frames = np.linspace(0, len(file.joint_pos) - 1, CHECKED_FRAMES).astype(int)
    joint_pos = file.joint_pos[frames][:, robot.match(robot.name, joints, file.path)]
    root_pose = file.root_pos_w[frames], file.root_quat_w[frames]
    links_w = clip.from_poses("", kinematics, *root_pose, joint_pos).frames.link_pos_w
    distance = np.linalg.norm(links_w[:, :, None] - file.link_pos_w[frames, None], axis=-1)
    return bool(distance.max(axis=0).min(axis=1).max() <= clip.POSITION_TOLERANCE_M)


def vendor_names(robot: Robot, source: Path) -> dict[int, str]:
    """Return the joints' names by `vendor_index`, in rising order. The numbers may have gaps."""
    joints = robot.description.joints.items()
    names = {joint.vendor_index: name for name, joint in joints if joint.vendor_index is not None}
    if len(names) != len(robot.joints) or min(names) < 0:
        raise MismatchError(
            f"{source}: numbers its joints, and the robot {robot.name} does not say how: choose "
            "the robot that it was made for, or give each joint its own vendor_index, of 0 or more"
        )
    return dict(sorted(names.items()))
