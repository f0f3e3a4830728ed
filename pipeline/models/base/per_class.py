"""What several learners share: one score per class, each learned on its own."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pipeline.models.base.parameters import (
    CheckedEstimator,
)
from pipeline.models.base.targets import read_targets

FEWEST_CONTENDERS, CONTENDERS_PER_MEMBER = 1000, 5
MOST_CLASSES_ON_ALL_ROWS = 30


class PerClassScorer(ClassifierMixin, CheckedEstimator):
    """Takes class labels or a 0/1 label matrix. A positive score means that the class applies."""

    fits_label_matrix = True
    thread_safe = True

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(*self._training_data(X, y))
        return self

    def _training_data(self, X: Any, y: Any) -> tuple[sparse.csr_array, np.ndarray]:
        self.check_parameters()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32, multi_output=True)
        y = y.toarray() if sparse.issparse(y) else y
        check_classification_targets(y)
        self.multilabel_, self.classes_, targets = read_targets(y)
        if not self.multilabel_ and len(self.classes_) == 2:
            targets = targets[:, 1:]  # the first class's scores would mirror these
        return sparse.csr_array(X), np.ascontiguousarray(targets.T)

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)
        scores = self._scores(sparse.csr_array(X))
        return scores[:, 0] if not self.multilabel_ and len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        return self._labels(self.decision_function(X))

    def labels_from_scores(self, scores: np.ndarray) -> np.ndarray:
        is_binary = not self.multilabel_ and len(self.classes_) == 2
        return self._labels(scores[:, 1] if is_binary else scores)

    def _labels(self, scores: np.ndarray) -> np.ndarray:
        if scores.ndim == 2 and not self.multilabel_:
            return self.classes_[scores.argmax(axis=1)]
        positive = (scores > 0).astype(np.int64)
        return positive if self.multilabel_ else self.classes_[positive]

    def _fit(self, X: sparse.csr_array, members: np.ndarray) -> None:
        """`members` is boolean, of shape (classes, documents)."""
        raise NotImplementedError

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags


def term_frequencies(
    X: sparse.csr_array, members: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each class, how many documents inside it and outside it hold each term."""

    def count(matrix: sparse.csr_array) -> np.ndarray:
        return np.bincount(matrix.indices, minlength=X.shape[1]).astype(np.float32)

    everywhere = count(X)
    for is_member in members:
        inside = count(X[np.flatnonzero(is_member)])
        yield inside, everywhere - inside


def contenders(X: sparse.csr_array, is_member: np.ndarray) -> np.ndarray:
    """How many documents each one stands for, in a sample that will do to learn one small class.

    It holds the members, the documents most like them, and as many others evenly spaced.
    """
    members = np.flatnonzero(is_member)
    count = max(FEWEST_CONTENDERS, CONTENDERS_PER_MEMBER * len(members))
    if len(is_member) < 3 * count:
        return np.ones(len(is_member))
    likeness = X @ X[members].sum(axis=0)
    likeness[members] = np.inf
    stands_for = (likeness >= np.partition(likeness, -count)[-count]).astype(np.float64)
    stands_for[likeness == 0] = 0  # a class may share its terms with very few documents
    others = np.flatnonzero(stands_for == 0)
    sampled = others[:: max(len(others) // count, 1)]
    stands_for[sampled] = len(others) / max(len(sampled), 1)
    return stands_for


def row_weights(X: sparse.csr_array, members: np.ndarray) -> Iterator[np.ndarray]:
    """For each class, its contenders, or every row where the classes are few."""
    is_few = len(members) <= MOST_CLASSES_ON_ALL_ROWS
    return (np.ones(X.shape[0]) if is_few else contenders(X, each) for each in members)
