"""Counts to a model's input: a vocabulary and weights, learned from training documents alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pipeline.errors import PipelineError
from pipeline.text.characters import count_ngrams, may_be_saved, ngram_hashes
from pipeline.text.counts import Counts
from pipeline.text.vocabulary import FEWEST_FOR_READABLE, Vocabulary, unrelated_documents

WORD_WEIGHT = 0.5  # the length of the words' part of a row, beside character n-grams
NGRAM_IDF_POWER = 1.25


@dataclass(frozen=True)
class Factored:
    """A model's input as a product. A linear model can then score each distinct piece just once."""

    words: sparse.csr_array  # (documents, terms)
    pieces: sparse.csr_array  # (documents, pieces)
    ngrams: sparse.csr_array  # (pieces, n-grams)

    @property
    def shape(self) -> tuple[int, int]:
        return self.words.shape[0], self.words.shape[1] + self.ngrams.shape[1]

    def __matmul__(self, weights: np.ndarray) -> np.ndarray:
        terms = self.words.shape[1]
        return self.words @ weights[:terms] + self.pieces @ (self.ngrams @ weights[terms:])

    def matrix(self) -> sparse.csr_array:
        if not self.ngrams.shape[1]:
            return self.words
        return sparse.hstack([self.words, self.pieces @ self.ngrams], "csr")


