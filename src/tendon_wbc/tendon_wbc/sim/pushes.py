"""Random pushes on the robot's root, as in the paper's Table 2."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tendon_wbc.math import rotation
from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.signals import RATE_HZ, Array

INTERVAL_S = (1.0, 3.0)
"""The shortest and the longest time between two pushes."""
SPIN_PER_SPEED = 0.78 / 0.5
"""The largest yaw rate of a push in rad/s for each m/s of its largest speed, as in Table 2."""


def draw_intervals(rng: Generator, count: int) -> NDArray[np.intp]:
    """Draw the number of ticks until the next push, for each of `count` robots."""
    return np.rint(RATE_HZ * rng.uniform(*INTERVAL_S, count)).astype(np.intp)


def draw_velocities(rng: Generator, max_speed: float, count: int) -> tuple[Array, Array]:
    """Draw the linear and the angular velocity, each (count, 3), that pushes add to the root.

    The first is horizontal, and up to `max_speed` m/s on each axis. The second is a yaw rate.
    """
    draws = rng.uniform(-max_speed, max_speed, (count, 3))
    return draws * [1.0, 1.0, 0.0], draws * [0.0, 0.0, SPIN_PER_SPEED]


class Pushes:
    """The pushes on one robot. They depend only on the seed, so paired trials get the same ones."""

    def __init__(self, max_speed: float, seed: int, heading: float) -> None:
        self._max_speed = max_speed
        self._rng = RandomStream.PUSHES.generator(seed)
        self._heading_quat = rotation.about_z(heading)
        self._ticks_to_push = draw_intervals(self._rng, 1)[0]

    def next(self) -> tuple[Array, Array] | None:
        """Pass one tick, and return its push, if any: linear and angular velocity in the world."""
        self._ticks_to_push -= 1
        if self._ticks_to_push > 0 or not self._max_speed:
            return None
        self._ticks_to_push = draw_intervals(self._rng, 1)[0]
        (linear,), (spin,) = draw_velocities(self._rng, self._max_speed, 1)
        return rotation.rotate(self._heading_quat, linear), spin
