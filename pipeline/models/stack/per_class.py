"""What the stack's own learners share: one score per class, each learned on its own."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pipeline.models.parameters import (
    CheckedEstimator,
)
from pipeline.models.targets import read_targets


class PerClassScorer(ClassifierMixin, CheckedEstimator):
    """Takes class labels or a 0/1 label matrix. A positive score means that the class applies."""

    fits_label_matrix = True
    thread_safe = True

    def fit(self, X: Any, y: Any) -> Self:
        self.check_parameters()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32, multi_output=True)
        y = y.toarray() if sparse.issparse(y) else y
        check_classification_targets(y)
        self.multilabel_, self.classes_, targets = read_targets(y)
        if not self.multilabel_ and len(self.classes_) == 2:
            targets = targets[:, 1:]  # the first class's scores would mirror these
        self._fit(sparse.csr_array(X), np.ascontiguousarray(targets.T))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)
        scores = self._scores(sparse.csr_array(X))
        return scores[:, 0] if not self.multilabel_ and len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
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
