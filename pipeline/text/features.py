"""Counts to a model's input: a vocabulary and weights, learned from training documents alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pipeline.errors import PipelineError
from pipeline.text.counts import Counts
from pipeline.text.vocabulary import FEWEST_FOR_READABLE, Vocabulary, unrelated_documents


@dataclass(eq=False)
class Featurizer:
    weighting: str = "tfidf"  # or "counts"
    max_features: int | None = None
    selection: str = "frequency"  # or "chi2": how to rank terms for `max_features`
    min_df: int = 1
    sublinear_tf: bool = True
    chi2_power: float = 0.0  # above 0, tf-idf is multiplied by (1 + χ²) to this power
    pair_weight: float = 1.0  # multiplies the tf-idf of a term of several words

    def fit(
        self, counts: Counts, targets: np.ndarray, groups: np.ndarray | None = None
    ) -> "Featurizer":
        """`targets` is a boolean matrix of shape (documents, classes).

        One that may be saved needs `groups`: a number per document, equal for related ones. A term
        that few groups hold is then kept only as a hash.
        """
        frequency = np.bincount(counts.matrix.indices, minlength=len(counts.terms))
        kept = np.flatnonzero(frequency >= self.min_df)
        if not len(kept) and frequency.any():
            raise PipelineError(
                f"No term is in {self.min_df} training documents. Set features.min_df=1."
            )
        if not len(kept):
            raise PipelineError(
                "The training documents have no usable terms. Check the text column. If texts are "
                "all punctuation, use model=stack."
            )
        if self.max_features and len(kept) > self.max_features:
            kept = np.sort(kept[self._rank(counts.matrix[:, kept], targets)[: self.max_features]])
        terms = [counts.terms[column] for column in kept]
        documents = counts.matrix.shape[0]
        self.idf_ = (np.log((1 + documents) / (1 + frequency[kept])) + 1).astype(np.float32)
        if self.chi2_power:
            present = (counts.matrix[:, kept] > 0).astype(np.float64)
            self.idf_ *= (1 + chi_squared(present, targets)) ** self.chi2_power
        if self.pair_weight != 1:
            self.idf_[[" " in term for term in terms]] *= self.pair_weight
        self.vocabulary_ = Vocabulary(terms)
        if groups is not None:
            spread = unrelated_documents(counts.matrix, groups)[kept]
            self.vocabulary_, columns = self.vocabulary_.hashing(spread < FEWEST_FOR_READABLE)
            self.idf_ = self.idf_[columns]
        return self

    def transform(self, counts: Counts) -> sparse.csr_array:
        """Raw counts, or tf-idf rows of unit length, as float32 of shape (documents, terms)."""
        return self.weigh(self.vocabulary_.select(counts))

    def weigh(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """Changes counts of the vocabulary's terms in place."""
        if self.weighting == "tfidf":
            if self.sublinear_tf:
                matrix.data = 1 + np.log(matrix.data)
            matrix.data *= self.idf_[matrix.indices]
            lengths = np.sqrt(matrix.power(2).sum(axis=1))
            matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix

    def _rank(self, matrix: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
        """Columns, best first. Ties stay in alphabetical order."""
        present = (matrix > 0).astype(np.float64)
        merit = chi_squared(present, targets) if self.selection == "chi2" else present.sum(axis=0)
        return np.argsort(-merit, kind="stable")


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
