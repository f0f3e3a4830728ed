"""Word and character n-grams as 32-bit hashes, so that a batch of texts is a few array steps."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from pipeline.text.pieces import Numbered, PieceNumbers, ascii_table
from pipeline.text.words import Fold, ngram_words, normalise

# A text's number, a position and a count each have 16 bits.
MAX_BATCH, MAX_UNITS = 1 << 16, (1 << 13) - 1

_ENDS = np.array([crc32(b" start"), crc32(b" end")], np.uint32)
_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD1B54A32D192ED03)


class Occurrences(NamedTuple):
    """One entry per n-gram and text that holds it, sorted by hash."""

    hashes: np.ndarray
    texts: np.ndarray
    counts: np.ndarray
    positions: np.ndarray  # of the first occurrence, in units


def word_units(
    texts: list[str], fold: Fold, digits: bool, prefix: int | None, punctuation: bool
) -> Numbered:
    """A number for each word, cut to `prefix` letters, and for each end of a text."""
    words = _word_numbers(fold, digits, prefix, punctuation).of(texts)
    ends = np.column_stack([words.starts, words.starts + words.sizes]).ravel()
    return Numbered(np.insert(words.numbers, ends, np.tile(_ENDS, len(texts))), words.sizes + 2)


def character_units(texts: list[str], fold: Fold, digits: bool) -> Numbered:
    """Code points, with one space between words and at each end."""
    spaced = (f" {' '.join(normalise(text, fold, digits).split())} " for text in texts)
    return Numbered.of([text.encode("utf-32-le", errors="replace") for text in spaced])


@lru_cache(maxsize=16)
def _word_numbers(fold: Fold, digits: bool, prefix: int | None, punctuation: bool) -> PieceNumbers:
    def words(piece: str) -> list[bytes]:
        return ngram_words(normalise(piece, fold, digits), prefix, punctuation)

    table = ascii_table(lambda character: list(map(bytes.decode, words(character))))
    return PieceNumbers(lambda piece: map(crc32, words(piece)), table)


def find_ngrams(units: Numbered, shortest: int, longest: int, gap: int) -> Occurrences:
    """The runs of `shortest` to `longest` units, and the pairs with 1 to `gap` units between."""
    positions = units.positions
    remaining = np.repeat(units.sizes, units.sizes) - positions
    places = (units.rows << 16 | positions).astype(np.uint64)

    # Sorting one key of hash, text and position groups by all three at once.
    keys = np.concatenate(
        [
            (hashes >> 32 << 32 | places[: len(hashes)])[remaining[: len(hashes)] >= span]
            for span, hashes in rolling_hashes(units.numbers, shortest, longest, gap)
        ]
    )
    keys.sort()
    first, counts = runs(keys >> 16)
    keys = keys[first]
    return Occurrences(
        hashes=(keys >> 32).astype(np.uint32),
        texts=(keys >> 16).astype(np.uint16),
        counts=counts.astype(np.uint16),
        positions=keys.astype(np.uint16),
    )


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
