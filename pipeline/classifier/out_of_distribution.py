"""Out-of-distribution (OOD) scores: the lower, the less a text is like the training texts.

A classifier can be sure of nonsense, since it is only asked which of its classes fits best.
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from pipeline.classifier.word_profile import with_no_class
from pipeline.corpora.document import Corpus
from pipeline.models.base.protocol import abilities
from pipeline.text.counts import count_terms
from pipeline.text.ngrams import runs
from pipeline.text.pieces import PieceNumbers, ascii_table
from pipeline.text.tokenizer import Tokenizer
from pipeline.text.vocabulary import Vocabulary, WordNumbers

NEIGHBOURS = 3
MOST_VECTORS = 20_000
ROWS_AT_ONCE = 500

_numbering: "WeakKeyDictionary[SharedWords, PieceNumbers]" = WeakKeyDictionary()


def fit_ood_scorer(
    estimator: Any, tokenizer: Tokenizer | None, corpus: Corpus
) -> "SharedWords | NearestTexts | None":
    """None for a model that reads numbers."""
    if tokenizer is None:
        return None
    texts, targets = corpus.texts, corpus.targets()
    if vectors_of := abilities(estimator).text_vectors:
        rows = _sample(targets)
        return NearestTexts(vectors_of([texts[row] for row in rows]).astype(np.float16))
    words = Tokenizer(False, tokenizer.digits, emoji=tokenizer.emoji, fold=tokenizer.fold)
    return SharedWords(words).fit(texts, targets)


@dataclass(eq=False)
class NearestTexts:
    """For a model with an encoder: the mean cosine to the nearest training texts."""

    vectors: np.ndarray

    def of(self, texts: list[str], estimator: Any) -> np.ndarray:
        vectors_of = abilities(estimator).text_vectors
        assert vectors_of
        given, known = vectors_of(texts), self.vectors.astype(np.float32).T
        count, nearness = min(NEIGHBOURS, len(self.vectors)), np.empty(len(texts))
        for start in range(0, len(texts), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            nearness[rows] = np.partition(given[rows] @ known, -count)[:, -count:].mean(axis=1)
        return nearness


@dataclass(eq=False)
class SharedWords:
    """For the class that it is most like: a text's cosine to the class's mean text, times the
    share of its words that the class has used. Rare words weigh most, and unknown ones more still.
    """

    tokenizer: Tokenizer

    def fit(self, texts: list[str], targets: np.ndarray) -> "SharedWords":
        counts = count_terms(map(self.tokenizer, texts))
        # Nothing shows these words, so all of them are hashed.
        self.vocabulary_, _ = Vocabulary(counts.terms).hashing(np.ones(len(counts.terms), bool))
        present = (self.vocabulary_.select(counts) > 0).astype(np.float32)
        frequency = np.append(present.sum(axis=0), 0)  # the last is for every unknown word
        self.idf_ = (np.log((1 + len(texts)) / (1 + frequency)) + 1).astype(np.float32)

        # Documents with no label are one more kind of familiar text.
        members = sparse.csr_array(with_no_class(targets).T)
        self.means_ = _unit_rows(members @ _unit_rows(present * self.idf_[:-1])).T.tocsr()
        self.used_ = (members @ present).T.tocsr()
        self.used_.data /= self.used_.data + 1
        return self

    def of(self, texts: list[str], estimator: Any = None) -> np.ndarray:
        words, width = self._pieces().of(texts), len(self.vocabulary_)
        cells = np.sort(words.rows << 32 | words.numbers)
        rows, columns = np.divmod(cells[runs(cells)[0]], 1 << 32)
        weights, known = self.idf_[columns.clip(max=width)], columns < width
        starts = np.searchsorted(rows[known], np.arange(len(texts) + 1))
        shared = sparse.csr_array((weights[known], columns[known], starts), (len(texts), width))
        cosine, used = ((shared @ each).toarray().max(axis=1) for each in (self.means_, self.used_))
        total, squares = (np.bincount(rows, weights**power, len(texts)) for power in (1, 2))
        return cosine * used / np.maximum(total * np.sqrt(squares), 1e-9)

    def _pieces(self) -> PieceNumbers:
        if self not in _numbering:
            words_of, number = self.tokenizer.words, WordNumbers(self.vocabulary_)
            _numbering[self] = PieceNumbers(
                lambda piece: map(number, words_of(piece)), ascii_table(words_of)
            )
        return _numbering[self]


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.csr_array(matrix / np.maximum(lengths, 1e-9)[:, None], dtype=np.float32)


def _sample(targets: np.ndarray) -> np.ndarray:
    """All rows or, of many, each class's share and at least its first few."""
    drawn = np.random.default_rng(0).permutation(len(targets))[:MOST_VECTORS]
    firsts = (np.flatnonzero(members)[: 10 * NEIGHBOURS] for members in targets.T)
    return np.unique(np.concatenate([drawn, *firsts]))
