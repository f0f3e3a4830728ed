"""Showing that long work is moving: a bar on a terminal, and now and then a line in a log."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

from pipeline.utils.terminal import say

Item = TypeVar("Item")

FIRST_LINE_SECONDS = 3.0
LONGEST_SILENCE = 60.0

_hidden: bool | None = None  # None hides the bars unless there is a terminal


def hide_bars() -> None:
    """Those of several processes would overwrite one another."""
    global _hidden
    _hidden = True


def counted(items: Iterable[Item], description: str) -> Iterable[Item]:
    return tqdm(items, description, leave=False, disable=_hidden)


def progress_bar(description: str, total: int | None, unit: str) -> tqdm:
    return tqdm(desc=description, total=total, unit=unit, leave=False, disable=_hidden)


@contextmanager
def watched(description: str) -> Iterator[Callable[[int, int, str], None]]:
    """A running clock, and a function to say how far the work is. Using it is optional."""
    started, ended, status = time.monotonic(), threading.Event(), description
    bar = tqdm(desc=description, bar_format="{desc} [{elapsed}]", leave=False, disable=_hidden)

    def report(done: int, total: int, unit: str) -> None:
        nonlocal status
        status = f"{description}: {done:,} of {total:,} {unit}"
        bar.desc, bar.n, bar.total = status, done, total
        bar.bar_format = "{desc} |{bar:20}| [{elapsed}]"

    def tick() -> None:
        due = FIRST_LINE_SECONDS
        while not ended.wait(0.25):
            bar.refresh()
            if bar.disable and (elapsed := time.monotonic() - started) >= due:
                say(f"{status} [{tqdm.format_interval(elapsed)}]")
                due = elapsed + min(3 * elapsed, LONGEST_SILENCE)

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        yield report
    finally:
        ended.set()
        clock.join()
        bar.close()
