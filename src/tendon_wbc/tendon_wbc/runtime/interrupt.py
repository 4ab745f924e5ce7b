"""Turns Ctrl-C into a request, so that a run ends between two ticks and in damping."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether a stop has been asked for."""
    received: list[int] = []
    nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    heeded = [number for number in STOP_SIGNALS if not (nohup and number == signal.SIGHUP)]
    before = [signal.signal(s, lambda number, _: received.append(number)) for s in heeded]
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in zip(heeded, before, strict=True):
            signal.signal(number, handler)
