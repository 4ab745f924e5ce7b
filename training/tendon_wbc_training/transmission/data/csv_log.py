"""A transmission log in CSV, from a machine without ROS."""

from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from tendon_wbc import names
from tendon_wbc.errors import InputError
from tendon_wbc.files import sha256
from tendon_wbc.robot.calibration import Calibration, Origin
from tendon_wbc.signals import Array
from tendon_wbc_training.table import read_columns
from tendon_wbc_training.transmission.log import Recording

COLUMNS = {
    "command": "command",
    "joint": "joint_pos",
    "motor": "motor_pos",
    "velocity": "motor_vel",
    "current": "motor_current",
    "joint_velocity": "joint_vel",
}
MAX_JOINTS = 64
MAX_PERIOD_S = 1.0 - 1e-6
"""A log at 1 kHz or slower whose time is in milliseconds is past this."""
MAX_VALUE = 1e9


@dataclass(frozen=True)
class Machine:
    """What a bag says of itself, and a CSV file does not."""

    origin: Origin
    calibration: Calibration | None
    gains: Array | None


class CsvLog:
    def __init__(self, path: Path) -> None:
        self._path, self._table = path, read_columns(path, "time")
        self._named: dict[str, dict[str, str]] = {}
        for heading in self._table.headings:
            kind, _, name = (part.strip() for part in heading.partition("."))
            if name and kind.lower() in COLUMNS:
                if name in (own := self._named.setdefault(kind.lower(), {})):
                    raise InputError(f"{path}: has the column {heading} twice")
                own[name] = heading
        for kind in {"joint", "command"} - self._named.keys():
            raise InputError(
                f"{path}: has no column {kind}.NAME; a log has time, and command.NAME and "
                "joint.NAME for each joint"
            )
        self.joints = sorted(self._named["joint"])
        if len(self.joints) > MAX_JOINTS:
            raise InputError(f"{path}: has more than the limit of {MAX_JOINTS} joints")
        for kind, own in self._named.items():
            for name in sorted(set(self.joints) ^ own.keys()):
                lacking = "joint" if name in own else kind
                raise InputError(f"{path}: lacks the column {lacking}.{name}")

    def recording(self, machine: Machine) -> Recording:
        """A row with a value missing counts as lost."""
        path, table, unit = self._path, self._table, machine.calibration
        joints = unit.robot.joints if unit else self.joints
        names.positions(joints, self.joints, path, "joint")
        signals = {
            COLUMNS[kind]: np.column_stack([table.numbers(own[name]) for name in joints])
            for kind, own in self._named.items()
        }
        time, measured = table.numbers("time"), np.hstack(list(signals.values()))
        headings = [own[name] for own in self._named.values() for name in joints]
        for column in np.flatnonzero(np.isnan(measured).all(axis=0)):
            raise InputError(f"{path}: the column {headings[column]} has no values")
        kept = np.flatnonzero(np.isfinite(time) & np.isfinite(measured).all(axis=1))
        if np.abs(measured[kept]).max(initial=0.0) > MAX_VALUE:
            raise InputError(f"{path}: holds values past {MAX_VALUE:g}; they must be in SI units")
        waited = np.diff(time[kept])
        period, longest = _pace(waited, path)
        signals = {name: values[kept] for name, values in signals.items()}
        if unit and machine.gains is not None:
            for name, gain in zip(("kp", "kd"), unit.motor_gain(machine.gains), strict=True):
                signals[name] = np.tile(gain, (len(kept), 1))
        typed = table.words("trajectory") or [""] * len(time)
        labels = [normalize("NFKC", label).casefold().rstrip(".") for label in typed]
        digest = sha256(path)
        return Recording(
            path=path,
            sha256=digest,
            joints=joints,
            period_s=period,
            signals=signals,
            labels=[f"{digest} {labels[row]}" for row in kept],
            follows=np.r_[False, (np.diff(kept) == 1) & (waited > 0.0) & (waited < longest)],
            origin=machine.origin,
            calibration=unit,
            gains=machine.gains,
        )


def _pace(waited: Array, path: Path) -> tuple[float, float]:
    """The usual wait between samples, and the longest that is not a gap.

    On a regular clock that is half a period more. A log paced by a camera gets a little
    more room, but never enough for a lost sample.
    """
    if 2 * (waited > 0.0).sum() <= len(waited):
        raise InputError(f"{path}: its time does not rise from row to row")
    waited = waited[waited > 0.0]
    period = float(np.median(waited))
    if period > MAX_PERIOD_S:
        raise InputError(
            f"{path}: its time rises by {period:g} a row; it must be in seconds, under 1 a row"
        )
    spread = period - np.quantile(waited, 0.05)  # Of the short waits, which no loss can explain.
    return period, period + float(np.clip(2.5 * spread, 0.5 * period, 0.7 * period))
