"""A table of values by tick, which grows as a run goes on."""

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.signals import Array

MIN_CAPACITY = 256
MAX_GAP_TICKS = 5
"""A value counts as missing once the newest is older than this, so one lost message is no gap."""


class TickSeries:
    """Rows (width,) in the order of their ticks, of which any may be missing."""

    def __init__(self, width: int) -> None:
        self._ticks = np.empty(MIN_CAPACITY, dtype=np.int64)
        self._rows = np.empty((MIN_CAPACITY, width))
        self._begin = self._end = 0

    def __len__(self) -> int:
        return self._end - self._begin

    @property
    def ticks(self) -> NDArray[np.int64]:
        return self._ticks[self._begin : self._end]

    @property
    def rows(self) -> Array:
        return self._rows[self._begin : self._end]

    def append(self, tick: int, row: Array) -> bool:
        """Add a row unless the series has reached its tick already, and return whether it did.

        Raises `ValueError` if the row has another width.
        """
        if row.shape != self._rows.shape[1:]:
            raise ValueError("its arrays do not have the lengths that run_info states")
        if self._end > self._begin and tick <= self._ticks[self._end - 1]:
            return False
        if self._end == len(self._ticks):
            self._make_room()
        self._ticks[self._end], self._rows[self._end] = tick, row
        self._end += 1
        return True

    def at(self, ticks: int | NDArray[np.int64]) -> Array:
        """Return the newest row at or before each tick, or else the first. There must be one."""
        return self.rows[np.maximum(self.ticks.searchsorted(ticks, "right") - 1, 0)]

    def between(self, first: int, last: int) -> tuple[NDArray[np.int64], Array]:
        """Return the ticks (n,) from `first` to `last`, both included, and their rows."""
        begin, end = self.ticks.searchsorted([first, last + 1])
        return self.ticks[begin:end], self.rows[begin:end]

    def forget_before(self, tick: int) -> None:
        """Drop the rows before this tick, but always keep the newest."""
        self._begin += min(int(self.ticks.searchsorted(tick)), max(len(self) - 1, 0))

    def _make_room(self) -> None:
        count = len(self)
        capacity = max(2 * count, MIN_CAPACITY)
        ticks, rows = np.empty(capacity, dtype=np.int64), np.empty((capacity, self._rows.shape[1]))
        ticks[:count], rows[:count] = self.ticks, self.rows
        self._ticks, self._rows, self._begin, self._end = ticks, rows, 0, count
