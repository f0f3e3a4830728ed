"""Recognising near-copies of some texts without keeping the texts.

The measure is that of `near_copies`, estimated by min-hashing: a text's terms run `DRAWS` races,
each won in proportion to rarity, and one byte of each winner's hash is kept. Two texts have the
same winner as often as their shared terms weigh in their union.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np

from pipeline.splitting.near_copies import ALIKE, mixed, sketches

DRAWS, BAND = 96, 3  # texts are compared if they agree on one band of so many draws
MOST_COMPARED = 4  # for each band, so that a flood of one template takes no quadratic time
FEWEST_COUNTED = 3  # texts; a term in fewer is not listed, and counts as being in two


class TermCounts(NamedTuple):
    terms: np.ndarray  # the sorted hashes of the common terms
    frequencies: np.ndarray  # how many texts hold each of them
    texts: int


@dataclass(frozen=True, eq=False)
class Fingerprints:
    counts: tuple[np.ndarray, np.ndarray, int]  # the fields of `TermCounts`
    signatures: np.ndarray  # a byte for each text that has words, and each draw

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Fingerprints":
        sizes, hashes = _terms(list(dict.fromkeys(texts)))
        terms, frequencies = np.unique(hashes, return_counts=True)
        common = frequencies >= FEWEST_COUNTED
        counts = TermCounts(terms[common], frequencies[common].astype(np.int32), len(sizes))
        return cls(counts, _sign(sizes, hashes, counts))

    def recognise(self, texts: Sequence[str]) -> np.ndarray:
        """Which of the texts are near-copies of one that was fingerprinted."""
        sizes, hashes = _terms(texts)
        signatures, known = _sign(sizes, hashes, TermCounts(*self.counts)), self.signatures
        agreement = np.zeros(len(signatures))
        for start in range(0, DRAWS if len(known) else 0, BAND):
            ours, theirs = (_band(each, start) for each in (known, signatures))
            order = np.argsort(ours, kind="stable")
            first = np.searchsorted(ours[order], theirs)
            for later in range(MOST_COMPARED):
                others = known[order[np.minimum(first + later, len(known) - 1)]]
                agreement = np.maximum(agreement, (signatures == others).mean(axis=1))
        recognised = np.zeros(len(texts), dtype=bool)
        recognised[sizes > 0] = 2 * agreement / (1 + agreement) >= ALIKE  # Jaccard's to Dice's
        return recognised


def _sign(sizes: np.ndarray, hashes: np.ndarray, known: TermCounts) -> np.ndarray:
    terms, columns = np.unique(hashes, return_inverse=True)
    frequencies = np.full(len(terms), FEWEST_COUNTED - 1)
    _, here, listed = np.intersect1d(terms, known.terms, assume_unique=True, return_indices=True)
    frequencies[here] = known.frequencies[listed]
    rarity = np.log((known.texts + 2) / frequencies).astype(np.float32)

    starts = (np.cumsum(sizes) - sizes)[sizes > 0]
    signatures = np.empty((len(starts), DRAWS), np.uint8)
    for draw in range(DRAWS if len(starts) else 0):
        bits = mixed(terms.astype(np.uint64) << 32 | np.uint64(draw))
        uniform = ((bits >> 41).astype(np.float32) + 0.5) / 2**23
        # Positive floats sort as their bits do, so the last byte can carry the term's own.
        times = (-np.log(uniform) / rarity).view(np.uint32) >> 8 << 8
        times |= (bits >> 24).astype(np.uint8)
        signatures[:, draw] = np.minimum.reduceat(times[columns], starts) & 0xFF
    return signatures


def _terms(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """How many terms each text has, and their hashes, which are the same in every process."""
    sizes, hashes = sketches(texts, crc32)
    return sizes, (hashes >> 16).astype(np.uint32)


def _band(signatures: np.ndarray, start: int) -> np.ndarray:
    return signatures[:, start : start + BAND] @ 256 ** np.arange(BAND)
