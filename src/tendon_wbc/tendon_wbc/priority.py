"""Real-time scheduling for the processes that the motors wait for, where the system grants it."""

import os
import sys

import psutil

# Real-time priorities: above all ordinary work, and below the kernel's interrupt threads.
STATIC_STAGE = 8  # The static calibration's node, whose work the bridge can also do itself.
STAGE = 9
SUPERVISOR = 10
WATCHDOG = 10

BACKGROUND_NICENESS = 5


def raise_priority(priority: int) -> bool:
    """Give all this process's threads a real-time priority, and return whether that worked.

    An ordinary thread could be preempted while it holds the GIL, which would stall the tick.
    """
    if sys.platform != "linux":
        return False
    try:
        for thread in psutil.Process().threads():
            os.sched_setscheduler(thread.id, os.SCHED_RR, os.sched_param(priority))
    except OSError:
        return False
    return True


def lower_priority(process_id: int) -> None:
    """Put a process that has just been started below all ordinary work.

    A child would otherwise inherit its parent's real-time priority, and take time from the ticks.
    """
    if sys.platform == "linux":
        os.sched_setscheduler(process_id, os.SCHED_OTHER, os.sched_param(0))
    os.setpriority(os.PRIO_PROCESS, process_id, max(BACKGROUND_NICENESS, os.nice(0)))
