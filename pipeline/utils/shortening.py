"""Cutting long names short without making two of them the same."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from pipeline.utils.terminal import printable


def kept_apart(names: Sequence[str], length: int) -> list[str]:
    """Names that start alike keep the part where they differ; failing that, they are numbered."""
    names = [printable(" ".join(name.split())) for name in names]
    ordered = sorted(set(names))
    shared = dict.fromkeys(ordered, 0)
    for one, two in pairwise(ordered):
        alike = sum(takewhile(bool, map(str.__eq__, one, two)))
        for name in (one, two):
            shared[name] = max(shared[name], alike)
    short = [_cut(name, shared[name], length) for name in names]
    total = Counter(short)
    return [f"{name} ({place})" if total[name] > 1 else name for place, name in enumerate(short, 1)]


def _cut(name: str, shared: int, length: int) -> str:
    if len(name) <= length:
        return name
    if shared < length - 5:
        return f"{name[: length - 1]}…"
    head = length // 3
    room = length - head - 1
    start = max(head, min(shared - room // 3, len(name) - room))
    tail = name[start:] if len(name) - start <= room else f"{name[start : start + room - 1]}…"
    return f"{name[:head]}…{tail}"
