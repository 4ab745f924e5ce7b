"""Random shoves, as in the paper's Table 2."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tendon_wbc.math import rotation
from tendon_wbc.signals import RATE_HZ, Array

INTERVAL_S = (1.0, 3.0)
SPIN_PER_SPEED = 0.78 / 0.5


def waits(rng: Generator, count: int) -> NDArray[np.intp]:
    """Ticks until the next shove."""
    return np.rint(RATE_HZ * rng.uniform(*INTERVAL_S, count)).astype(np.intp)


def shoves(rng: Generator, largest: float, count: int) -> tuple[Array, Array]:
    """Horizontal velocities, and angular ones about the vertical, to add to the root."""
    draws = rng.uniform(-largest, largest, (count, 3))
    return draws * [1.0, 1.0, 0.0], draws * [0.0, 0.0, SPIN_PER_SPEED]


class Pushes:
    """They depend on the seed alone, so every arm of a trial meets the same ones."""

    def __init__(self, largest: float, seed: int, heading: float) -> None:
        self._largest = largest
        self._rng = np.random.default_rng([seed, 1])
        self._turn = rotation.about_z(heading)
        self._wait = waits(self._rng, 1)[0]

    def next(self) -> tuple[Array, Array] | None:
        """Called each tick: the linear and angular velocity to add to the root, in the world."""
        self._wait -= 1
        if self._wait > 0 or not self._largest:
            return None
        self._wait = waits(self._rng, 1)[0]
        (linear,), (spin,) = shoves(self._rng, self._largest, 1)
        return rotation.rotate(self._turn, linear), spin
