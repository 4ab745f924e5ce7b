"""Reads a motion file of any known format, and says what had to be assumed about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import array_names
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.motions.formats import robot_files, robot_identity, smpl
from tendon_wbc_training.motions.formats.bvh import read_bvh
from tendon_wbc_training.motions.formats.quaternion_order import in_true_order
from tendon_wbc_training.motions.formats.robot_files import RobotFile
from tendon_wbc_training.motions.formats.robot_identity import Landmarks, RobotIdentity
from tendon_wbc_training.motions.formats.takes import MotionFile, Take, read_single_take
from tendon_wbc_training.motions.lead_in import lead_in_warnings, without_stray_start
from tendon_wbc_training.motions.retarget.body import SourceBody, extract_body
from tendon_wbc_training.motions.skeleton import BonePoses, Skeleton
from tendon_wbc_training.motions.source_frames import SourceFrames, numbers_sha256
from tendon_wbc_training.motions.trajectory import Resampler, RobotTrajectory, frame_rate

MOTION_SUFFIXES = (".bvh", ".csv", ".npz", ".pkl")


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about motion files. Each field is an option of `motion import`."""

    fps: float | None = None
    """The rate of files that state none."""
    force_fps: float | None = None
    """The rate of all files, whatever they state."""
    up: str | None = None
    quaternion: str | None = None

    def rate(self, stated_fps: float | None, source: object) -> float:
        """Return the frame rate at which to read a file that states this one, or none."""
        return frame_rate(self.force_fps or stated_fps, self.fps, source)


@dataclass(frozen=True)
class SourceMotion:
    """The motion of a human or of another robot, ready to be retargeted."""

    body: SourceBody
    joint_pos: dict[str, Array]
    """A source robot's joint angles (frames,) by name. Ours of the same name start from them."""


@dataclass(frozen=True)
class ParsedMotion:
    """A file's motion. One that was made for our robot is already a clip."""

    motion: SourceMotion | clip.Clip
    frames: SourceFrames
    warnings: list[str]


