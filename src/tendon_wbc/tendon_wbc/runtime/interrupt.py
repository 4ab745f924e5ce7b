"""Turns Ctrl-C into a request, so that a run ends between two ticks and in damping."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SUSPEND_AND_QUIT = (signal.SIGTSTP, signal.SIGQUIT)
"""Ctrl-Z and Ctrl-\\, which must also end a program that commands real motors in damping."""


@contextmanager
def stop_requests(signals: Sequence[int] = STOP_SIGNALS) -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether a stop has been asked for."""
    received: list[int] = []
    nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    heeded = [number for number in signals if not (nohup and number == signal.SIGHUP)]
    before = [signal.signal(s, lambda number, _: received.append(number)) for s in heeded]
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in zip(heeded, before, strict=True):
            signal.signal(number, handler)
