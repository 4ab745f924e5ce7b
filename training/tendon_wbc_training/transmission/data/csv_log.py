"""Reads a transmission log in CSV, from a robot without ROS.

docs/robots.md lists the columns. They may be separated by commas, semicolons or tabs. Other columns
are ignored, and so is the case of a trajectory's label. A file from `tendon bag export` is also a
log, although it has other prefixes, and names a motor's columns after the motor.
"""

from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from tendon_wbc import names
from tendon_wbc.errors import InputError
from tendon_wbc.files import sha256
from tendon_wbc.robot.calibration import Calibration, Origin
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import PolicySettings
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc.table import read_columns
from tendon_wbc_training.transmission.data.log import Rows, TransmissionRecording
from tendon_wbc_training.transmission.data.resampling import SampledRows, resampled

COLUMNS = {
    "command": "command",
    "joint": "joint_pos",
    "motor": "motor_pos",
    "velocity": "motor_vel",
    "current": "motor_current",
    "joint_velocity": "joint_vel",
}
"""The signal that the columns PREFIX.NAME hold, by their prefix. NAME is a joint's."""
_PREFIXES = {
    spelling: prefix for prefix, signal in COLUMNS.items() for spelling in (prefix, signal)
}
"""A signal's own name may stand for its prefix."""
MAX_JOINTS = 64
MOTOR_PREFIXES = ("motor", "velocity", "current")
"""The columns that a log needs for its motors to be modelled."""
MAX_PERIOD_S = 10.0 - 1e-6
"""The longest sample period. It refuses times in milliseconds, in logs at up to 100 Hz."""
SLOW_PERIOD_S = 1.0 - 1e-6
"""A longer period is accepted with a note, since it may be a faster log's in milliseconds."""
RATE_TOLERANCE = 0.05
"""A log within this share of 50 Hz is used as it is."""
MAX_VALUE = 1e9
"""A log with a larger value cannot be in SI units."""


@dataclass(frozen=True)
class RecordingMetadata:
    """The fields of a `TransmissionRecording` that a bag states, and a CSV file does not."""

    origin: Origin
    calibration: Calibration | None
    gains: Array | None
    settings: PolicySettings | None = None


