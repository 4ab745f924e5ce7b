"""Recorded motor commands and their effects, and which of them are held out."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.inference.folders import GAIN_TOLERANCE
from tendon_wbc.robot.calibration import Calibration, Encoders, Origin
from tendon_wbc.signals import PERIOD_S, Array

Rows = NDArray[np.intp]
SIGNALS = ("joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current")
TRAINING, TUNING, HELD_OUT = 0, 1, 2
FITTED = (TRAINING, TUNING)
HELD_OUT_SHARE, TUNING_SHARE = 0.2, 0.125
BLOCKS = 40
RATE_TOLERANCE = 0.05


@dataclass(frozen=True)
class Recording:
    """One bag or CSV file. Row t of a signal holds a state, or the command that answered it."""

    path: Path
    sha256: str
    joints: list[str]
    period_s: float
    signals: dict[str, Array]
    """`command`, `joint_pos`, and whichever others were measured, as (rows, joints)."""
    labels: list[str]
    """Of each row's trajectory. Recordings that share a label share that trajectory."""
    follows: NDArray[np.bool_]
    """Whether a row is the sample after the row before, with nothing lost in between."""
    origin: Origin
    calibration: Calibration | None
    """The one that the commands were made with, if the robot is known."""
    gains: Array | None
    """kp and kd of the ideal joint servo that the motors stood in for."""
    standing: bool = False


