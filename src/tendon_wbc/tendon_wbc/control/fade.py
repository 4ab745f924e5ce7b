"""Makes a change of mode or source a blend from what was last sent."""

import numpy as np

from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import Array, Servo


class Fade:
    """The first output is the last command. Its difference from the new source then dies away.

    The new source's own feedback acts in full from the start, and the old one may be dead.
    """

    def __init__(self, last: Servo, length: int) -> None:
        self._last = np.array([last.position, last.kp, last.kd])
        self._length = length
        self._elapsed = 0
        self._difference: Array | None = None

    def apply(self, wanted: Servo) -> Servo:
        if self._elapsed >= self._length:
            return wanted
        values = np.array([wanted.position, wanted.kp, wanted.kd])
        if self._difference is None:
            self._difference = self._last - values
        values += (1.0 - ease(self._elapsed / self._length)) * self._difference
        self._elapsed += 1
        return Servo(values[0], np.maximum(values[1], 0.0), np.maximum(values[2], 0.0))
