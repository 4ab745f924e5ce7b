"""Brings a log that was sampled faster than a mapper runs down to 50 Hz."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from tendon_wbc.signals import PERIOD_S, Array

CUTOFF_HZ = 20.0
FILTER_ORDER = 4
MIN_TICKS = 10
"""A shorter run of samples is dropped, since the filter's edges would be all that there is."""
MIN_CONCENTRATION = 0.8
"""Commands come from a 50 Hz loop if their changes are this concentrated at one point of a tick."""


class SampledRows(NamedTuple):
    """Signals as (rows, joints), with each row's time in s and its trajectory's label."""

    time: Array
    signals: dict[str, Array]
    labels: NDArray[np.str_]
    follows: NDArray[np.bool_]
    """Whether each row directly follows the previous one, with no sample lost in between."""


def resampled(rows: SampledRows, period_s: float) -> SampledRows | None:
    """Return the rows at 50 Hz, or None if no run of them is long enough.

    Samples that were lost within one tick are interpolated. A longer gap stays a gap.
    """
    intervals = np.diff(rows.time)
    unbroken = rows.follows[1:] | ((intervals >= 0.0) & (intervals <= PERIOD_S))
    runs = np.split(np.arange(len(rows.time)), np.flatnonzero(~unbroken) + 1)
    parts = [
        _resampled_run(rows, run, period_s)
        for run in runs
        if np.ptp(rows.time[run]) >= MIN_TICKS * PERIOD_S
    ]
    if not parts:
        return None
    return SampledRows(
        np.concatenate([part.time for part in parts]),
        {name: np.vstack([part.signals[name] for part in parts]) for name in rows.signals},
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.follows for part in parts]),
    )


def _resampled_run(rows: SampledRows, run: NDArray[np.intp], period_s: float) -> SampledRows:
    """Return one unbroken run at 50 Hz.

    A tick's command is the mean of those that were held during it. The measured signals are
    low-passed forwards and backwards, which delays none of them.
    """
    time, command = rows.time[run], rows.signals["command"][run]
    # Timestamps that come in bursts have a median interval far below their mean.
    period_s = max(period_s, float(np.diff(time).mean()) / 2)
    phase_s = _command_phase_s(time, command)
    first, last = np.round((np.array([time[0], time[-1] + period_s]) - phase_s) / PERIOD_S, 2)
    edges = phase_s + PERIOD_S * np.arange(np.ceil(first), np.floor(last) + 1)
    ticks = edges[:-1]

    ends = np.append(time, time[-1] + period_s)
    integral = np.cumsum(np.vstack([0.0 * command[:1], np.diff(ends)[:, None] * command]), axis=0)
    signals = {"command": np.diff(_interpolated(edges, ends, integral), axis=0) / PERIOD_S}
    regular = time[0] + period_s * np.arange(round((time[-1] - time[0]) / period_s) + 1)
    low_pass = signal.butter(FILTER_ORDER, CUTOFF_HZ, fs=1.0 / period_s, output="sos")
    for name in rows.signals.keys() - {"command"}:
        values = _interpolated(regular, time, rows.signals[name][run])
        filtered = signal.sosfiltfilt(low_pass, values, axis=0, padlen=len(values) - 1)
        signals[name] = _interpolated(ticks, regular, filtered)
    nearest = np.searchsorted(time, ticks - period_s / 2)
    return SampledRows(ticks, signals, rows.labels[run[nearest]], np.arange(len(ticks)) > 0)


def _command_phase_s(time: Array, command: Array) -> float:
    """Return when in each tick a 50 Hz loop sent its commands, or 0 if they change at any time."""
    change = np.abs(np.diff(command, axis=0)).sum(axis=1)
    resultant = change @ np.exp(2j * np.pi * time[1:] / PERIOD_S)
    if abs(resultant) <= MIN_CONCENTRATION * change.sum():
        return 0.0
    return float(np.angle(resultant) * PERIOD_S / (2.0 * np.pi))


def _interpolated(at: Array, time: Array, values: Array) -> Array:
    return np.column_stack([np.interp(at, time, column) for column in values.T])
