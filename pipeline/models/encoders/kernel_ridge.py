"""Kernel ridge regression that also gives its folds' held-out scores, for any penalty.

With K + JITTER I = L Lᵀ among the landmarks, it is plain ridge regression on the features
Φ = K L⁻ᵀ. Both classes solve that problem, and `weights` multiply the kernel with the landmarks.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from pipeline.splitting.folds import Split

ROWS_AT_ONCE = 4000
JITTER = 1e-3  # keeps the kernel of equal or near vectors invertible in 32 bits


class RidgeOnLandmarks:
    """By the sums ΦᵀΦ and ΦᵀY, where Y is the `wanted` scores."""

    def __init__(
        self,
        kernel: Callable[[np.ndarray], np.ndarray],
        X: np.ndarray,
        landmarks: np.ndarray,
        wanted: np.ndarray,
        splits: list[Split],
    ) -> None:
        self.root = root = _root(kernel(landmarks), JITTER)

        def features(rows: np.ndarray) -> np.ndarray:
            return linalg.solve_triangular(root, kernel(X[rows]).T, lower=True).T

        def sums_over(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            gram = np.zeros((len(root), len(root)), np.float32)
            right = np.zeros((len(root), wanted.shape[1]), np.float32)
            for some in np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1):
                part = features(some)
                gram += part.T @ part
                right += part.T @ wanted[some]
            return gram, right

        self.sums = gram, right = sums_over(np.arange(len(X)))
        self.folds = []
        for train, test in splits:
            part = features(test)
            if len(train) + len(test) == len(X):  # taking a fold away is quicker than summing anew
                self.folds.append((part, (gram - part.T @ part, right - part.T @ wanted[test])))
            else:
                self.folds.append((part, sums_over(train)))

    def held_out(self, alpha: float) -> list[np.ndarray]:
        return [part @ _solve(gram.T, right, alpha) for part, (gram, right) in self.folds]

    def weights(self, alpha: float) -> np.ndarray:
        return linalg.solve_triangular(self.root.T, _solve(*self.sums, alpha))


class RidgeOnRows:
    """Several times faster, where every row is a landmark and each fold trains on all the rest.

    With A = (ΦΦᵀ + alpha I)⁻¹, a fold F's held-out residuals are A[F, F]⁻¹ (A Y)[F].
    """

    def __init__(self, kernel: np.ndarray, wanted: np.ndarray, splits: list[Split]) -> None:
        self.root, self.wanted, self.splits = _root(kernel, JITTER), wanted, splits
        # ΦΦᵀ = K (K + JITTER I)⁻¹ K, of which only the lower triangle is read.
        self.gram = kernel.T + JITTER**2 * lapack.spotri(self.root, lower=True)[0]
        self.gram[np.diag_indices(len(kernel))] -= JITTER

    def held_out(self, alpha: float) -> list[np.ndarray]:
        root = _root(self.gram, _penalty(self.gram, alpha))
        inverse = lapack.strtri(root, lower=True, overwrite_c=True)[0].T  # A = inverse inverseᵀ
        halfway, scores = inverse.T @ self.wanted, []
        for _, test in self.splits:
            own = inverse[test]
            scores.append(self.wanted[test] - np.linalg.solve(own @ own.T, own @ halfway))
        return scores

    def weights(self, alpha: float) -> np.ndarray:
        duals = _solve(self.gram, self.wanted, alpha)
        return duals - JITTER * linalg.cho_solve((self.root, True), duals)


def _penalty(gram: np.ndarray, alpha: float) -> float:
    """The floor stands above the rounding errors of a 32-bit sum."""
    return max(alpha, 2e-7 * float(gram.trace()))


def _root(matrix: np.ndarray, penalty: float) -> np.ndarray:
    """The L for which L Lᵀ = matrix + penalty I."""
    ridged = matrix.astype(np.float32, order="F")
    ridged[np.diag_indices(len(ridged))] += penalty
    return linalg.cholesky(ridged, lower=True, overwrite_a=True)


def _solve(gram: np.ndarray, right: np.ndarray, alpha: float) -> np.ndarray:
    return linalg.cho_solve((_root(gram, _penalty(gram, alpha)), True), right)
