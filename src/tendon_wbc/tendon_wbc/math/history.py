"""The history of a vector: its last few ticks, oldest first, one after another in a flat array."""

from typing import Any

import numpy as np

from tendon_wbc.math.arrays import namespace
from tendon_wbc.signals import Array

_NO_TICK = -1


def advance(history: Any | None, newest: Any, length: int, ticks: int = 1) -> Any:
    """Return a history (..., length × width) moved on by some ticks to `newest` (..., width).

    One rule covers every irregularity: a tick that was not seen takes the value of the next one
    that was. So with no `history` the result is copies of `newest`, and a gap is filled with the
    value that ends it. The arrays may be numpy's or torch's.
    """
    if history is None or ticks >= length:
        pieces = [newest] * length
    else:
        pieces = [history[..., ticks * newest.shape[-1] :]] + [newest] * ticks
    return namespace(newest).concatenate(pieces, -1)


class History:
    """One robot's history of a vector. A tick that is not later than the last starts it anew."""

    def __init__(self, length: int, width: int) -> None:
        self._length = length
        self._values: Array = np.zeros(length * width)
        self._tick = _NO_TICK

    def continues(self, tick: int) -> bool:
        """Return whether a value at this tick would extend the history, and not restart it."""
        return 0 <= self._tick < tick

    def clear(self) -> None:
        self._tick = _NO_TICK

    def push(self, tick: int, value: Array) -> Array:
        """Add a tick's value (width,), and return the history (length × width,). Do not edit it."""
        earlier = self._values if self.continues(tick) else None
        self._values = advance(earlier, value, self._length, tick - self._tick)
        self._tick = tick
        return self._values
