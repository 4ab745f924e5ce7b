"""Blends from the last command to a new mode or source, so that the motors see no jump."""

from collections.abc import Callable

import numpy as np

from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import Array, PdCommand


class CommandFade:
    """Blends from the last command to a new source, by letting their first difference decay.

    The new source's feedback therefore acts in full from the start. The old source is not needed,
    which matters if it has failed.
    """

    def __init__(self, last: PdCommand, ticks: int) -> None:
        self._last = _stacked(last)
        self._ticks = ticks
        self._elapsed = 0
        self._difference: Array | None = None

    @property
    def ticks_left(self) -> int:
        return self._ticks - self._elapsed

    def apply(self, wanted: PdCommand) -> PdCommand:
        """Return this tick's command, given that of the new source."""
        values = _stacked(wanted)
        if self._difference is None:
            self._difference = self._last - values
        values += (1.0 - ease(self._elapsed / self._ticks)) * self._difference
        self._elapsed += 1
        return _unstacked(values)


class CrossFade:
    """Blends to a mapping that is chosen while another blend is still under way.

    A `CommandFade` begins by repeating the last command, so many switches in quick succession would
    make the motors lag behind the policy. Here the old command is instead continued as the command
    of the `feedback` mapping plus a constant offset, and that is mixed with the new source. However
    fast the switches come, the result is `feedback` plus a weighted mean of the mappings' offsets
    from it.
    """

    def __init__(
        self,
        last: PdCommand,
        last_feedback: PdCommand,
        feedback: Callable[[], PdCommand],
        ticks: int,
    ) -> None:
        """`last_feedback` is of the same tick as `last`, and `feedback` returns this tick's."""
        self._offset = _stacked(last) - _stacked(last_feedback)
        self._feedback = feedback
        self._ticks = ticks
        self._elapsed = 0

    @property
    def ticks_left(self) -> int:
        return self._ticks - self._elapsed

    def apply(self, wanted: PdCommand) -> PdCommand:
        """Return this tick's command, given that of the new source."""
        self._elapsed += 1
        share = self._elapsed / self._ticks
        continued = _stacked(self._feedback()) + self._offset
        return _unstacked((1.0 - share) * continued + share * _stacked(wanted))


def _stacked(servo: PdCommand) -> Array:
    """Return a command's position, kp and kd as one array, (3, motors)."""
    return np.array([servo.position, servo.kp, servo.kd])


def _unstacked(values: Array) -> PdCommand:
    """Return the command of a (3, motors) array, with any negative gain raised to zero."""
    return PdCommand(values[0], np.maximum(values[1], 0.0), np.maximum(values[2], 0.0))
