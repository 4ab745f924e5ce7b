"""The last few ticks of a vector."""

import numpy as np

from tendon_wbc.signals import Array


class History:
    """Rows oldest first.

    One rule covers every irregularity: a tick that was not seen takes the value of the next one
    that was. So a new history starts as copies of its first value, and a gap is filled with the
    value that ends it. A tick that does not advance starts a new history.
    """

    def __init__(self, length: int, width: int) -> None:
        # A ring that is stored twice over, so that its rows lie in order wherever it begins.
        self._ring, self._length, self._oldest = np.zeros((2 * length, width)), length, 0
        self._tick: int | None = None

    def continues(self, tick: int) -> bool:
        return self._tick is not None and 0 <= self._tick < tick

    def clear(self) -> None:
        self._tick = None

    def push(self, tick: int, value: Array) -> Array:
        """The rows, valid until the next push."""
        ring, length, at = self._ring, self._length, self._oldest
        new = length
        if self._tick is not None and self.continues(tick):
            new = min(tick - self._tick, new)
        for _ in range(new):
            ring[at] = ring[at + length] = value
            at = (at + 1) % length
        self._tick, self._oldest = tick, at
        return ring[at : at + length]
