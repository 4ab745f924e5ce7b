"""One clip, one run or two runs, on one time axis."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tendon_wbc import shipped
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import read_arrays
from tendon_wbc.motion import clip
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.storage import is_storage
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S, Event
from tendon_wbc.view.history import frame_poses, read_history
from tendon_wbc.view.subjects import ClipSubject, RunSubject, Subject


class TimedEvent(NamedTuple):
    """An event, with the frame at which it is shown and the index of its run."""

    frame: int
    run: int
    event: Event


class Scene:
    """Subjects that play together. A frame is one tick of their common time.

    With one subject, the frames are its ticks. Two runs are shifted so that each starts its first
    clip at frame 0. A run that played no clip has its first tick there.

    Attributes:
        runs: The subjects, unless the scene shows a clip.
        joints: The names of the joints that can be plotted.
    """

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self.subjects = subjects
        self.title = " and ".join(subject.name for subject in subjects)
        self.runs = [subject for subject in subjects if isinstance(subject, RunSubject)]
        self.joints = self.runs[0].history.robot.joints if self.runs else []
        self._zero_ticks = dict.fromkeys(subjects, 0)
        if len(self.runs) > 1:
            self._zero_ticks = {run: run.history.clip_start or run.first_tick for run in self.runs}

    def tick(self, subject: Subject, frame: int) -> int:
        """Return the subject's own tick at a frame. It may lie outside the subject."""
        return frame + self._zero_ticks[subject]

    def frame(self, subject: Subject, tick: int) -> int:
        return tick - self._zero_ticks[subject]

    @property
    def first_frame(self) -> int:
        return min(self.frame(subject, subject.first_tick) for subject in self.subjects)

    @property
    def last_frame(self) -> int:
        return max(self.frame(subject, subject.last_tick) for subject in self.subjects)

    def starting_frame(self, start_s: float | None = None) -> int:
        """Return the frame at a time that a user gave, or else the first that all subjects have."""
        if start_s is None:
            return max(self.frame(subject, subject.first_tick) for subject in self.subjects)
        first_s, last_s = self.first_frame * PERIOD_S, self.last_frame * PERIOD_S
        if not first_s <= start_s <= last_s:
            raise InputError(f"--start {start_s:g}: must be from {first_s:g} to {last_s:g}")
        return round(start_s / PERIOD_S)

    def require_joint(self, joint: str) -> None:
        """Refuse a joint that a user has named, unless it can be plotted."""
        if not self.runs:
            raise InputError("--joint plots a run's target and position, and a clip has neither")
        self.runs[0].history.robot.joint_index(joint)

    def events(self) -> list[TimedEvent]:
        """Return all events in order. One after its run's last state is put at that last frame."""
        timed = []
        for index, run in enumerate(self.runs):
            zero_tick, last_tick = self._zero_ticks[run], run.last_tick
            for event in run.history.events:
                timed.append(TimedEvent(min(event.tick, last_tick) - zero_tick, index, event))
        return sorted(timed, key=lambda each: each.frame)


def load_scene(source: str, robot: str | None, mjcf: Path | None) -> Scene:
    """Return the scene of a shipped motion, a clip's file or a bag.

    If given, `robot` overrides the robot that a clip names, and `mjcf` overrides the robot's MJCF.
    """
    path = shipped.TRAJECTORIES.entries().get(source) or shipped.MOTIONS.locate(source)
    if path.is_dir() or is_storage(path):
        return Scene([RunSubject(path.resolve().name, read_history(Bag(path), mjcf))])
    if not robot and path.suffix.lower() == ".csv":
        raise InputError(f"{source}: a joint trajectory does not name its robot; give --robot")
    robot = robot or str(read_arrays(path, "robot", optional=())["robot"])
    kinematics = Kinematics(Robot.load(shipped.ROBOTS.locate(robot), mjcf))
    frames = clip.load(path, kinematics, playable=False).frames
    return Scene([ClipSubject(path.stem, kinematics, frame_poses(frames, kinematics.robot))])


def load_comparison(paths: Sequence[Path], mjcf: Path | None) -> Scene:
    """Return the scene of two bags side by side. Their robots must have the same joints."""
    for path in paths:
        if not (path.is_dir() or is_storage(path)):
            raise InputError(f"{path}: no such bag, and only bags play side by side")
    bags = [Bag(path) for path in paths]
    first, second = (bag.info() for bag in bags)
    if set(first.joint_names) != set(second.joint_names):
        raise MismatchError(
            f"{paths[0]} and {paths[1]}: their robots, {first.robot} and {second.robot}, have "
            "different joints; view each alone"
        )
    named = zip(_distinct_names(paths), bags, strict=True)
    return Scene([RunSubject(name, read_history(bag, mjcf)) for name, bag in named])


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """Return the paths' names or, if those are the same, the paths from their common folder."""
    resolved = [path.resolve() for path in paths]
    if len({path.name for path in resolved}) == len(resolved):
        return [path.name for path in resolved]
    common = os.path.commonpath([path.parent for path in resolved])
    return [str(path.relative_to(common)) for path in resolved]
