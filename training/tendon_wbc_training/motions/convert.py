"""Converts a motion file of any known format into a clip for our robot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.motion import clip
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_training.motions.formats.takes import MotionFile, path_of
from tendon_wbc_training.motions.reading import (
    MotionReader,
    ParsedMotion,
    ReadOptions,
    SourceMotion,
)
from tendon_wbc_training.motions.retarget.flight import with_ballistic_flight
from tendon_wbc_training.motions.retarget.ik import IkSolver
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.quality import RetargetingQuality, measure_quality
from tendon_wbc_training.motions.retarget.targets import targets_for
from tendon_wbc_training.motions.skeleton import Skeleton
from tendon_wbc_training.motions.trajectory import RobotTrajectory


@dataclass(frozen=True)
class ConvertedClip:
    """A clip, and how well it follows the motion that it was made from."""

    clip: clip.Clip
    quality: RetargetingQuality | None = None
    """None if nothing was retargeted."""
    warnings: list[str] = field(default_factory=list)
    """What had to be assumed about the source, or mended in it."""


class MotionConverter:
    """Reads motion files, and retargets those that were not made for our robot."""

    def __init__(
        self,
        kinematics: Kinematics,
        skeletons: dict[str, Skeleton],
        options: ReadOptions | None = None,
    ) -> None:
        self._kinematics = kinematics
        self._robot = kinematics.robot
        self._reader = MotionReader(kinematics, skeletons, options or ReadOptions())

    @cached_property
    def proportions(self) -> RobotProportions:
        return RobotProportions(self._kinematics)

    @cached_property
    def solver(self) -> IkSolver:
        return IkSolver(self.proportions)

    def read(self, source: MotionFile) -> ParsedMotion:
        """Return a file's motion before any retargeting. Every error names the file."""
        with _errors_naming(source):
            return self._reader.read(source)

    def convert(self, source: MotionFile) -> ConvertedClip:
        """Return the clip for a motion file. Every error names the file."""
        parsed = self.read(source)
        if isinstance(parsed.motion, clip.Clip):
            return ConvertedClip(parsed.motion, None, parsed.warnings)
        with _errors_naming(source):
            trajectory, quality = self.retarget(parsed.motion)
        name = source.stem if isinstance(source, Path) else source.name
        return ConvertedClip(trajectory.to_clip(name, self._kinematics), quality, parsed.warnings)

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


@contextmanager
def _errors_naming(source: MotionFile) -> Iterator[None]:
    """Begin the message of every `InputError` with the source, once."""
    try:
        yield
    except InputError as error:
        cause = str(error).removeprefix(f"{path_of(source)}: ")
        raise InputError(f"{source}: {cause}") from None
