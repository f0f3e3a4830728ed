"""What several learners share: one score per class, each learned on its own."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from pipeline.models.base.estimator import MarginClassifier
from pipeline.models.limits import MOST_CLASSES_ON_ALL_ROWS

FEWEST_CONTENDERS, CONTENDERS_PER_MEMBER = 1000, 5
TOLERANCE = 0.1
CLASSES_AT_ONCE = 16
NEGLIGIBLE_WEIGHT = 2e-3  # next to a margin of 1; dropping these makes the model much smaller

Column = tuple[np.ndarray, np.ndarray]  # one class's weights, and their terms


class PerClassScorer(MarginClassifier):
    """Takes class labels or a 0/1 label matrix. A positive score means that the class applies."""

    fits_label_matrix = thread_safe = True
    _dtype = np.float32

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(*self._training_data(X, y))
        return self

    def _training_data(self, X: Any, y: Any) -> tuple[sparse.csr_array, np.ndarray]:
        X, y = super()._training_data(X, y)
        self.multilabel_, targets = y.ndim == 2, self._as_label_matrix(y)
        if self._is_binary:
            targets = targets[:, 1:]  # the first class's scores would mirror these
        return X, np.ascontiguousarray(targets.T)

    def _fit(self, X: sparse.csr_array, members: np.ndarray) -> None:
        """`members` is boolean, of shape (classes, documents)."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def term_frequencies(
    X: sparse.csr_array, members: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each class, how many documents inside it and outside it hold each term."""

    present = sparse.csr_array((np.ones(X.nnz, np.float32), X.indices, X.indptr), X.shape)
    everywhere = np.bincount(X.indices, minlength=X.shape[1]).astype(np.float32)
    for start in range(0, len(members), CLASSES_AT_ONCE):
        some = sparse.csr_array(members[start : start + CLASSES_AT_ONCE], dtype=np.float32)
        for inside in (some @ present).toarray():
            yield inside, everywhere - inside


def contenders(X: sparse.csr_array, is_member: np.ndarray) -> np.ndarray:
    """Each document's weight in a sample that will do to learn one small class.

    It holds the members, the documents most like them, and as many others evenly spaced.
    """
    members = np.flatnonzero(is_member)
    count = max(FEWEST_CONTENDERS, CONTENDERS_PER_MEMBER * len(members))
    if len(is_member) < 3 * count:
        return np.ones(len(is_member))
    likeness = X @ X[members].sum(axis=0)
    likeness[members] = np.inf
    sample_weight = (likeness >= np.partition(likeness, -count)[-count]).astype(np.float64)
    sample_weight[likeness == 0] = 0  # a class may share its terms with very few documents
    others = np.flatnonzero(sample_weight == 0)
    sampled = others[:: max(len(others) // count, 1)]
    sample_weight[sampled] = len(others) / max(len(sampled), 1)
    return sample_weight


def row_weights(X: sparse.csr_array, members: np.ndarray) -> Iterator[np.ndarray]:
    """For each class, its contenders, or every row where the classes are few."""
    is_few = len(members) <= MOST_CLASSES_ON_ALL_ROWS
    return (np.ones(X.shape[0]) if is_few else contenders(X, each) for each in members)


class SparseWeights(PerClassScorer):
    """What our own SVMs share: a linear model without its negligible weights."""

    def _keep(self, by_class: list[tuple[Column, float]]) -> None:
        columns, intercepts = zip(*by_class, strict=True)
        weights, terms = map(np.concatenate, zip(*columns, strict=True))
        ends = np.cumsum([0, *(len(column[0]) for column in columns)], dtype=np.int32)
        shape = self.n_features_in_, len(columns)
        self.weights_ = sparse.csc_array((weights, terms, ends), shape).tocsr()
        self.intercept_ = np.array(intercepts)

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        terms, classes = self.weights_.shape
        # For many rows and few classes, dense weights give the same sums three times as fast.
        if classes <= MOST_CLASSES_ON_ALL_ROWS and X.nnz > terms:
            return X @ self.weights_.toarray() + self.intercept_
        return (X @ self.weights_).toarray() + self.intercept_


def solve_svm(
    X: sparse.csr_array, is_member: np.ndarray, costs: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, float]:
    """One class's weights and intercept. `dual_descent.solve` states the problem."""
    from pipeline.models.base.dual_descent import solve

    if is_member.all() or not is_member.any():
        return np.zeros_like(variances), 1.0 if is_member.any() else -1.0
    matrix = _unsigned(X.indptr), _unsigned(X.indices), X.data
    return solve(*matrix, np.where(is_member, 1.0, -1.0), costs, variances, TOLERANCE)


def sparse_column(weights: np.ndarray, most: int, scale: float = 1.0) -> Column:
    """The `most` largest weights at most. `scale` is below 1 where all weights are small."""
    sizes = np.abs(weights)
    kept = np.flatnonzero(sizes > NEGLIGIBLE_WEIGHT * scale).astype(np.int32)
    if len(kept) > most:
        kept = np.sort(kept[np.argsort(-sizes[kept], kind="stable")[:most]])
    return weights[kept], kept


def _unsigned(indices: np.ndarray) -> np.ndarray:
    return indices.view(f"u{indices.itemsize}")
