"""New texts as counts of a fitted vocabulary: what `count_terms` gives, several times faster."""

from collections import defaultdict
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.ngrams import runs
from pipeline.text.pieces import PieceNumbers, ascii_table, batches
from pipeline.text.tokenizer import Tokenizer

FEWEST_TEXTS = 200  # fewer do not repay indexing the vocabulary
BATCH_TEXTS, BATCH_CHARACTERS = 10_000, 5_000_000
_ODD = np.uint64(0x9E3779B97F4A7C15)

_indexed: "WeakKeyDictionary[Featurizer, KnownTerms]" = WeakKeyDictionary()


def features_of(texts: list[str], tokenizer: Tokenizer, featurizer: Featurizer) -> sparse.csr_array:
    if len(texts) < FEWEST_TEXTS:
        return featurizer.transform(count_terms(map(tokenizer, texts)))
    if featurizer not in _indexed:
        _indexed[featurizer] = KnownTerms(tokenizer, featurizer.terms_)
    parts = map(_indexed[featurizer].count, batches(texts, BATCH_TEXTS, BATCH_CHARACTERS))
    return featurizer.weigh(sparse.vstack(list(parts), "csr"))


class KnownTerms:
    """Words are numbered from 1, and 0 is any other word. A phrase is a 64-bit hash of numbers."""

    def __init__(self, tokenizer: Tokenizer, terms: list[str]) -> None:
        self.tokenizer, self.width = tokenizer, len(terms)
        number_of = defaultdict[str, int](count(1).__next__)
        words = [[number_of[word] for word in term.split(" ")] for term in terms]
        lengths = np.array(list(map(len, words)))
        self.phrases = []  # for each length: sorted hashes, and their columns
        self.column_of_word = np.full(len(number_of) + 1, -1)
        for length in np.unique(lengths).tolist():
            columns = np.flatnonzero(lengths == length)
            numbers = np.array([words[column] for column in columns.tolist()], np.uint64).T
            if length == 1:
                self.column_of_word[numbers[0]] = columns
            else:
                order = np.argsort(hashes := _hashed(list(numbers)))
                self.phrases.append((length, hashes[order], columns[order]))

        self.pieces = PieceNumbers(
            lambda piece: [number_of.get(word, 0) for word in tokenizer.stems(piece)],
            ascii_table(tokenizer.words),
        )

    def count(self, texts: list[str]) -> sparse.csr_array:
        cells = self._cells(texts)
        if repeats := self.tokenizer.title_weight - 1:
            titles = [text[: max(text.find("\n"), 0)] for text in texts]
            cells += self._cells(titles) * repeats
        ordered = np.sort(np.concatenate(cells))
        first, counts = runs(ordered)
        ordered = ordered[first]
        starts = np.searchsorted(ordered, np.arange(len(texts) + 1) << 32).astype(np.int32)
        return sparse.csr_array(
            (counts.astype(np.float32), ordered.astype(np.int32), starts), (len(texts), self.width)
        )

    def _cells(self, texts: list[str]) -> list[np.ndarray]:
        """A number per occurrence of a term: its row in the high 32 bits, and its column."""
        numbered = self.pieces.of(texts)
        words, rows = numbered.numbers, numbered.rows << 32
        columns = self.column_of_word[words]
        cells = [(rows | columns)[columns >= 0]]
        for length, hashes, columns in self.phrases:
            starts = np.flatnonzero(rows[length - 1 :] == rows[: 1 - length])
            found = _hashed([words[starts + offset] for offset in range(length)])
            order = np.argsort(found)  # searching in order stays in the processor's cache
            found, starts = found[order], starts[order]
            places = np.searchsorted(hashes, found).clip(max=len(hashes) - 1)
            cells.append((rows[starts] | columns[places])[hashes[places] == found])
        return cells


def _hashed(words: list[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(words[0]), np.uint64)
    for numbers in words:
        hashes = (hashes + numbers + np.uint64(1)) * _ODD
    return hashes
