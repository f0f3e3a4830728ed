"""A linear SVM that trusts each term as far as naive Bayes does."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from pipeline.models.parameters import (
    POSITIVE,
    Allowed,
    real,
    whole,
)
from pipeline.models.stack.per_class import PerClassScorer, term_frequencies

TOLERANCE = 0.1
NEGLIGIBLE_WEIGHT = 2e-3  # next to a margin of 1; dropping these makes the model much smaller
MIN_RATIO = 0.01  # a feature that every document has can still tell by its value
SPARSE_VARIANCE = 0.3  # of the first fit's, since few terms are left to carry it


class WeightedSVM(PerClassScorer):
    """One L2-loss SVM per class, on terms scaled by |r| ** `bayes_power`.

    r is the term's log-count ratio between the class and the rest. A class's documents cost
    (others / members) ** `balance` times as much as the others. Each of the `sparse_rounds`
    refits with terms scaled by the root of their last weight, which approaches an L1 penalty.
    """

    allowed: ClassVar[Allowed] = {
        "C": [POSITIVE],
        "bayes_power": [real(0, 2, closed="both")],
        "balance": [real(0, 1, closed="both")],
        "sparse_rounds": [whole(0)],
    }

    def __init__(
        self, C: float = 1.0, bayes_power: float = 0.5, balance: float = 0.5, sparse_rounds: int = 0
    ) -> None:
        self.C = C
        self.bayes_power = bayes_power
        self.balance = balance
        self.sparse_rounds = sparse_rounds

    def _fit(self, X: sparse.csr_array, members: np.ndarray) -> None:
        energy = np.bincount(X.indices, X.data**2, X.shape[1]).astype(np.float32)
        columns, intercepts = [], []
        for is_member, frequencies in zip(members, term_frequencies(X, members), strict=True):
            weights, intercept = self._fit_class(X, is_member, frequencies, energy)
            kept = np.flatnonzero(np.abs(weights) > NEGLIGIBLE_WEIGHT).astype(np.int32)
            ends = np.array([0, len(kept)], dtype=np.int32)
            columns.append(sparse.csc_array((weights[kept], kept, ends), (X.shape[1], 1)))
            intercepts.append(intercept)
        self.weights_ = sparse.hstack(columns, "csc").tocsr()  # (terms, classes)
        self.intercept_ = np.array(intercepts)

    def _fit_class(
        self,
        X: sparse.csr_array,
        is_member: np.ndarray,
        frequencies: tuple[np.ndarray, np.ndarray],
        energy: np.ndarray,
    ) -> tuple[np.ndarray, float]:
        from pipeline.models.stack.dual_descent import solve

        size, others = is_member.sum(), (~is_member).sum()
        if not size or not others:
            return np.zeros_like(energy), 1.0 if size else -1.0
        matrix = _unsigned(X.indptr), _unsigned(X.indices), X.data
        signs = np.where(is_member, 1.0, -1.0)
        costs = self.C * np.where(is_member, (others / size) ** self.balance, 1.0)

        def solve_with(variances: np.ndarray, share: float) -> tuple[np.ndarray, float]:
            # Keep the rows' mean squared length, so that C means the same under any scaling.
            variances *= share * energy.sum() / max((variances * energy).sum(), 1e-12)
            return solve(*matrix, signs, costs, variances, TOLERANCE)

        ratios = np.abs(log_count_ratios(*frequencies)).clip(min=MIN_RATIO)
        weights, intercept = solve_with(ratios ** (2 * self.bayes_power), 1.0)
        for _ in range(self.sparse_rounds):
            weights, intercept = solve_with(np.abs(weights), SPARSE_VARIANCE)
        return weights, intercept

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        return (X @ self.weights_).toarray() + self.intercept_


def log_count_ratios(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """log P(term | class) − log P(term | rest).

    Two pseudo-counts are shared out by size. One on each side would make every rare term look
    like evidence for a small class.
    """
    share = float((inside.sum() + 1) / (inside.sum() + outside.sum() + 2))
    return np.log((inside / share + 2) / (outside / (1 - share) + 2))


def _unsigned(indices: np.ndarray) -> np.ndarray:
    return indices.view(f"u{indices.itemsize}")
