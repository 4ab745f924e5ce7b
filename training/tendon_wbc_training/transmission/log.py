"""Recorded motor commands and their effects, cut into trajectories of consecutive ticks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.control.mapper import GAIN_TOLERANCE
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import parse
from tendon_wbc.recording import topics
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.calibration import Calibration, CalibrationFile, Origin
from tendon_wbc.robot.description import Description, Robot
from tendon_wbc.signals import Array, RunInfo

SIGNALS = ("joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current")
HELD_OUT_EVERY = 5


@dataclass(frozen=True)
class Log:
    """Arrays of shape (ticks, joints). Row t holds a state and the command that answered it."""

    robot: Robot
    origin: Origin
    servos: dict[Path, Array]
    """For each bag, kp and kd of the ideal joint servo that the motors stood in for."""
    joint_pos: Array
    joint_vel: Array
    motor_pos: Array
    motor_vel: Array
    motor_current: Array
    command: Array
    kp: Array
    kd: Array
    trajectory: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.trajectory)

    def joint_gains(self) -> tuple[Array, Array]:
        """A mapper imitates one servo."""
        (first, gains), *others = self.servos.items()
        for path, own in others:
            for joint in np.flatnonzero((np.abs(own - gains) > GAIN_TOLERANCE * gains).any(axis=0)):
                raise MismatchError(
                    f"{path}: has other gains at {self.robot.joints[joint]} than {first}; "
                    "a mapper is fitted for one set of gains"
                )
        return gains[0], gains[1]

    def windows(self, before: int, after: int, held_out: bool) -> NDArray[np.intp]:
        """The rows that have so many ticks of their own trajectory on each side."""
        rows = np.arange(before, len(self) - after)
        whole = self.trajectory[rows - before] == self.trajectory[rows + after]
        # Not every fifth, which for a chain of five would be all the sines of one motor.
        ranks = np.random.default_rng(0).permutation(self.trajectory[-1] + 1)
        chosen = (ranks[self.trajectory[rows]] % HELD_OUT_EVERY == HELD_OUT_EVERY - 1) == held_out
        return rows[whole & chosen]


def read_bags(paths: Sequence[Path]) -> Log:
    """Bags of one unit. A play event, a lost tick or a change of gains begins a new trajectory."""
    bags = [Bag(path) for path in paths]
    infos = [bag.info() for bag in bags]
    runs = [info.run_id for info in infos]
    for place, run in enumerate(runs):
        if runs.index(run) != place:
            raise InputError(f"{paths[place]}: is the same recording as {paths[runs.index(run)]}")
    robot = Robot(parse(Description, json.loads(infos[0].description_json), paths[0]))
    origins = [
        parse(Origin, json.loads(i.origin_json), p) for i, p in zip(infos, paths, strict=True)
    ]
    for path, origin in zip(paths, origins, strict=True):
        if origin != origins[0]:
            raise MismatchError(f"{path}: is from {origin}, but {paths[0]} is from {origins[0]}")

    parts = [_rows(bag, info, robot) for bag, info in zip(bags, infos, strict=True)]
    values, begins = (np.concatenate(column) for column in zip(*parts, strict=True))
    columns = dict(zip([*SIGNALS, "command", "kp", "kd"], values.swapaxes(0, 1), strict=True))
    servos = {}
    for path, info, (rows, _) in zip(paths, infos, parts, strict=True):
        in_use = parse(CalibrationFile, json.loads(info.calibration_json), path)
        per_joint_gain = Calibration.bind(in_use, robot, path).motor_gain(np.ones(rows.shape[-1]))
        servos[path] = np.median(rows[:, -2:], axis=0) / per_joint_gain
    return Log(robot, origins[0], servos, trajectory=np.cumsum(begins) - 1, **columns)


def _rows(bag: Bag, info: RunInfo, robot: Robot) -> tuple[Array, NDArray[np.bool_]]:
    order = robot.match(info.robot, info.joint_names, bag.path)
    plays = {event.tick for event in bag.read(topics.EVENTS) if event.kind == "play"}
    servos = {
        applied.tick: applied.servo
        for applied in bag.read(topics.APPLIED)
        if applied.run_id == info.run_id and applied.mode == "active" and not applied.late
    }
    rows: list[Array] = []
    begins, last_tick = [], -2
    for state in bag.read(topics.STATE):
        if state.run_id != info.run_id or (servo := servos.get(state.tick)) is None:
            continue
        measured = [getattr(state.sensors, name) for name in SIGNALS]
        row = np.array([*measured, servo.position, servo.kp, servo.kd])[:, order]
        if np.isfinite(row).all():
            goes_on = state.tick == last_tick + 1 and np.allclose(row[-2:], rows[-1][-2:])
            begins.append(state.tick in plays or not goes_on)
            rows.append(row)
            last_tick = state.tick
    if not rows:
        raise InputError(
            f"{bag.path}: has no tick with both a {topics.STATE.name} and an active "
            f"{topics.APPLIED.name}; record one with `tendon excite`"
        )
    return np.array(rows), np.array(begins)
