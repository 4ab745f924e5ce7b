"""Tells a control topic's own publisher from any other."""

from tendon_wbc.signals import PROBE_TICK, ticks

GONE_TICKS = ticks(1.0)
SENDER_BYTES = 8
"""A message that has a `sender` ends with it."""


class PublisherFilter:
    """The own publisher is the first to answer a tick. This guards against accident, not attack.

    Another, such as a node that was started again, takes its place after answering a second's
    ticks alone. By then the supervisor has long answered the loss.
    """

    def __init__(self) -> None:
        self._sender: bytes | None = None
        self._tick = self._foreign_tick = PROBE_TICK
        self._foreign = 0

    def is_news(self, sender: bytes, tick: int) -> bool:
        """Whether a message is the own publisher's, and of a later tick than any before it."""
        if tick <= self._tick:
            return tick == self._tick == PROBE_TICK
        if self._sender not in (None, sender):
            self._foreign += tick != self._foreign_tick
            self._foreign_tick = tick
            if self._foreign <= GONE_TICKS:
                return False
        self._sender, self._tick, self._foreign = sender, tick, 0
        return True
