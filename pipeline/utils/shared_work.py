"""Work that several jobs on the same documents would each do, done once.

Nothing is remembered unless a sweep asks for it. A fit's time still counts the work that it was
spared, so that models' times compare as if each ran alone.
"""

import time
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_done: dict[str, tuple[Any, float]] | None = None
_seconds_spared = 0.0


def start_sharing() -> None:
    """Forgets what was shared before."""
    global _done
    _done = {}


def shared(work: Callable[[], T], *inputs: object) -> T:
    """`inputs` are all that the result depends on. Nobody may change the result."""
    global _seconds_spared
    if _done is None:
        return work()
    from joblib import hash as hash_of

    if (key := hash_of((work.__qualname__, inputs))) in _done:
        _seconds_spared += _done[key][1]
    else:
        started = time.monotonic()
        _done[key] = work(), time.monotonic() - started
    return _done[key][0]


def clock() -> float:
    """Seconds from some moment, with those that sharing has spared."""
    return time.monotonic() + _seconds_spared
