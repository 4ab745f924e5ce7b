"""Random shoves, as in the paper's Table 2."""

import numpy as np

from tendon_wbc import rotation
from tendon_wbc.signals import Array, ticks

INTERVAL_S = (1.0, 3.0)
SPIN_PER_SPEED = 0.78 / 0.5


class Pushes:
    """They depend on the seed alone, so every arm of a trial meets the same ones."""

    def __init__(self, largest: float, seed: int, heading: float) -> None:
        self._largest = largest
        self._rng = np.random.default_rng([seed, 1])
        self._turn = rotation.about_z(heading)
        self._wait = ticks(self._rng.uniform(*INTERVAL_S))

    def next(self) -> tuple[Array, Array] | None:
        """Called each tick: the linear and angular velocity to add to the root, in the world."""
        self._wait -= 1
        if self._wait > 0 or not self._largest:
            return None
        self._wait = ticks(self._rng.uniform(*INTERVAL_S))
        forward, left, spin = self._rng.uniform(-self._largest, self._largest, 3)
        linear = rotation.rotate(self._turn, np.array([forward, left, 0.0]))
        return linear, np.array([0.0, 0.0, SPIN_PER_SPEED * spin])
