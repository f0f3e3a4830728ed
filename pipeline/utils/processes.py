"""The care of our processes: quick to start and end, and never outliving their parent."""

import atexit
import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, BinaryIO, NoReturn, TypeVar

import psutil

from pipeline.errors import PipelineError

T = TypeVar("T")

CAN_FORK = sys.platform == "linux"  # elsewhere, system libraries may not survive it

_most_cores: int | None = None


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

    cores = cpu_count() if n_jobs == -1 else n_jobs
    return min(cores, _most_cores or cores)


def limit_cores(most: int | None) -> None:
    """While other processes of ours need the rest. A run's own setting is logged as it was."""
    global _most_cores
    _most_cores = most


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def made_ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """The same items and errors, but each is made on another core while the last one is used."""
    if not CAN_FORK:
        yield from items
        return
    with forked(items) as coming:
        yield from coming


@contextmanager
def forked(items: Iterator[T]) -> Iterator[Iterator[T]]:
    """A copy of this process starts on the items at once. It is stopped when the block ends.

    A thread would wait for the interpreter.
    """
    ours, theirs = os.pipe()
    parent = os.getpid()
    if not (child := os.fork()):
        _send_all(items, theirs, ours, parent)
    os.close(theirs)
    try:
        with os.fdopen(ours, "rb") as pipe:
            yield _received(pipe)
    finally:
        os.kill(child, signal.SIGTERM)
        os.waitpid(child, 0)


def _received(pipe: BinaryIO) -> Iterator[Any]:
    try:
        while not isinstance(item := pickle.load(pipe), Exception):
            yield item
    except (EOFError, pickle.UnpicklingError):
        raise PipelineError("The process that read the input died. Memory may be short.") from None
    if not isinstance(item, StopIteration):
        raise item


def _send_all(items: Iterator[object], handle: int, other_end: int, parent: int) -> NoReturn:
    try:
        os.close(other_end)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files go
        exit_with_parent(parent)
        with os.fdopen(handle, "wb") as pipe:
            try:
                while True:
                    pipe.write(pickle.dumps(next(items)))
                    pipe.flush()
            except Exception as error:
                pickle.dump(error, pipe)
    finally:
        os._exit(0)  # the files and exit handlers are the parent's
