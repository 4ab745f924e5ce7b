"""Tells a control topic's own publisher from any other."""

from tendon_wbc.signals import PROBE_TICK, ticks

GONE_TICKS = ticks(1.0)
SENDER_BYTES = 8
"""A message that has a `sender` ends with it."""


class OwnPublisher:
    """The own publisher is the first to answer a tick. This guards against accident, not attack.

    Another, such as a node that was started again, may take its place once it has been silent for
    a second. By then the supervisor has long answered its loss.
    """

    def __init__(self) -> None:
        self._sender: bytes | None = None
        self._tick = PROBE_TICK

    def is_news(self, sender: bytes, tick: int) -> bool:
        """Whether a message is the own publisher's, and of a later tick than any before it."""
        if tick <= self._tick:
            return tick == self._tick == PROBE_TICK
        if self._sender not in (None, sender) and tick <= self._tick + GONE_TICKS:
            return False
        self._sender, self._tick = sender, tick
        return True
