"""New texts as counts of a fitted vocabulary: what `count_terms` gives, several times faster."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.ngrams import runs
from pipeline.text.pieces import PieceNumbers, ascii_table, batches
from pipeline.text.tokenizer import Tokenizer
from pipeline.text.vocabulary import (
    WORD,
    Vocabulary,
    WordNumbers,
    phrase_hashes,
    phrase_keys,
    places_in,
    term_keys,
)

FEWEST_TEXTS = 200  # fewer do not repay indexing the vocabulary
BATCH_TEXTS, BATCH_CHARACTERS = 10_000, 5_000_000

_indexed: "WeakKeyDictionary[Featurizer, KnownTerms]" = WeakKeyDictionary()


def features_of(texts: list[str], tokenizer: Tokenizer, featurizer: Featurizer) -> sparse.csr_array:
    if len(texts) < FEWEST_TEXTS:
        return featurizer.transform(count_terms(map(tokenizer, texts)))
    if featurizer not in _indexed:
        _indexed[featurizer] = KnownTerms(tokenizer, featurizer.vocabulary_)
    parts = map(_indexed[featurizer].count, batches(texts, BATCH_TEXTS, BATCH_CHARACTERS))
    return featurizer.weigh(sparse.vstack(list(parts), "csr"))


class KnownTerms:
    """A word is looked up once, as its piece is first seen. Phrases are looked up by their keys."""

    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary) -> None:
        self.tokenizer, self.vocabulary = tokenizer, vocabulary
        number_of = WordNumbers(vocabulary)
        self.pieces = PieceNumbers(
            lambda piece: map(number_of, tokenizer.stems(piece)), ascii_table(tokenizer.words)
        )
        if tokenizer.ngrams > 1:
            keys, lengths = term_keys(vocabulary.terms)
            phrases = np.flatnonzero(lengths > 1)
            self.phrase_columns = phrases[np.argsort(keys[phrases])]
            self.phrase_keys = keys[self.phrase_columns]
            self.word_hashes = np.concatenate([keys.astype(np.uint32), vocabulary.hashes])

    def count(self, texts: list[str]) -> sparse.csr_array:
        cells = self._cells(texts)
        if repeats := self.tokenizer.title_weight - 1:
            titles = [text[: max(text.find("\n"), 0)] for text in texts]
            cells += self._cells(titles) * repeats
        ordered = np.sort(np.concatenate(cells))
        first, counts = runs(ordered)
        ordered = ordered[first]
        starts = np.searchsorted(ordered, np.arange(len(texts) + 1) << 32).astype(np.int32)
        shape = len(texts), len(self.vocabulary)
        return sparse.csr_array(
            (counts.astype(np.float32), ordered.astype(np.int32), starts), shape
        )

    def _cells(self, texts: list[str]) -> list[np.ndarray]:
        """A number per occurrence of a term: its row in the high 32 bits, and its column."""
        numbered = self.pieces.of(texts)
        words, rows = numbered.numbers, numbered.rows << 32
        is_term = words < WORD
        cells = [(rows | words)[is_term]]
        if self.tokenizer.ngrams == 1:
            return cells
        hashes = np.where(is_term, self.word_hashes.take(words, mode="clip"), words)
        for length in range(2, self.tokenizer.ngrams + 1):
            starts = np.flatnonzero(rows[length - 1 :] == rows[: 1 - length])
            keys = phrase_keys([hashes[starts + offset] for offset in range(length)])
            order = np.argsort(keys)  # searching in order stays in the processor's cache
            columns = self._columns(keys[order])
            cells.append((rows[starts[order]] | columns)[columns >= 0])
        return cells

    def _columns(self, keys: np.ndarray) -> np.ndarray:
        """Of phrases, with -1 for an unknown one."""
        columns = places_in(self.phrase_keys, keys)
        readable = columns >= 0
        columns[readable] = self.phrase_columns[columns[readable]]
        columns[~readable] = self.vocabulary.hashed_columns(phrase_hashes(keys[~readable]))
        return columns