class MotionReader:
    """Reads the motion files that are to be played by one robot."""

    def __init__(
        self, kinematics: Kinematics, skeletons: dict[str, Skeleton], options: ReadOptions
    ) -> None:
        self._kinematics = kinematics
        self._robot = kinematics.robot
        self._skeletons = skeletons
        self._options = options

    def read(self, source: MotionFile) -> ParsedMotion:
        if isinstance(source, Take):
            return self._from_arrays(source.path, source.arrays())
        suffix = source.suffix.lower()
        if suffix == ".bvh":
            poses = read_bvh(source)
            rate = self._options.rate(poses.fps, source)
            return self._human_motion(replace(poses, fps=rate), poses.fps, self._skeletons)
        if suffix == ".csv":
            return self._robot_motion(robot_files.read_csv(source))
        if suffix == ".pkl":
            return self._from_arrays(source, read_single_take(source))
        if suffix != ".npz":
            raise InputError(
                f"not a kind of motion file that we read: {', '.join(MOTION_SUFFIXES)}"
            )
        if "link_pos_w" in array_names(source):
            return self._own_clip(source)
        keys = robot_files.KEYS | smpl.KEYS
        return self._from_arrays(source, robot_files.read_npz_arrays(source, keys))

    def _from_arrays(self, path: Path, arrays: Mapping[str, Any]) -> ParsedMotion:
        """Read the arrays of an `.npz` or a pickle, whose names tell their layout."""
        if file := robot_files.from_arrays(path, arrays):
            return self._robot_motion(file)
        stated_fps = robot_files.stated_rate(path, arrays)
        if parameters := smpl.find_parameters(path, arrays):
            skeleton = self._skeletons["smpl"]
            poses = smpl.bone_poses(parameters, skeleton, self._options.rate(stated_fps, path))
            return self._human_motion(poses, stated_fps, {"smpl": skeleton})
        names = array_names(path) if path.suffix.lower() == ".npz" else map(str, arrays)
        raise InputError(
            f"its arrays ({', '.join(names)[:200]}) are in no layout that we read: a robot's "
            "joint_pos, dof_pos or dof, or SMPL's poses, body_pose or pose_body"
        )

    def _own_clip(self, path: Path) -> ParsedMotion:
        loaded = clip.load(path, self._kinematics, playable=False)
        frames, root = loaded.frames, self._robot.root
        rate = self._options.rate(RATE_HZ, path)
        poses = (frames.link_pos_w[:, root], frames.link_quat_w[:, root], frames.joint_pos)
        if rate != RATE_HZ:
            loaded = RobotTrajectory(rate, *poses).resampled().to_clip(path.stem, self._kinematics)
        source_frames = SourceFrames(sha256=numbers_sha256(*poses), fps=rate, stated_fps=RATE_HZ)
        return ParsedMotion(loaded, source_frames, [])

    def _human_motion(
        self, poses: BonePoses, stated_fps: float | None, skeletons: dict[str, Skeleton]
    ) -> ParsedMotion:
        matches = {name: skeleton.match_parts(poses.names) for name, skeleton in skeletons.items()}
        nearest = min(matches, key=lambda name: len(matches[name].missing))
        match = matches[nearest]
        if match.missing:
            raise MismatchError(
                f"its bones fit no skeleton map ({', '.join(matches)}); the nearest, {nearest}, "
                f"needs {', '.join(match.missing)}; give your own with --skeleton"
            )
        body = extract_body(poses, match.part_bones, self._options.up)
        digest = numbers_sha256(poses.pos_w)
        frames = SourceFrames(sha256=digest, fps=poses.fps, stated_fps=stated_fps)
        return ParsedMotion(SourceMotion(body, {}), frames, lead_in_warnings(body.lead_in_frames))

    def _robot_motion(self, file: RobotFile) -> ParsedMotion:
        identity = robot_identity.identify(file, self._skeletons, self._robot)
        rate = self._options.rate(file.fps, file.path)
        landmarks = Landmarks.of(file, identity, self._kinematics)
        file, order_warnings = in_true_order(file, landmarks, rate, self._options.quaternion)
        joints_by_name = file.joint_pos[:, np.argsort(identity.joints)]
        digest = numbers_sha256(file.root_pos_w, file.root_quat_w, joints_by_name)
        frames = SourceFrames(sha256=digest, fps=rate, stated_fps=file.fps)
        if self._needs_retargeting(file, identity):
            motion, start_warnings = _other_robot_motion(file, identity, rate)
            return ParsedMotion(motion, frames, identity.warnings + order_warnings + start_warnings)
        file = replace(file, fps=rate, joint_pos=identity.joint_pos_on(self._robot, file))
        trajectory = file.to_trajectory(self._robot, self._robot.joints, None)
        trajectory, start_warnings = without_stray_start(trajectory, self._robot)
        own_clip = trajectory.resampled().to_clip(file.path.stem, self._kinematics)
        return ParsedMotion(own_clip, frames, identity.warnings + order_warnings + start_warnings)

    def _needs_retargeting(self, file: RobotFile, identity: RobotIdentity) -> bool:
        """Return whether a file is another robot's, or lacks joints of ours and has no names."""
        if identity.skeleton is None:
            return False
        ours, theirs = set(self._robot.joints), set(identity.joints)
        fits = theirs <= ours if file.joints_spelt_as(ours) else theirs == ours
        return identity.skeleton.robot != self._robot.name or not fits


def _other_robot_motion(
    file: RobotFile, identity: RobotIdentity, fps: float
) -> tuple[SourceMotion, list[str]]:
    assert identity.skeleton
    file.require_upright()
    joint_pos = Resampler(len(file.joint_pos), fps).values(file.joint_pos)
    poses = robot_identity.bone_poses(file, identity, fps)
    body = extract_body(poses, identity.skeleton.match_parts(poses.names).part_bones, "z")
    motion = SourceMotion(body, dict(zip(identity.joints, joint_pos.T, strict=True)))
    return motion, lead_in_warnings(body.lead_in_frames)
