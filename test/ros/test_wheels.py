"""`make` mends a wait in the wheels' Fast DDS, with which a node might never exit."""

import ctypes
import errno
import threading
from importlib.metadata import distributions

import psutil
import pytest


@pytest.mark.skipif(not list(distributions(name="ros-fastrtps")), reason="needs the ROS wheels")
def test_a_wait_whose_deadline_has_overflowed_releases_its_mutex(graph):
    (path,) = (m.path for m in psutil.Process().memory_maps() if "/libfastrtps.so" in m.path)
    timed_wait, libc = ctypes.CDLL(path).fast_dds_timed_wait, ctypes.CDLL(None)
    condition, mutex = (ctypes.create_string_buffer(64) for _ in range(2))
    timespec = ctypes.c_long * 2

    def signal_under_the_mutex():
        libc.pthread_mutex_lock(mutex)
        libc.pthread_cond_signal(condition)
        libc.pthread_mutex_unlock(mutex)

    libc.pthread_mutex_lock(mutex)
    assert timed_wait(condition, mutex, timespec(1, 0)) == errno.ETIMEDOUT
    callback = threading.Thread(target=signal_under_the_mutex)
    callback.start()
    status = timed_wait(condition, mutex, timespec(-1, -1))
    libc.pthread_mutex_unlock(mutex)
    callback.join()
    assert status == 0
