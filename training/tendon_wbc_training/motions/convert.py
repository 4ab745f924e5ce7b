"""One motion file of any known kind → a clip for our robot."""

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
from tendon_wbc_training.motions.retarget import flight, quality
from tendon_wbc_training.motions.retarget.body import Body, body_of
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.ik import Solver
from tendon_wbc_training.motions.retarget.quality import Quality
from tendon_wbc_training.motions.retarget.targets import targets_for
from tendon_wbc_training.motions.skeleton import Posed, Skeleton
from tendon_wbc_training.motions.trajectory import Resampler, Trajectory, frame_rate

SUFFIXES = (".bvh", ".csv", ".npz", ".pkl")


@dataclass(frozen=True)
class Converted:
    clip: clip.Clip
    quality: Quality | None = None
    """None if nothing was retargeted."""


@dataclass(frozen=True)
class Source:
    """Another body's motion, and the angles of any joints that it names as our robot does."""

    body: Body
    angles: dict[str, Array]


class Converter:
    """`fps` serves files that state no rate, and `up` human motion whose axis is unclear."""

    def __init__(
        self,
        kinematics: Kinematics,
        skeletons: dict[str, Skeleton],
        fps: float | None = None,
        up: str | None = None,
    ) -> None:
        self._kinematics, self._robot = kinematics, kinematics.robot
        self._skeletons, self._fps, self._up = skeletons, fps, up

    @cached_property
    def figure(self) -> Figure:
        return Figure(self._kinematics)

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.figure)

    def convert(self, path: Path) -> Converted:
        try:
            content = self.read(path)
            if isinstance(content, clip.Clip):
                return Converted(content)
            motion, measured = self.retarget(content)
            return Converted(motion.clip(path.stem, self._kinematics), measured)
        except InputError as error:
            raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None

    def read(self, path: Path) -> Source | clip.Clip:
        """A motion that was made for this very robot is a clip already."""
        suffix = path.suffix.lower()
        if suffix == ".bvh":
            return self._human(read_bvh(path), self._skeletons)
        if suffix == ".csv":
            return self._robot_motion(robot_files.read_csv(path))
        if suffix == ".pkl":
            return self._robot_motion(robot_files.read_pickle(path))
        if suffix != ".npz":
            raise InputError(f"not a kind of motion file that we read: {', '.join(SUFFIXES)}")
        arrays = _array_names(path)
        if "poses" in arrays:
            smpl = self._skeletons["smpl"]
            return self._human(read_smpl(path, smpl, self._fps), {"smpl": smpl})
        if "link_pos_w" in arrays:
            return clip.load(path, self._kinematics, playable=False)
        return self._robot_motion(robot_files.read_npz(path))

    def retarget(self, source: Source) -> tuple[Trajectory, Quality]:
        body, robot = source.body, self._robot
        posture = np.tile(robot.default_pos, (len(body.legs), 1))
        for joint, name in enumerate(robot.joints):
            posture[:, joint] = source.angles.get(name, posture[:, joint])
        targets, down = targets_for(body, self.figure, posture)
        motion = self.solver.solve_in_motion(targets)
        motion = flight.with_ballistic_flight(self.figure, motion, down)
        return motion, quality.measure(self.figure, motion, body.directions(), down)

    def _human(self, posed: Posed, skeletons: dict[str, Skeleton]) -> Source:
        fits = {name: skeleton.find(posed.names) for name, skeleton in skeletons.items()}
        nearest = min(fits, key=lambda name: len(fits[name][1]))
        parts, lacking = fits[nearest]
        if lacking:
            raise MismatchError(
                f"its bones fit no skeleton map ({', '.join(fits)}); the nearest, {nearest}, "
                f"needs {', '.join(lacking)}; give your own with --skeleton"
            )
        return Source(body_of(posed, parts, self._up), {})

    def _robot_motion(self, file: RobotFile) -> Source | clip.Clip:
        robot, joints = self._robot, file.named_as(self._robot.joints)
        if not (joints and set(joints) == set(robot.joints)):
            identity = robot_identity.identify(file, self._skeletons)
            joints = identity.joints
            if identity.skeleton.robot != robot.name or set(joints) != set(robot.joints):
                fps = frame_rate(file.fps, self._fps, file.path)
                angles = Resampler(len(file.joint_pos), fps).values(file.joint_pos).T
                posed = robot_identity.posed(file, identity, fps)
                body = body_of(posed, identity.skeleton.find(posed.names)[0], "z")
                return Source(body, dict(zip(joints, angles, strict=True)))
        motion = file.for_robot(robot, joints, self._fps).resampled()
        return motion.clip(file.path.stem, self._kinematics)


def _array_names(path: Path) -> list[str]:
    """Empty if it is no archive, which its reader then reports."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]
