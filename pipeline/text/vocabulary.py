"""A model's terms: the common ones as they are written, and the rare ones as short hashes.

A word's hash has 31 bits, so that a great many card numbers or passwords share each one. A
phrase's hash is made from those of its words, and so tells nothing more about any of them.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self
from zlib import crc32

import numpy as np
from scipy import sparse

from pipeline.text.counts import Counts

FEWEST_FOR_READABLE = 3  # unrelated documents
WORD = 1 << 31  # set in a word's hash, which puts it above every phrase's hash and every column
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The columns are `terms` and then `hashes`, so a hash's place says nothing of its spelling."""

    terms: list[str]  # sorted
    hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint32))  # sorted

    def __len__(self) -> int:
        return len(self.terms) + len(self.hashes)

    def hashing(self, is_rare: np.ndarray) -> tuple[Self, np.ndarray]:
        """With these terms as hashes, and each new column's old one. Equal hashes share one."""
        common, rare = np.flatnonzero(~is_rare), np.flatnonzero(is_rare)
        hashes, first = np.unique(term_hashes(self._at(rare)), return_index=True)
        return type(self)(self._at(common), hashes), np.concatenate([common, rare[first]])

    def columns(self, terms: Sequence[str]) -> np.ndarray:
        """-1 for a term that it lacks."""
        columns = np.fromiter(map(self._readable_column, terms), np.int32, len(terms))
        others = np.flatnonzero(columns < 0)
        if len(self.hashes) and len(others):
            hashes = term_hashes([terms[at] for at in others.tolist()])
            columns[others] = self.hashed_columns(hashes)
        return columns

    def hashed_columns(self, hashes: np.ndarray) -> np.ndarray:
        places = places_in(self.hashes, hashes)
        return np.where(places >= 0, len(self.terms) + places, -1)

    def select(self, counts: Counts) -> sparse.csr_array:
        """The counts of its own terms, as float32 of shape (documents, columns)."""
        used = np.flatnonzero(np.bincount(counts.matrix.indices))
        columns = self.columns([counts.terms[at] for at in used.tolist()])
        known = counts.matrix[:, used[columns >= 0]]
        matrix = sparse.csr_array(
            (known.data, columns[columns >= 0][known.indices], known.indptr.astype(np.int32)),
            shape=(known.shape[0], len(self)),
            dtype=np.float32,
        )
        matrix.sum_duplicates()
        return matrix

    def names(self) -> list[str]:
        """One for each column."""
        return self.terms + [f"(rare term {number + 1})" for number in range(len(self.hashes))]

    def _at(self, columns: np.ndarray) -> list[str]:
        return [self.terms[column] for column in columns.tolist()]

    def _readable_column(self, term: str) -> int:
        column = bisect_left(self.terms, term)
        return column if column < len(self.terms) and self.terms[column] == term else -1


class WordNumbers:
    """A word's column in a vocabulary or, if it has none, its hash."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        terms, hashes = vocabulary.terms, vocabulary.hashes
        self.readable = {term: column for column, term in enumerate(terms) if " " not in term}
        first = int(np.searchsorted(hashes, WORD))
        columns = range(len(terms) + first, len(vocabulary))
        self.hashed = dict(zip(hashes[first:].tolist(), columns, strict=True))

    def __call__(self, word: str) -> int:
        if word in self.readable:
            return self.readable[word]
        hashed = crc32(word.encode()) | WORD
        return self.hashed.get(hashed, hashed)


def unrelated_documents(matrix: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    """For each column of counts, how many of the rows' groups hold it."""
    rows = np.arange(len(groups), dtype=np.int32)
    numbers = np.unique(groups, return_inverse=True)[1].astype(np.int32)
    members = sparse.csr_array((np.ones(len(rows), np.float32), (numbers, rows)))
    return np.bincount((members @ matrix).indices, minlength=matrix.shape[1])


def term_hashes(terms: Sequence[str]) -> np.ndarray:
    keys, lengths = term_keys(terms)
    return np.where(lengths == 1, keys, phrase_hashes(keys)).astype(np.uint32)


def term_keys(terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each word's hash or each phrase's key, and how many words each term has."""
    lengths = np.fromiter((term.count(" ") + 1 for term in terms), np.int64, len(terms))
    words = (word for term in terms for word in term.encode().split(b" "))
    hashes = np.fromiter(map(crc32, words), np.uint64) | np.uint64(WORD)
    starts = np.cumsum(lengths) - lengths
    keys = hashes[starts]
    for length in range(2, lengths.max(initial=0) + 1):
        first = starts[lengths == length]
        keys[lengths == length] = phrase_keys([hashes[first + at] for at in range(length)])
    return keys, lengths


def phrase_keys(words: list[np.ndarray]) -> np.ndarray:
    """64 bits for each phrase, from the hashes of the first words, of the second, and so on."""
    keys = np.zeros(len(words[0]), np.uint64)
    for hashes in words:
        keys = (keys + hashes) * _ODD
    return keys


def phrase_hashes(keys: np.ndarray) -> np.ndarray:
    """The part of each key that may be saved. Sorted keys give sorted hashes."""
    return (keys >> 33).astype(np.uint32)


def places_in(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """-1 for a value that is not there."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)
