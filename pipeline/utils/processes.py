"""The care of our processes: quick to start and end, and never outliving their parent."""

import atexit
import ctypes
import gc
import os
import threading
import time
from contextlib import suppress
from functools import cache

import psutil


@cache
def exit_with_parent(parent: int) -> None:
    """Call in a worker. A parent ended by `kill -9` has no chance to stop it."""

    def watch() -> None:
        while is_alive(parent):
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def collect_garbage_rarely() -> None:
    """Imports make a million lasting objects, and by default Python walks them again and again."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def release_memory() -> None:
    """Large objects may lie in cycles, and glibc keeps what was freed unless it is asked."""
    gc.collect()
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)


def count_cores(n_jobs: int) -> int:
    """-1 means all that this process may use, which in a container or a cluster's job is few."""
    from joblib import cpu_count

    return cpu_count() if n_jobs == -1 else n_jobs


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