class CsvLog:
    """A CSV file whose headings have been checked. Its `joints` can identify its robot.

    `notes` has what the user is to be told about how its values were read.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.notes: list[str] = []
        self._table = read_columns(path, "time")
        self._headings = _headings_by_prefix(self._table.headings, path)
        self.joints = sorted(self._headings["joint"])
        if len(self.joints) > MAX_JOINTS:
            raise InputError(f"{path}: has more than the limit of {MAX_JOINTS} joints")

    def recording(self, metadata: RecordingMetadata) -> TransmissionRecording:
        """Read the values, in the robot's order of joints. An incomplete row counts as lost."""
        calibration = metadata.calibration
        joints = calibration.robot.joints if calibration else self.joints
        self._match_columns(calibration.robot if calibration else None)
        names.indices_of(joints, self.joints, self._path, "joint")
        signals = {
            COLUMNS[prefix]: np.column_stack([self._table.numbers(by_joint[j]) for j in joints])
            for prefix, by_joint in self._headings.items()
        }
        time = self._table.numbers("time")
        rows = self._complete_rows(time, signals, joints)
        intervals = np.diff(time[rows])
        period, max_interval = _sample_period(intervals, self._path)
        unbroken = (np.diff(rows) == 1) & (intervals > 0.0) & (intervals < max_interval)

        signals = {name: values[rows] for name, values in signals.items()}
        typed_labels = self._table.cells("trajectory") or [""] * len(time)
        labels = [normalize("NFKC", label).casefold().rstrip(".") for label in typed_labels]
        sampled = SampledRows(time[rows], signals, np.array(labels)[rows], np.r_[False, unbroken])
        has_motors = all(prefix in self._headings for prefix in MOTOR_PREFIXES)
        if calibration and has_motors and period < PERIOD_S / (1.0 + RATE_TOLERANCE):
            sampled, period = self._at_mapper_rate(sampled, period), PERIOD_S
        elif period > SLOW_PERIOD_S:
            self.notes.append(
                f"The time of {self._path} rises by {period:.3g} a row, which was taken as seconds."
            )
        digest = sha256(self._path)
        return TransmissionRecording(
            path=self._path,
            sha256=digest,
            joints=joints,
            period_s=period,
            signals=sampled.signals | assumed_gains(calibration, metadata.gains, len(sampled.time)),
            labels=[f"{digest} {label}" for label in sampled.labels],
            follows=sampled.follows,
            origin=metadata.origin,
            calibration=calibration,
            gains=metadata.gains,
            standing=bool(self._flags("standing", default=False)[rows].all()),
            settings=metadata.settings,
        )

    def _match_columns(self, robot: Robot | None) -> None:
        """File the columns that name motors under their joints, and require one for each joint."""
        for prefix, by_name in self._headings.items():
            if robot and by_name.keys() != set(self.joints) and by_name.keys() == set(robot.motors):
                headings = [by_name[motor] for motor in robot.motors]
                self._headings[prefix] = dict(zip(robot.joints, headings, strict=True))
            elif unmatched := set(self.joints) ^ by_name.keys():
                name = min(unmatched)
                missing_prefix = "joint" if name in by_name else prefix
                raise InputError(
                    f"{self._path}: lacks the column {missing_prefix}.{name}; more motors than "
                    "joints, and passive joints, are not supported. If the columns name your "
                    "robot's motors, give --robot"
                )

    def _flags(self, heading: str, default: bool) -> NDArray[np.bool_]:
        """Return an optional column of ones and zeros as booleans (rows,)."""
        if not self._table.cells(heading):
            return np.full(len(self._table.line_numbers), default)
        return self._table.numbers(heading) == 1.0

    def _at_mapper_rate(self, rows: SampledRows, period_s: float) -> SampledRows:
        slower = resampled(rows, period_s)
        if slower is None:
            raise InputError(
                f"{self._path}: at {1 / period_s:.0f} Hz, no unbroken run of its rows is long "
                "enough to resample; its time must be in seconds"
            )
        self.notes.append(
            f"{self._path} was resampled from {1 / period_s:.0f} Hz to 50. The filter removes noise"
            " and looks ahead, which makes errors of prediction smaller."
        )
        return slower

    def _complete_rows(self, time: Array, signals: dict[str, Array], joints: list[str]) -> Rows:
        """Return the healthy rows that lack no value. Refuse empty columns and absurd values."""
        values = np.hstack(list(signals.values()))
        headings = [by_joint[name] for by_joint in self._headings.values() for name in joints]
        is_empty = np.isnan(values).all(axis=0)
        if is_empty.any():
            raise InputError(
                f"{self._path}: the column {headings[is_empty.argmax()]} has no values"
            )
        is_complete = np.isfinite(time) & np.isfinite(values).all(axis=1)
        is_healthy = self._flags("healthy", default=True)
        if not is_healthy.any():
            raise InputError(f"{self._path}: has no row in which `healthy` is 1")
        rows = np.flatnonzero(is_complete & is_healthy)
        if np.abs(values[rows]).max(initial=0.0) > MAX_VALUE:
            raise InputError(
                f"{self._path}: holds values past {MAX_VALUE:g}; they must be in SI units"
            )
        return rows


def assumed_gains(
    calibration: Calibration | None, joint_gains: Array | None, rows: int
) -> dict[str, Array]:
    """Return the signals `kp` and `kd` of motors that give their joints these gains, if known."""
    if calibration is None or joint_gains is None:
        return {}
    kp, kd = calibration.motor_gain(joint_gains)
    return {"kp": np.tile(kp, (rows, 1)), "kd": np.tile(kd, (rows, 1))}


def _headings_by_prefix(headings: list[str], path: Path) -> dict[str, dict[str, str]]:
    """Return the headings of the signals' columns, by prefix and then by joint."""
    by_prefix: dict[str, dict[str, str]] = {}
    for heading in headings:
        prefix, _, name = (part.strip() for part in heading.partition("."))
        if name and prefix.lower() in _PREFIXES:
            by_joint = by_prefix.setdefault(_PREFIXES[prefix.lower()], {})
            if name in by_joint:
                raise InputError(f"{path}: has the column {heading} twice")
            by_joint[name] = heading
    for prefix in ("command", "joint"):
        if prefix not in by_prefix:
            raise InputError(
                f"{path}: has no column {prefix}.NAME; a log has time, and command.NAME and "
                "joint.NAME for each joint"
            )
    return by_prefix


def _sample_period(intervals: Array, path: Path) -> tuple[float, float]:
    """Return the median interval between samples, and the longest that is not a gap, in s.

    On a regular clock the longest is one and a half periods. A log paced by a camera gets a little
    more room, but never enough for a lost sample.
    """
    if 2 * (intervals > 0.0).sum() <= len(intervals):
        raise InputError(f"{path}: its time does not rise from row to row")
    intervals = intervals[intervals > 0.0]
    period = float(np.median(intervals))
    if period > MAX_PERIOD_S:
        raise InputError(
            f"{path}: its time rises by {period:g} a row; it must be in seconds, under 10 a row"
        )
    # Jitter is measured on the short intervals, which no lost sample can explain.
    jitter = period - np.quantile(intervals, 0.05)
    return period, period + float(np.clip(2.5 * jitter, 0.5 * period, 0.7 * period))
