"""A linear SVM that trusts each term as far as naive Bayes does."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from pipeline.models.base.parameters import POSITIVE, Allowed, integer, interval
from pipeline.models.base.per_class import (
    SparseWeights,
    row_weights,
    solve_svm,
    sparse_column,
    term_frequencies,
)

MOST_WEIGHTS = 16_000_000  # in all; each class keeps its largest
MIN_RATIO = 0.01  # a feature that every document has can still tell by its value
SPARSE_VARIANCE = 0.3  # of the first fit's, since few terms are left to carry it


class WeightedSVM(SparseWeights):
    """One L2-loss SVM per class, on terms scaled by |r| ** `bayes_power`.

    r is the term's log-count ratio between the class and the rest. A class's documents cost
    (others / members) ** `balance` times as much as the others. Each of the `sparse_rounds`
    refits with terms scaled by the root of their last weight, which approaches an L1 penalty.
    """

    allowed: ClassVar[Allowed] = {
        "C": [POSITIVE],
        "bayes_power": [interval(0, 2, closed="both")],
        "balance": [interval(0, 1, closed="both")],
        "sparse_rounds": [integer(0)],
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
        fitted = []
        for each in zip(
            members, term_frequencies(X, members), row_weights(X, members), strict=True
        ):
            weights, intercept = self._fit_class(X, *each, energy)
            fitted.append((sparse_column(weights, MOST_WEIGHTS // len(members)), intercept))
        self._keep(fitted)

    def _fit_class(
        self,
        X: sparse.csr_array,
        is_member: np.ndarray,
        frequencies: tuple[np.ndarray, np.ndarray],
        sample_weight: np.ndarray,
        energy: np.ndarray,
    ) -> tuple[np.ndarray, float]:
        size, others = max(is_member.sum(), 1), (~is_member).sum()
        costs = self.C * np.where(is_member, (others / size) ** self.balance, sample_weight)

        def solve_with(variances: np.ndarray, share: float) -> tuple[np.ndarray, float]:
            # Keep the rows' mean squared length, so that C means the same under any scaling.
            variances *= share * energy.sum() / max((variances * energy).sum(), 1e-12)
            return solve_svm(X, is_member, costs, variances)

        ratios = np.abs(log_count_ratios(*frequencies)).clip(min=MIN_RATIO)
        weights, intercept = solve_with(ratios ** (2 * self.bayes_power), 1.0)
        for _ in range(self.sparse_rounds):
            weights, intercept = solve_with(np.abs(weights), SPARSE_VARIANCE)
        return weights, intercept


def log_count_ratios(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """log P(term | class) − log P(term | rest).

    Two pseudo-counts are shared out by size. One on each side would make every rare term look
    like evidence for a small class.
    """
    share = float((inside.sum() + 1) / (inside.sum() + outside.sum() + 2))
    return np.log((inside / share + 2) / (outside / (1 - share) + 2))