@dataclass(eq=False)
class Featurizer:
    weighting: str = "tfidf"  # or "counts"
    max_features: int | None = None
    selection: str = "frequency"  # or "chi2": how to rank terms for `max_features`
    min_df: int = 1
    sublinear_tf: bool = True
    chi2_power: float = 0.0  # above 0, tf-idf is multiplied by (1 + χ²) to this power
    pair_weight: float = 1.0  # multiplies the tf-idf of a term of several words

    # The columns are those of the vocabulary, and then the character n-grams, by their hashes.
    ngrams_ = np.empty(0, np.uint32)
    ngram_idf_ = np.empty(0, np.float32)

    def fit(
        self, counts: Counts, targets: np.ndarray, groups: np.ndarray | None = None
    ) -> "Featurizer":
        """`targets` is a boolean matrix of shape (documents, classes).

        One that may be saved needs `groups`: a number per document, equal for related ones. A term
        that few groups hold is then kept only as a hash.
        """
        words, pieces = counts.words_and_pieces()
        kept = np.flatnonzero(_frequency(words.matrix) >= self.min_df)
        room = self.max_features
        if pieces.terms:  # each kind may take half of the room, and what the other leaves
            self._fit_ngrams(pieces, targets, groups, room and room - min(len(kept), room // 2))
        if not len(kept) + len(self.ngrams_):
            raise PipelineError(
                f"No term is in {self.min_df} training documents. Set features.min_df=1."
                if counts.matrix.nnz and self.min_df > 1
                else "The training documents have no usable terms. Check the text column. If texts "
                "are all punctuation, use model=stack."
            )
        kept = self._best(words.matrix, kept, targets, room and room - len(self.ngrams_))
        self._fit_words(words, kept, targets, groups)
        return self

    def transform(self, counts: Counts) -> sparse.csr_array:
        """Raw counts, or tf-idf rows of about unit length, as float32."""
        return self.factors(counts).matrix()

    def factors(self, counts: Counts) -> Factored:
        words, pieces = counts.words_and_pieces()
        ngrams = count_ngrams(pieces.terms, self.ngrams_)
        return self.weigh(Factored(self.vocabulary_.select(words), pieces.matrix, ngrams))

    def weigh(self, found: Factored) -> Factored:
        """Changes counts in place."""
        words = found.words
        if self.weighting != "tfidf":
            return found
        if self.sublinear_tf:
            for matrix in (words, found.pieces, found.ngrams):
                matrix.data = 1 + np.log(matrix.data)
        words.data *= self.idf_[words.indices]
        found.ngrams.data *= self.ngram_idf_[found.ngrams.indices]
        share = WORD_WEIGHT if len(self.ngrams_) else 1.0
        _divide_rows(words, np.sqrt(words.power(2).sum(axis=1)) / share)
        # As if no two pieces shared an n-gram, so that a row stays a sum over its pieces.
        squares = found.pieces.power(2) @ found.ngrams.power(2).sum(axis=1)
        rest = 1 - WORD_WEIGHT**2 if len(self.vocabulary_) else 1.0
        _divide_rows(found.pieces, np.sqrt(squares.clip(min=1e-12) / rest))
        return found

    def _fit_words(
        self, counts: Counts, kept: np.ndarray, targets: np.ndarray, groups: np.ndarray | None
    ) -> None:
        terms = [counts.terms[column] for column in kept]
        documents, frequency = counts.matrix.shape[0], _frequency(counts.matrix)[kept]
        self.idf_ = (np.log((1 + documents) / (1 + frequency)) + 1).astype(np.float32)
        self.idf_ *= self._boost(counts.matrix, kept, targets)
        if self.pair_weight != 1:
            self.idf_[np.array([" " in term for term in terms], bool)] *= self.pair_weight
        self.vocabulary_ = Vocabulary(terms)
        if groups is not None:
            spread = unrelated_documents(counts.matrix, groups)[kept]
            self.vocabulary_, columns = self.vocabulary_.hashing(spread < FEWEST_FOR_READABLE)
            self.idf_ = self.idf_[columns]

    def _fit_ngrams(
        self, pieces: Counts, targets: np.ndarray, groups: np.ndarray | None, most: int | None
    ) -> None:
        hashes = ngram_hashes(pieces.terms)
        ngrams = count_ngrams(pieces.terms, hashes)
        counts = pieces.matrix @ ngrams
        frequency = _frequency(counts)
        is_kept = frequency >= self.min_df
        if groups is not None:
            is_kept &= may_be_saved(pieces.terms, ngrams, counts, groups)
        kept = self._best(counts, np.flatnonzero(is_kept), targets, most)
        # Nearly every text holds the commonest n-grams, so theirs falls to zero and not to one.
        idf = np.log((2 + counts.shape[0]) / (1 + frequency[kept])) ** NGRAM_IDF_POWER
        self.ngrams_ = hashes[kept]
        self.ngram_idf_ = (idf * self._boost(counts, kept, targets)).astype(np.float32)

    def _boost(
        self, counts: sparse.csr_array, kept: np.ndarray, targets: np.ndarray
    ) -> np.ndarray | float:
        if not self.chi2_power:
            return 1.0
        present = (counts[:, kept] > 0).astype(np.float64)
        return (1 + chi_squared(present, targets)) ** self.chi2_power

    def _best(
        self, counts: sparse.csr_array, columns: np.ndarray, targets: np.ndarray, most: int | None
    ) -> np.ndarray:
        if most is None or len(columns) <= most:
            return columns
        return np.sort(columns[self._rank(counts[:, columns], targets)[:most]])

    def _rank(self, matrix: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
        """Columns, best first. Ties stay in alphabetical order."""
        present = (matrix > 0).astype(np.float64)
        merit = chi_squared(present, targets) if self.selection == "chi2" else present.sum(axis=0)
        return np.argsort(-merit, kind="stable")


def _frequency(counts: sparse.csr_array) -> np.ndarray:
    """How many documents hold each term."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _divide_rows(matrix: sparse.csr_array, divisors: np.ndarray) -> None:
    matrix.data /= np.repeat(divisors, np.diff(matrix.indptr))


def chi_squared(present: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """Each term's largest χ² over the classes' two-by-two tables of presence and membership."""
    documents = present.shape[0]
    with_term = present.sum(axis=0)
    best = np.zeros(present.shape[1])
    for members in targets.T:
        size = members.sum()
        surplus = documents * present[np.flatnonzero(members)].sum(axis=0) - with_term * size
        spread = with_term * (documents - with_term) * size * (documents - size)
        best = np.maximum(best, documents * surplus**2 / np.maximum(spread, 1))
    return best
