"""A pool of worker processes that leaves Ctrl-C to its parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any

from tendon_wbc.errors import TendonError


class _Worker(SpawnProcess):
    def start(self) -> None:
        """It inherits the blocked signal, and so cannot be interrupted while it imports."""
        resource_tracker.ensure_running()  # Whose start would unblock it again.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            super().start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Context(SpawnContext):
    Process = _Worker


@contextmanager
def workers(
    jobs: int, most: int | None = None, begin: Callable[..., None] | None = None, *arguments: Any
) -> Iterator[ProcessPoolExecutor]:
    """By default one for each core. Each first calls `begin` with the arguments."""
    count = max(min(most or os.cpu_count() or 1, jobs), 1)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # For the workers: they fill the cores.
    pool = ProcessPoolExecutor(count, _Context(), partial(_start, begin, *arguments))
    try:
        yield pool
    except BrokenExecutor:
        raise TendonError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(begin: Callable[..., None] | None, *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if begin:
        begin(*arguments)


def _end_with_parent() -> None:
    """A parent that is killed would leave its workers waiting for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
