"""Real-time scheduling for the control nodes, where the system grants it."""

import os
import sys

import psutil

SPARE, STAGE, SUPERVISOR = 8, 9, 10
"""Above all ordinary work, and below the kernel's interrupt threads."""


def raise_priority(priority: int) -> bool:
    """Of all this process's threads, the middleware's and later ones too.

    An ordinary thread could be put aside while it holds the GIL, and the tick with it.
    """
    if sys.platform != "linux":
        return False
    try:
        for thread in psutil.Process().threads():
            os.sched_setscheduler(thread.id, os.SCHED_RR, os.sched_param(priority))
    except OSError:
        return False
    return True
