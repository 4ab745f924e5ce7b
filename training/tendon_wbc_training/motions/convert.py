"""Converts a motion file of any known format into a clip for our robot."""

import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.formats import robot_files, robot_identity
from tendon_wbc_training.motions.formats.bvh import read_bvh
from tendon_wbc_training.motions.formats.robot_files import RobotFile
from tendon_wbc_training.motions.formats.smpl import read_smpl
from tendon_wbc_training.motions.retarget.body import SourceBody, extract_body
from tendon_wbc_training.motions.retarget.flight import with_ballistic_flight
from tendon_wbc_training.motions.retarget.ik import IkSolver
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.quality import RetargetingQuality, measure_quality
from tendon_wbc_training.motions.retarget.targets import targets_for
from tendon_wbc_training.motions.skeleton import BonePoses, Skeleton
from tendon_wbc_training.motions.trajectory import Resampler, RobotTrajectory, frame_rate

MOTION_SUFFIXES = (".bvh", ".csv", ".npz", ".pkl")


@dataclass(frozen=True)
class ConvertedClip:
    """A clip, and how well it follows the motion that it was made from."""

    clip: clip.Clip
    quality: RetargetingQuality | None = None
    """None if nothing was retargeted."""


@dataclass(frozen=True)
class SourceMotion:
    """The motion of a human or of another robot, ready to be retargeted."""

    body: SourceBody
    joint_pos: dict[str, Array]
    """A source robot's joint angles (frames,) by name. Ours of the same name start from them."""


class MotionConverter:
    """Reads motion files, and retargets those that were not made for our robot."""

    def __init__(
        self,
        kinematics: Kinematics,
        skeletons: dict[str, Skeleton],
        fps: float | None = None,
        up: str | None = None,
    ) -> None:
        """`fps` is for files that state no frame rate. `up` names the up axis of human motion."""
        self._kinematics = kinematics
        self._robot = kinematics.robot
        self._skeletons = skeletons
        self._fps = fps
        self._up = up

    @cached_property
    def proportions(self) -> RobotProportions:
        return RobotProportions(self._kinematics)

    @cached_property
    def solver(self) -> IkSolver:
        return IkSolver(self.proportions)

    def convert(self, path: Path) -> ConvertedClip:
        """Return the clip for a motion file. Every error names the file."""
        try:
            source = self._read(path)
            if isinstance(source, clip.Clip):
                return ConvertedClip(source)
            trajectory, quality = self.retarget(source)
            return ConvertedClip(trajectory.to_clip(path.stem, self._kinematics), quality)
        except InputError as error:
            cause = str(error).removeprefix(f"{path}: ")
            raise InputError(f"{path}: {cause}") from None

    def retarget(self, source: SourceMotion) -> tuple[RobotTrajectory, RetargetingQuality]:
        """Return the robot's trajectory that follows the source, and how well it does."""
        body, proportions = source.body, self.proportions
        posture = np.tile(self._robot.default_pos, (len(body.legs), 1))
        for joint, name in enumerate(self._robot.joints):
            if name in source.joint_pos:
                posture[:, joint] = source.joint_pos[name]
        targets, in_contact = targets_for(body, proportions, posture)
        trajectory = self.solver.solve_with_run_up(targets)
        trajectory = with_ballistic_flight(proportions, trajectory, in_contact)
        quality = measure_quality(proportions, trajectory, body.limb_directions(), in_contact)
        return trajectory, quality

    def _read(self, path: Path) -> SourceMotion | clip.Clip:
        """Return a file's motion. One that was made for our robot is returned as a clip."""
        suffix = path.suffix.lower()
        if suffix == ".bvh":
            return self._human_motion(read_bvh(path), self._skeletons)
        if suffix == ".csv":
            return self._robot_motion(robot_files.read_csv(path))
        if suffix == ".pkl":
            return self._robot_motion(robot_files.read_pickle(path))
        if suffix != ".npz":
            raise InputError(
                f"not a kind of motion file that we read: {', '.join(MOTION_SUFFIXES)}"
            )
        array_names = _array_names(path)
        if "poses" in array_names:
            smpl = self._skeletons["smpl"]
            return self._human_motion(read_smpl(path, smpl, self._fps), {"smpl": smpl})
        if "link_pos_w" in array_names:
            return clip.load(path, self._kinematics, playable=False)
        return self._robot_motion(robot_files.read_npz(path))

    def _human_motion(self, poses: BonePoses, skeletons: dict[str, Skeleton]) -> SourceMotion:
        matches = {name: skeleton.match_parts(poses.names) for name, skeleton in skeletons.items()}
        nearest = min(matches, key=lambda name: len(matches[name].missing))
        match = matches[nearest]
        if match.missing:
            raise MismatchError(
                f"its bones fit no skeleton map ({', '.join(matches)}); the nearest, {nearest}, "
                f"needs {', '.join(match.missing)}; give your own with --skeleton"
            )
        return SourceMotion(extract_body(poses, match.part_bones, self._up), {})

    def _robot_motion(self, file: RobotFile) -> SourceMotion | clip.Clip:
        robot = self._robot
        joints = file.joints_spelt_as(robot.joints)
        if not joints or set(joints) != set(robot.joints):
            identity = robot_identity.identify(file, self._skeletons)
            joints = identity.joints
            if identity.skeleton.robot != robot.name or set(joints) != set(robot.joints):
                return self._other_robot_motion(file, identity)
        trajectory = file.to_trajectory(robot, joints, self._fps).resampled()
        return trajectory.to_clip(file.path.stem, self._kinematics)

    def _other_robot_motion(
        self, file: RobotFile, identity: robot_identity.RobotIdentity
    ) -> SourceMotion:
        fps = frame_rate(file.fps, self._fps, file.path)
        joint_pos = Resampler(len(file.joint_pos), fps).values(file.joint_pos)
        poses = robot_identity.bone_poses(file, identity, fps)
        body = extract_body(poses, identity.skeleton.match_parts(poses.names).part_bones, "z")
        return SourceMotion(body, dict(zip(identity.joints, joint_pos.T, strict=True)))


def _array_names(path: Path) -> list[str]:
    """Return the names of the arrays in an `.npz`, or none if it is broken: its reader says so."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]
