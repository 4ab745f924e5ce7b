"""Turns Ctrl-C into a request, so that a run ends between two ticks and in damping."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether a stop has been asked for."""
    received: list[int] = []
    before = [signal.signal(s, lambda number, _: received.append(number)) for s in STOP_SIGNALS]
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in zip(STOP_SIGNALS, before, strict=True):
            signal.signal(number, handler)
