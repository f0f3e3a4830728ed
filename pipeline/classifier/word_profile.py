"""Which words each class's training texts use, so that a later batch can be held against them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pipeline.text.counts import count_terms
from pipeline.text.vocabulary import places_in, term_hashes
from pipeline.text.words import written_words

FEWEST_LISTED = 3  # texts; a word in fewer is not listed, and counts as unknown
MOST_TEXTS, OPENING = 5000, 1000  # the latter in characters


class Words(NamedTuple):
    words: list[str]
    present: sparse.csr_array  # (texts, words), 0 or 1

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Words":
        """Less those with a digit, since tickets' numbers and dates are always new."""
        counts = count_terms(written_words(text[:OPENING]) for text in texts)
        kept = [at for at, word in enumerate(counts.terms) if not re.search(r"\d", word)]
        return cls([counts.terms[at] for at in kept], counts.matrix[:, kept].sign())

    def traits(self, unknown: np.ndarray) -> np.ndarray:
        """For each text, the share of its words that are `unknown`, and the log of their number."""
        sizes = np.diff(self.present.indptr)
        return np.column_stack([unknown / np.maximum(sizes, 1), np.log1p(sizes)])


class ByClass(NamedTuple):
    """Some measures of texts: their means in each class, and their variance within a class."""

    sizes: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, true: np.ndarray) -> "ByClass":
        members = with_no_class(true)
        sizes = members.sum(axis=0)
        means = np.where(sizes, values.T @ members / np.maximum(sizes, 1), values.mean(0)[:, None])
        rest = values - members @ means.T / members.sum(axis=1, keepdims=True)
        freedom = max(len(values) - np.count_nonzero(sizes), 1)
        return cls(sizes, means.T, (rest**2).sum(axis=0) / freedom)


@dataclass(frozen=True, eq=False)
class WordProfile:
    hashes: np.ndarray  # of the listed words, sorted
    counts: sparse.csr_array  # how many texts of each class hold each of them
    traits: tuple[np.ndarray, np.ndarray, np.ndarray]  # the fields of `ByClass`
    unit_size: float  # so many texts count as one

    @classmethod
    def of(cls, texts: Sequence[str], true: np.ndarray, units: np.ndarray) -> "WordProfile":
        rows = np.sort(np.random.default_rng(0).permutation(len(texts))[:MOST_TEXTS])
        found, true = Words.of([texts[row] for row in rows]), true[rows]
        present, unit = found.present, np.unique(units[rows], return_inverse=True)[1]
        in_all = present.sum(axis=0)

        # A text's word is unknown if it would be so without that text's own unit.
        members = sparse.csr_array((np.ones(len(rows), np.float32), (unit, np.arange(len(rows)))))
        is_unknown = members @ present
        is_unknown.data = 1.0 * (in_all[is_unknown.indices] - is_unknown.data < FEWEST_LISTED)
        owners = np.repeat(np.arange(len(rows)), np.diff(present.indptr))
        cells = is_unknown.sorted_indices()[unit[owners], present.indices] if present.nnz else []
        traits = ByClass.of(found.traits(np.bincount(owners, cells, len(rows))), true)

        listed = np.flatnonzero(in_all >= FEWEST_LISTED)
        hashes = term_hashes([found.words[at] for at in listed.tolist()])
        hashes, first = np.unique(hashes, return_index=True)
        counts = sparse.csr_array(with_no_class(true).T) @ present[:, listed[first]]
        return cls(hashes, counts, (*traits,), len(rows) / members.shape[0])

    def columns(self, words: Sequence[str]) -> np.ndarray:
        """-1 for a word that is not listed."""
        return places_in(self.hashes, term_hashes(words))


def with_no_class(true: np.ndarray) -> np.ndarray:
    """Texts that have no label are one more kind."""
    return np.c_[true, ~true.any(axis=1)].astype(np.float32)