@dataclass(frozen=True)
class Log:
    """Recordings of one unit, one after another."""

    recordings: list[Recording]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        first = self.recordings[0]
        for place, own in enumerate(self.recordings):
            for other in (other for other in self.recordings[:place] if other.sha256 == own.sha256):
                raise InputError(f"{own.path}: is the same recording as {other.path}")
            if own.origin != first.origin:
                raise MismatchError(
                    f"{own.path}: is from {own.origin}, but {first.path} is from {first.origin}"
                )
            if _encoders(own) != _encoders(first):
                raise MismatchError(f"{own.path}: was commissioned apart from {first.path}")
            if own.joints != first.joints:
                raise MismatchError(f"{own.path}: has other joints than {first.path}")
            # Irregular logs differ more than a clock would explain.
            if not 2 / 3 < own.period_s / first.period_s < 3 / 2:
                raise MismatchError(
                    f"{own.path}: has a sample every {own.period_s:.3g} s, "
                    f"and {first.path} every {first.period_s:.3g} s"
                )

    def __len__(self) -> int:
        return len(self.recording)

    @property
    def joints(self) -> list[str]:
        return self.recordings[0].joints

    @property
    def chains(self) -> list[list[int]]:
        """With no robot to say otherwise, every cable may pull on every joint."""
        known = self.recordings[0].calibration
        return known.robot.chains if known else [list(range(len(self.joints)))]

    @property
    def seconds(self) -> float:
        return sum(len(own.follows) * own.period_s for own in self.recordings)

    @cached_property
    def signals(self) -> dict[str, Array]:
        """Those that every recording has."""
        each = [own.signals for own in self.recordings]
        shared = [name for name in each[0] if all(name in own for own in each)]
        return {name: np.concatenate([own[name] for own in each]) for name in shared}

    @cached_property
    def recording(self) -> Rows:
        lengths = [len(own.follows) for own in self.recordings]
        return np.repeat(np.arange(len(lengths)), lengths)

    @cached_property
    def standing(self) -> NDArray[np.bool_]:
        return np.array([own.standing for own in self.recordings])[self.recording]

    @cached_property
    def trajectory(self) -> Rows:
        numbers: dict[str, int] = {}
        labels = (label for own in self.recordings for label in own.labels)
        return np.array([numbers.setdefault(label, len(numbers)) for label in labels])

    @cached_property
    def part(self) -> Rows:
        """TRAINING, TUNING or HELD_OUT, for each row."""
        part = np.full(len(self), TRAINING)
        for name, share in ((HELD_OUT, HELD_OUT_SHARE), (TUNING, TUNING_SHARE)):
            left = np.flatnonzero(part == TRAINING)
            chosen = _whole(self.trajectory[left], share)
            # Tuning takes blocks from all over the rest: a last one may be a robot at rest.
            if name == TUNING and chosen is None:
                chosen = _whole(np.arange(len(left)) * BLOCKS // len(left), share)
            last = np.arange(len(left)) >= (1.0 - share) * len(left)
            part[left[last if chosen is None else chosen]] = name
        return part

    @cached_property
    def stretch(self) -> Rows:
        """Numbers the runs of consecutive samples that lie in one trajectory and one part."""
        begins = ~np.concatenate([own.follows for own in self.recordings])
        begins[1:] |= (np.diff(self.trajectory) != 0) | (np.diff(self.part) != 0)
        return np.cumsum(begins)

    def windows(self, before: int, after: int, *parts: int) -> Rows:
        """The rows of those parts that have so many samples of their own stretch on each side."""
        rows = np.arange(before, len(self) - after)
        whole = self.stretch[rows - before] == self.stretch[rows + after]
        rows = rows[whole & np.isin(self.part[rows], parts)]
        if not len(rows):
            raise InputError(
                f"these {self.seconds:.0f} s have too few unbroken runs of {before + after + 1} "
                "samples to train on some and check on others; record more"
            )
        return rows

    def lacks(self) -> str | None:
        """What keeps the motors from being modelled."""
        for own in self.recordings:
            if not {"motor_pos", "motor_vel", "motor_current"} <= own.signals.keys():
                return f"{own.path}: lacks some of motor.NAME, velocity.NAME and current.NAME"
            if own.calibration is None:
                return f"{own.path}: its joints are no shipped robot's; give its --robot"
            if abs(own.period_s / PERIOD_S - 1.0) > RATE_TOLERANCE:
                return f"{own.path}: is at {1 / own.period_s:.3g} Hz, and a mapper runs at 50"
        return None


class MotorLog:
    """A log of a known robot at 50 Hz, with all that a mapper reads."""

    def __init__(self, log: Log) -> None:
        if cause := log.lacks():
            raise InputError(cause)
        first, signals = log.recordings[0], log.signals
        assert first.calibration
        self.log, self.robot, self.origin = log, first.calibration.robot, first.origin
        self.wiring = first.calibration.wiring
        self.command, self.kp, self.kd = signals["command"], signals["kp"], signals["kd"]
        self.joint_pos, self.motor_pos = signals["joint_pos"], signals["motor_pos"]
        self.motor_vel, self.motor_current = signals["motor_vel"], signals["motor_current"]
        self.joint_vel = signals["joint_vel"] if "joint_vel" in signals else self._joint_slopes()

    def joint_gains(self) -> tuple[Array, Array]:
        """A mapper imitates one servo."""
        first, *others = self.log.recordings
        assert first.gains is not None
        for own in others:
            assert own.gains is not None
            far = np.abs(own.gains - first.gains) > GAIN_TOLERANCE * first.gains
            for joint in np.flatnonzero(far.any(axis=0)):
                raise MismatchError(
                    f"{own.path}: has other gains at {self.robot.joints[joint]} than "
                    f"{first.path}; a mapper is fitted for one set of gains"
                )
        return first.gains[0], first.gains[1]

    def _joint_slopes(self) -> Array:
        runs = np.split(self.joint_pos, np.flatnonzero(np.diff(self.log.stretch)) + 1)
        return np.vstack([np.gradient(q, PERIOD_S, axis=0) if len(q) > 1 else 0 * q for q in runs])


def _encoders(own: Recording) -> list[Encoders | None]:
    return [c.encoders for c in own.calibration.stored().motors.values()] if own.calibration else []


def _whole(groups: Rows, share: float) -> NDArray[np.bool_] | None:
    """Random groups that make up about that share of the rows, if there are such."""
    names, sizes = np.unique(groups, return_counts=True)
    wanted, chosen, total = share * len(groups), [], 0
    # Not every fifth, which for a chain of five would be all the sines of one motor.
    for k in np.random.default_rng(0).permutation(len(names)):
        if abs(total + sizes[k] - wanted) < abs(total - wanted):
            chosen.append(names[k])
            total += sizes[k]
    if not chosen:
        chosen, total = [names[sizes.argmin()]], sizes.min()
    return np.isin(groups, chosen) if wanted / 2 <= total <= 0.6 * len(groups) else None
