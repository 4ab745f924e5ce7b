"""Tells a control topic's regular publisher from any other."""

from tendon_wbc.signals import PROBE_TICK, ticks

TAKEOVER_TICKS = ticks(1.0)


class PublisherFilter:
    """Accepts the messages of the first publisher that answers a tick, and ignores all others.

    Another publisher, such as a restarted node, takes over once it has been the only one to answer
    for a second. By then the supervisor has long since responded to the loss of the first. This
    guards against accidents, and not against attacks.
    """

    def __init__(self) -> None:
        self._sender: bytes | None = None
        self._tick = self._last_foreign_tick = PROBE_TICK
        self._foreign_ticks = 0

    def accepts(self, sender: bytes, tick: int) -> bool:
        """Return whether a message is the regular publisher's, and newer than any before it."""
        if tick <= self._tick:
            return tick == self._tick == PROBE_TICK  # Probes are repeated.
        if self._sender not in (None, sender):
            if tick != self._last_foreign_tick:
                self._foreign_ticks += 1
            self._last_foreign_tick = tick
            if self._foreign_ticks <= TAKEOVER_TICKS:
                return False
        self._sender, self._tick, self._foreign_ticks = sender, tick, 0
        return True
