"""What our own SVMs share: the solver, and weights without the negligible ones."""

import numpy as np
from scipy import sparse

from pipeline.models.base.per_class import PerClassScorer

TOLERANCE = 0.1
NEGLIGIBLE_WEIGHT = 2e-3  # next to a margin of 1; dropping these makes the model much smaller


class SparseWeights(PerClassScorer):
    def _keep(self, by_class: list[tuple[sparse.csc_array, float]]) -> None:
        columns, intercepts = zip(*by_class, strict=True)
        self.weights_ = sparse.hstack(columns, "csc").tocsr()  # (terms, classes)
        self.intercept_ = np.array(intercepts)

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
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


def sparse_column(weights: np.ndarray, most: int, scale: float = 1.0) -> sparse.csc_array:
    """The `most` largest weights at most. `scale` is below 1 where all weights are small."""
    sizes = np.abs(weights)
    kept = np.flatnonzero(sizes > NEGLIGIBLE_WEIGHT * scale).astype(np.int32)
    if len(kept) > most:
        kept = np.sort(kept[np.argsort(-sizes[kept], kind="stable")[:most]])
    ends = np.array([0, len(kept)], dtype=np.int32)
    return sparse.csc_array((weights[kept], kept, ends), (len(weights), 1))


def _unsigned(indices: np.ndarray) -> np.ndarray:
    return indices.view(f"u{indices.itemsize}")
