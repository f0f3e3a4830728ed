"""New texts as counts of a fitted vocabulary: what `count_terms` gives, several times faster."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from pipeline.text.characters import count_ngrams
from pipeline.text.counts import count_terms
from pipeline.text.features import Factored, Featurizer
from pipeline.text.ngrams import runs
from pipeline.text.pieces import PieceNumbers, ascii_table, batches
from pipeline.text.tokenizer import Tokenizer
from pipeline.text.vocabulary import (
    WORD,
    WordNumbers,
    phrase_hashes,
    phrase_keys,
    places_in,
    term_keys,
)

FEWEST_TEXTS = 200  # fewer do not repay indexing the vocabulary
BATCH_TEXTS, BATCH_CHARACTERS = 10_000, 5_000_000
MOST_PIECES, MOST_NGRAMS = 200_000, 3_000_000  # about 50 MB, remembered between calls

_indexed: "WeakKeyDictionary[Featurizer, KnownTerms]" = WeakKeyDictionary()


def features_of(texts: list[str], tokenizer: Tokenizer, featurizer: Featurizer) -> sparse.csr_array:
    return factors_of(texts, tokenizer, featurizer).matrix()


def factors_of(texts: list[str], tokenizer: Tokenizer, featurizer: Featurizer) -> Factored:
    if len(texts) < FEWEST_TEXTS:
        return featurizer.factors(count_terms(map(tokenizer, texts)))
    known = _indexed.get(featurizer)
    if known is None:
        known = _indexed[featurizer] = KnownTerms(tokenizer, featurizer)
    return featurizer.weigh(known.count(texts))


class KnownTerms:
    """A word is looked up once, as its piece is first seen. Phrases are looked up by their keys.

    For character n-grams, each distinct piece gets a column beyond those of the vocabulary.
    """

    def __init__(self, tokenizer: Tokenizer, featurizer: Featurizer) -> None:
        self.tokenizer, self.ngram_hashes = tokenizer, featurizer.ngrams_
        self.vocabulary = vocabulary = featurizer.vocabulary_
        self.lock = Lock()  # a server's requests share the pieces' numbers
        number_of = WordNumbers(vocabulary)

        def words(piece: str) -> Iterator[int]:
            return map(number_of, tokenizer.stems(piece))

        def with_piece(piece: str) -> Iterator[int]:
            whole = map(self.number_of_piece.__getitem__, tokenizer.pieces(piece))
            return chain(words(piece), whole)

        self.pieces = (
            PieceNumbers(words, ascii_table(tokenizer.words))
            if tokenizer.terms == "words"
            else PieceNumbers(with_piece, ascii_table(tokenizer.pieces))
        )
        self._forget_pieces()
        if tokenizer.ngrams > 1:
            keys, lengths = term_keys(vocabulary.terms)
            phrases = np.flatnonzero(lengths > 1)
            self.phrase_columns = phrases[np.argsort(keys[phrases])]
            self.phrase_keys = keys[self.phrase_columns]
            self.word_hashes = np.concatenate([keys.astype(np.uint32), vocabulary.hashes])

    def count(self, texts: list[str]) -> Factored:
        with self.lock:
            found = self._count_all(texts)
            # Without spaces, each text is a new piece with many n-grams.
            if len(self.number_of_piece) > MOST_PIECES or self.ngrams.nnz > MOST_NGRAMS:
                self._forget_pieces()
        return found

    def _forget_pieces(self) -> None:
        self.pieces.clear()
        self.number_of_piece = defaultdict[str, int](count(len(self.vocabulary)).__next__)
        self.ngrams = count_ngrams([], self.ngram_hashes)  # a row for each of those pieces

    def _count_all(self, texts: list[str]) -> Factored:
        parts = list(map(self._count, batches(texts, BATCH_TEXTS, BATCH_CHARACTERS)))
        pieces, terms = list(self.number_of_piece), len(self.vocabulary)
        if new := pieces[self.ngrams.shape[0] :]:
            self.ngrams = sparse.vstack([self.ngrams, count_ngrams(new, self.ngram_hashes)], "csr")
        for part in parts:
            part.resize(part.shape[0], terms + len(pieces))
        matrix = sparse.vstack(parts, "csr")
        used = np.flatnonzero(np.bincount(matrix.indices)[terms:])
        words = matrix[:, :terms] if pieces else matrix
        return Factored(words, matrix[:, terms + used], self.ngrams[used])

    def _count(self, texts: list[str]) -> sparse.csr_array:
        cells = self._cells(texts)
        if repeats := self.tokenizer.title_weight - 1:
            titles = [text[: max(text.find("\n"), 0)] for text in texts]
            cells += self._cells(titles) * repeats
        ordered = np.sort(np.concatenate(cells))
        first, counts = runs(ordered)
        ordered = ordered[first]
        starts = np.searchsorted(ordered, np.arange(len(texts) + 1) << 32).astype(np.int32)
        shape = len(texts), len(self.vocabulary) + len(self.number_of_piece)
        return sparse.csr_array(
            (counts.astype(np.float32), ordered.astype(np.int32), starts), shape
        )

    def _cells(self, texts: list[str]) -> list[np.ndarray]:
        """A number per occurrence of a term: its row in the high 32 bits, and its column."""
        numbered = self.pieces.of(texts)
        words, rows = numbered.numbers, numbered.rows << 32
        is_term = words < WORD
        cells = [(rows | words)[is_term]]
        if self.tokenizer.ngrams == 1 or not len(self.vocabulary):
            return cells
        if self.number_of_piece:
            is_word = ~is_term | (words < len(self.vocabulary))
            words, rows, is_term = words[is_word], rows[is_word], is_term[is_word]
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
