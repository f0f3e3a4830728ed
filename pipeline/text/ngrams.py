"""Word and character n-grams as 32-bit hashes, so that a batch of texts is a few array steps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.text.pieces import Numbered

MAX_UNITS = (1 << 13) - 1  # that are read of one text

_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD1B54A32D192ED03)


class Ngrams(NamedTuple):
    """Those of some texts. One that would run past the end of its text is to be ignored."""

    hashes: np.ndarray  # (kinds, units): of the n-gram that starts at each unit
    spans: np.ndarray  # how many units each kind takes
    sizes: np.ndarray  # how many units each text has

    def once_per_text(self) -> np.ndarray:
        """Each hash, as often as there are texts that hold it."""
        rows = np.repeat(np.arange(len(self.sizes), dtype=np.uint64), self.sizes)
        remaining = np.repeat(np.cumsum(self.sizes), self.sizes) - np.arange(len(rows))
        keys = np.sort((rows << 32 | self.hashes)[remaining >= self.spans[:, None]])
        return keys[runs(keys)[0]].astype(np.uint32)


def find_ngrams(units: Numbered, shortest: int, longest: int, gap: int) -> Ngrams:
    """The runs of `shortest` to `longest` units, and the pairs with 1 to `gap` units between."""
    hashes, spans = np.zeros((longest - shortest + 1 + gap, len(units.numbers)), np.uint32), []
    for kind, (span, whole) in enumerate(rolling_hashes(units.numbers, shortest, longest, gap)):
        hashes[kind, : len(whole)] = whole >> 32
        spans.append(span)
    return Ngrams(hashes, np.array(spans), units.sizes)


def runs(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal values starts, and how long it is."""
    is_first = np.ones(len(ordered), dtype=bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    first = np.flatnonzero(is_first)
    return first, np.diff(first, append=len(ordered))


def rolling_hashes(
    units: np.ndarray, shortest: int, longest: int, gap: int
) -> Iterator[tuple[int, np.ndarray]]:
    """For each kind of n-gram, how many units it spans and its hash at every start."""
    units = units.astype(np.uint64) + np.uint64(1)
    hashes = np.zeros_like(units)
    for span in range(1, longest + 1):
        last = units[span - 1 :]
        hashes = (hashes[: len(last)] + last) * _ODD[0]
        hashes ^= hashes >> 29
        if span >= shortest:
            yield span, hashes
    for span in range(3, gap + 3):
        last = units[span - 1 :]
        yield span, (units[: len(last)] * _ODD[1] + last) * _ODD[0]
