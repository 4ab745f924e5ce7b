"""Real-time scheduling for the control nodes, where the system grants it."""

import os
import sys

import psutil

SPARE, STAGE, SUPERVISOR = 8, 9, 10
"""Above all ordinary work, and below the kernel's interrupt threads."""


def raise_priority(priority: int) -> bool:
    """Of this process's present threads, the middleware's too. Later ones are ordinary again."""
    if sys.platform != "linux":
        return False
    policy = os.SCHED_RR | os.SCHED_RESET_ON_FORK
    try:
        for thread in psutil.Process().threads():
            os.sched_setscheduler(thread.id, policy, os.sched_param(priority))
    except OSError:
        return False
    return True
