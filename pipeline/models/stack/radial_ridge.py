"""A non-linear learner for dense inputs such as sentence embeddings."""

from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

from pipeline.models.base.parameters import POSITIVE, Allowed
from pipeline.models.base.per_class import PerClassScorer

SHARD = 6000  # documents; an exact fit takes time in their cube


class RadialRidge(PerClassScorer):
    """Ridge regression to ±1 with the kernel exp(−`gamma` ‖x − x′‖²).

    A large corpus is dealt into shards, whose models are averaged.
    """

    thread_safe = False  # the limit on BLAS threads is global
    allowed: ClassVar[Allowed] = {
        "alpha": [POSITIVE],
        "gamma": [POSITIVE],
    }

    def __init__(self, alpha: float = 0.1, gamma: float = 0.5) -> None:
        self.alpha = alpha
        self.gamma = gamma

    def _fit(self, X: sparse.csr_array, members: np.ndarray) -> None:
        signs = np.where(members.T, 1.0, -1.0)
        self.points_, self.intercept_ = X.toarray(), signs.mean(axis=0)
        self.weights_ = np.empty_like(signs)
        shards = -(-len(signs) // SHARD)
        ridge = KernelRidge(alpha=self.alpha, kernel="rbf", gamma=self.gamma)
        with threadpool_limits(1):  # the same sums on any number of cores
            for shard in range(shards):
                rows = slice(shard, None, shards)
                ridge.fit(self.points_[rows].astype(np.float64), signs[rows] - self.intercept_)
                self.weights_[rows] = ridge.dual_coef_ / shards

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        queries = X.toarray().astype(np.float64)
        scores = np.tile(self.intercept_, (len(queries), 1))
        for start in range(0, len(self.points_), SHARD):
            rows = slice(start, start + SHARD)
            scores += rbf_kernel(queries, self.points_[rows], self.gamma) @ self.weights_[rows]
        return scores
