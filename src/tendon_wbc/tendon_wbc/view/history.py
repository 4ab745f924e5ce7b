"""What the viewer keeps of a run. A bag and a running graph fill it with the same messages."""

from bisect import bisect_right, insort
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import ReferenceSettings
from tendon_wbc.signals import Array, Event, Frame, JointTarget, PlantState, ReferenceCommand
from tendon_wbc.transport import topics
from tendon_wbc.transport.run_metadata import RunMetadata
from tendon_wbc.transport.topics import Topic
from tendon_wbc.view.series import TickSeries

TICK_TOPICS: list[Topic[Any]] = [topics.STATE, topics.REFERENCE, topics.TARGET]
"""The topics with a message in every tick, of those that the viewer reads."""
_UNKNOWN_POSITION = np.full(3, np.nan)
_tick_of = attrgetter("tick")


class Phase(NamedTuple):
    """The supervisor's state from `tick` until the next phase begins."""

    tick: int
    mode: str
    source: str
    fallback: bool


class RunHistory:
    """One run's measurements, targets, references and events, by tick. Angles are in rad.

    Attributes:
        positions: The measured joint angles (joints,), in every tick that had a state.
        deflections: How far the motors lead each joint, C⁻¹ (p − b) − q. This is
            `Calibration.deflection`, converted from motor angles to joint angles.
        targets: The joint targets, in the ticks in which the robot was active.
        readings: The root's position (3,), which is NaN unless a simulator gave it, the IMU's
            orientation (4,) and the joint angles, in the ticks in which the last two were usable.
        references: The reference's poses, as `frame_poses` gives them.
        clip_start: The first tick whose reference was a clip's own frame, and not a transition.
    """

    def __init__(self, metadata: RunMetadata, mjcf: Path | None) -> None:
        """If given, `mjcf` takes the place of the MJCF that the run used."""
        self.run_id = metadata.run_id
        self.settings = metadata.settings(ReferenceSettings)
        self.robot = Robot(metadata.description, mjcf or _mjcf_of_run(metadata, self.settings))
        self._calibration = metadata.calibration(self.robot)
        joints = len(self.robot.joints)
        self.positions, self.deflections, self.targets = (TickSeries(joints) for _ in range(3))
        self.readings, self.references = TickSeries(7 + joints), TickSeries(7 + joints)
        self.phases: list[Phase] = []
        self.events: list[Event] = []
        self.clip_start: int | None = None

    def add(self, signal: PlantState | ReferenceCommand | JointTarget | Event) -> None:
        """Take one of this run's signals. Raise `ValueError` if it does not fit the robot."""
        if isinstance(signal, PlantState):
            self._add_state(signal)
        elif isinstance(signal, ReferenceCommand):
            self._add_reference(signal)
        elif isinstance(signal, Event):
            insort(self.events, signal, key=_tick_of)
        elif signal.state.mode == "active":
            self.targets.append(signal.state.tick, signal.position)

    def phase_at(self, tick: int) -> Phase:
        return self.phases[self._phase_index(tick)]

    def forget_before(self, tick: int) -> None:
        """Drop what is older than this tick, so that a live view's memory is bounded."""
        all_series = self.positions, self.deflections, self.targets, self.readings, self.references
        for series in all_series:
            series.forget_before(tick)
        del self.phases[: self._phase_index(tick)]

    def _phase_index(self, tick: int) -> int:
        return max(bisect_right(self.phases, tick, key=_tick_of) - 1, 0)

    def _add_state(self, state: PlantState) -> None:
        sensors, tick = state.sensors, state.tick
        deflection = self._calibration.joint_pos(sensors.motor_pos) - sensors.joint_pos
        if not self.positions.append(tick, sensors.joint_pos):
            return
        self.deflections.append(tick, deflection)
        phase = Phase(tick, state.mode, state.source, state.fallback)
        if not self.phases or self.phases[-1]._replace(tick=tick) != phase:
            self.phases.append(phase)
        root_pos_w = sensors.root_pos_w if len(sensors.root_pos_w) else _UNKNOWN_POSITION
        reading = np.concatenate([root_pos_w, sensors.imu_quat_w, sensors.joint_pos])
        if np.isfinite(reading[3:]).all():
            self.readings.append(tick, reading)
        if not self.settings.runs_policy and state.mode == "active" and tick > 0:
            # A hanging excitation commands the motors directly, so it has no joint targets.
            self.targets.append(tick - 1, self._calibration.joint_pos(state.last_command))

    def _add_reference(self, command: ReferenceCommand) -> None:
        if len(command.frame.link_pos_w) != len(self.robot.links):
            raise ValueError("it does not have the links that run_info states")
        pose = frame_poses(command.frame, self.robot)
        if np.isfinite(pose).all():
            self.references.append(command.state.tick, pose)
        if command.in_clip and self.clip_start is None:
            self.clip_start = command.state.tick


def read_history(bag: Bag, mjcf: Path | None) -> RunHistory:
    """Return the history of a bag's run, which is read in one pass."""
    history = RunHistory(bag.metadata(), mjcf)
    history.robot.mjcf()  # A missing model is reported now, and not after a long read.
    for topic, stamp, record in bag.messages([*TICK_TOPICS, topics.EVENTS]):
        if stamp.run_id == history.run_id and stamp.tick >= 0:
            try:
                history.add(bag.decode(record, topic))
            except ValueError as error:
                raise InputError(
                    f"{bag.path}: {topic.name} at tick {stamp.tick}: {error}"
                ) from None
    if not history.positions:
        raise InputError(f"{bag.path}: has no {topics.STATE.name} to show")
    return history


def frame_poses(frames: Frame, robot: Robot) -> Array:
    """Return the pose of one frame, or the poses of several.

    A pose (7 + joints,) is the root's position and orientation in the world, and the joint angles.
    """
    root_pos_w = frames.link_pos_w[..., robot.root, :]
    root_quat_w = frames.link_quat_w[..., robot.root, :]
    return np.concatenate([root_pos_w, root_quat_w, frames.joint_pos], axis=-1)


def _mjcf_of_run(metadata: RunMetadata, settings: ReferenceSettings) -> Path | None:
    if settings.model:
        return Path(settings.model)
    if not metadata.description.model:
        return None
    try:
        return shipped.ROBOTS.locate(settings.robot).parent / metadata.description.model
    except InputError:
        raise InputError(
            f"the run's robot {settings.robot} is not found from here: give its MJCF with --model"
        ) from None
