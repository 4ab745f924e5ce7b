"""Reads a joint trajectory: a CSV file with a column of time and a column for each joint."""

from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc.table import NamedColumns, read_columns

TIME = "time"
MAX_SECONDS = 3600.0
SLOW_STEP_S, MAX_SLOW_ROWS = 1.0, 50
"""More rows than this, typically this far apart, are samples timed in a unit other than seconds."""
TIME_TOLERANCE_S = 1e-6


def read_trajectory(path: Path, robot: Robot) -> Array:
    """Return the file's joint angles (frames, joints) in rad, interpolated linearly to 50 Hz.

    The rows may come at any rate and at uneven steps, and the first may have any time. Other
    columns are ignored. The last frame is the last row.
    """
    table = read_columns(path, TIME)
    if missing := [joint for joint in robot.joints if not table.cells(joint)]:
        raise MismatchError(
            f"{path}: has no column for {', '.join(missing)}; {robot.name} needs {TIME}, "
            f"{', '.join(robot.joints)}, and the file has {', '.join(table.headings)}"
        )
    rows = np.column_stack([_finite_column(table, name, path) for name in (TIME, *robot.joints)])
    is_new = np.append(True, np.diff(rows, axis=0).any(axis=1))  # A row may be written twice.
    time_s, joint_pos = rows[is_new, 0] - rows[0, 0], rows[is_new, 1:]
    _require_seconds(time_s, np.array(table.line_numbers)[is_new].tolist(), path)
    frame_times_s = PERIOD_S * np.arange(np.ceil((time_s[-1] - TIME_TOLERANCE_S) / PERIOD_S) + 1)
    return np.column_stack([np.interp(frame_times_s, time_s, angles) for angles in joint_pos.T])


def _finite_column(table: NamedColumns, heading: str, path: Path) -> Array:
    values = table.numbers(heading)
    if not (is_finite := np.isfinite(values)).all():
        line = table.line_numbers[is_finite.argmin()]
        raise InputError(f"{path}: line {line} has no finite value for {heading}")
    return values


def _require_seconds(time_s: Array, line_numbers: list[int], path: Path) -> None:
    """Refuse times, counted from the first, that do not rise or that cannot be seconds."""
    steps_s = np.diff(time_s)
    if (is_backward := steps_s <= 0.0).any():
        line = line_numbers[is_backward.argmax() + 1]
        raise InputError(f"{path}: line {line}: the time must be later than in the row before")
    if len(time_s) > MAX_SLOW_ROWS and (step_s := np.median(steps_s)) >= SLOW_STEP_S:
        raise InputError(
            f"{path}: the time rises by {step_s:g} from row to row; give it in seconds, with "
            "more than one row a second"
        )
    if time_s[-1] > MAX_SECONDS:
        raise InputError(
            f"{path}: lasts {time_s[-1]:g} s, and may last {MAX_SECONDS:g}; is its time in seconds?"
        )
