"""The cubic curves that transitions are made of. Times are in seconds."""

import numpy as np

from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import Array

COAST_PEAK = 4.0 / 27.0
"""The largest value of `coast`, as a fraction of its duration."""


def fade(time: Array, duration: float | Array) -> Array:
    """Return a curve that falls from 1 at time 0 to 0 at `duration`, level at both ends."""
    return 1.0 - ease(time / duration)


def coast(time: Array, duration: float | Array) -> Array:
    """Return a curve that leaves 0 with a slope of 1, and is at rest at 0 again at `duration`."""
    return time * np.maximum(1.0 - time / duration, 0.0) ** 2


def bump(progress: Array) -> Array:
    """Return a curve that is 0 and level at a progress of 0 and of 1, and 1 halfway."""
    return (4.0 * progress * (1.0 - progress)) ** 2


class Spline:
    """A uniform cubic B-spline over the given times, as matrices that multiply its coefficients.

    `position`, `velocity` and `acceleration` have the shape (times, coefficients).
    """

    def __init__(self, time: Array, knot_spacing: float) -> None:
        spans = max(round(time[-1] / knot_spacing), 1)
        spacing = time[-1] / spans
        offset = time[:, None] / spacing - np.arange(-1, spans + 2)
        # Each basis function is the difference of two cubics: `outer` spans four intervals, and
        # `inner` the middle two.
        outer = np.maximum(2.0 - abs(offset), 0.0)
        inner = np.maximum(1.0 - abs(offset), 0.0)
        outer_squared, inner_squared = outer * outer, inner * inner
        self.position = (outer * outer_squared - 4.0 * inner * inner_squared) / 6.0
        self.velocity = np.sign(offset) * (4.0 * inner_squared - outer_squared) / (2.0 * spacing)
        self.acceleration = (outer - 4.0 * inner) / spacing**2
        self.size = spans + 3
