"""Smoothing and fitting of signals that are sampled at 50 Hz. Time is the first axis."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.linalg import splu

from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array

Mask = NDArray[np.bool_]


def true_spans(mask: Mask) -> list[slice]:
    """Return a slice for each unbroken run of frames in which `mask` (frames,) is true."""
    edges = [0, *(np.flatnonzero(np.diff(mask)) + 1), len(mask)]
    return [slice(start, stop) for start, stop in pairwise(edges) if mask[start]]


def time_derivative(values: Array) -> Array:
    """Return the rate of change per second, by central differences."""
    return np.gradient(values, PERIOD_S, axis=0)


def smoothed(values: Array, frames: float) -> Array:
    """Return a Gaussian average whose standard deviation is `frames`. The end values are held."""
    return gaussian_filter1d(values, frames, axis=0, mode="nearest")


def smoothed_keeping_end_speed(values: Array, frames: float) -> Array:
    """Return a Gaussian average as `smoothed` does, but keep the speed at both ends.

    The signal is continued by point reflection, since a clip may be cut in mid-stride.
    """
    margin = int(4.0 * frames) + 1
    widths = [(margin, margin) if axis == 0 else (0, 0) for axis in range(values.ndim)]
    padded = np.pad(values, widths, mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]


@lru_cache(maxsize=4)
def derivative_matrix(frames: int, order: int) -> sparse.csr_array:
    """Return the matrix (frames − order, frames) that differentiates `order` times, in seconds."""
    matrix = sparse.eye_array(frames, format="csr")
    for _ in range(order):
        matrix = RATE_HZ * (matrix[1:] - matrix[:-1])
    return matrix


class FadeToZero:
    """Carries values from the frames in which they are `known` smoothly to zero elsewhere.

    The fade has the time constant `seconds`, and matches the slope at each end of a gap.
    """

    def __init__(self, known: Mask, seconds: float) -> None:
        self._known = known
        bending = seconds**2 * derivative_matrix(len(known), 2)
        self._rows = (sparse.eye_array(len(known)) + bending.T @ bending).tocsr()[~known]
        self._factors = None if known.all() else splu(self._rows[:, ~known].tocsc())

    def __call__(self, values: Array) -> Array:
        """Return `values` (frames, n) with the unknown frames replaced."""
        result = np.where(self._known[:, None], values, 0.0)
        if self._factors:
            result[~self._known] = self._factors.solve(-(self._rows @ result))
        return result


def with_backlash(values: Array, backlash: float) -> Array:
    """Return a path (frames, n) that moves only when `values` pull it by more than `backlash`.

    It rests at the median for as long as it can, and is dragged from there in both directions.
    """
    median = np.median(values, axis=0)
    distance = np.linalg.norm(values - median, axis=1)
    path = np.tile(median, (len(values), 1))
    if distance.max() <= backlash:
        return path
    middle = int(distance.argmin())
    for frames in (range(middle, len(values)), range(middle, -1, -1)):
        position = median
        for frame in frames:
            pull = values[frame] - position
            length = max(float(np.linalg.norm(pull)), backlash)
            position = position + pull * (1.0 - backlash / length)
            path[frame] = position
    return smoothed_keeping_end_speed(path, 2.0)


def constrained_fit(
    reference: Array,
    cutoff_hz: float,
    operator: sparse.csr_array,
    project: Callable[[Array], Array],
    iterations: int,
    end_weight: float = 0.0,
) -> Array:
    """Return the smooth path nearest to `reference` whose image under `operator` is allowed.

    This minimises |x − reference|² + |x‴ / ω³|², where ω is the cutoff, by the alternating
    direction method of multipliers. `project` returns the allowed point nearest to its argument.
    The operator's scale sets the method's step, and should give it a gain of a few.
    `end_weight`, in s², is the cost of changing the velocity at the path's start and end.
    """
    jerk = derivative_matrix(len(reference), 3) / (2.0 * np.pi * cutoff_hz) ** 3
    end_velocity = derivative_matrix(len(reference), 1)[[0, -1]]
    nearness = sparse.eye_array(len(reference)) + end_weight * end_velocity.T @ end_velocity
    cost = nearness + jerk.T @ jerk
    pull = nearness @ reference
    transposed = operator.T.tocsr()
    solve = splu((cost + transposed @ operator).tocsc()).solve
    path = splu(cost.tocsc()).solve(pull)
    multiplier = np.zeros_like(operator @ path)
    for _ in range(iterations):
        unconstrained = operator @ path + multiplier
        allowed = project(unconstrained)
        multiplier = unconstrained - allowed
        path = solve(pull + transposed @ (allowed - multiplier))
    return path
