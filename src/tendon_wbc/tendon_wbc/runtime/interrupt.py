"""Turns Ctrl-C into a request, so that a run ends between two ticks, with its motors damped."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SUSPEND_AND_QUIT = (signal.SIGTSTP, signal.SIGQUIT)
"""Ctrl-Z and Ctrl-\\. A program that commands real motors must damp them and end on these too."""
HARDWARE_STOP_SIGNALS = (*STOP_SIGNALS, *SUSPEND_AND_QUIT)


@contextmanager
def stop_requests(signals: Sequence[int] = STOP_SIGNALS) -> Iterator[Callable[[], bool]]:
    """Catch these signals, and yield a function that tells whether one has come."""
    received: list[int] = []
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    old_handlers = {
        number: signal.signal(number, lambda caught, _: received.append(caught))
        for number in signals
        if not (under_nohup and number == signal.SIGHUP)
    }
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
