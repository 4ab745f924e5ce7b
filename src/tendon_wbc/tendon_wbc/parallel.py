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


class _WorkerProcess(SpawnProcess):
    def start(self) -> None:
        """Start the process with SIGINT blocked, so that Ctrl-C cannot interrupt its imports."""
        resource_tracker.ensure_running()  # If it started later, it would unblock SIGINT.
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            super().start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


class _WorkerContext(SpawnContext):
    Process = _WorkerProcess


@contextmanager
def worker_pool(
    jobs: int,
    max_workers: int | None = None,
    initialiser: Callable[..., None] | None = None,
    *arguments: Any,
) -> Iterator[ProcessPoolExecutor]:
    """Yield a pool for this many jobs, with at most `max_workers` processes or one per core.

    Each worker first calls `initialiser(*arguments)`.
    """
    count = max(min(max_workers or os.cpu_count() or 1, jobs), 1)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The workers already fill the cores.
    pool = ProcessPoolExecutor(
        count, _WorkerContext(), partial(_initialise_worker, initialiser, *arguments)
    )
    try:
        yield pool
    except BrokenExecutor:
        raise TendonError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _initialise_worker(initialiser: Callable[..., None] | None, *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if initialiser:
        initialiser(*arguments)


def _end_with_parent() -> None:
    """Exit when the parent does. A killed parent would leave its workers waiting for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
