"""Normal distributions with independent features, on rows that stay sparse."""

import numpy as np
from scipy import sparse

# Added to every variance, as a fraction of the largest feature variance: scikit-learn's
# `var_smoothing`.
ALPHAS = (1e-3, 1e-2, 1e-1, 1e-4, 1e-6, 1e-9)


class Points:
    """Rows with their squares, from which moments and densities are matrix products.

    Those products lose a small spread around a large value, so rows are measured from `origin`.
    """

    def __init__(self, X: sparse.csr_array, origin: np.ndarray) -> None:
        self.origin = origin
        self.values = X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array([origin])
        self.squares = self.values.power(2)

    @classmethod
    def centred(cls, X: sparse.csr_array) -> "Points":
        """Only columns without zeros are moved, which keeps the rows as sparse as they were."""
        full = np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0]
        return cls(X, np.where(full, X.mean(axis=0), 0))

    def moments(self, responsibilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weighted means and variances, both of shape (features, nodes)."""
        sizes = responsibilities.sum(axis=0)
        weights = responsibilities / np.where(sizes > 0, sizes, 1)
        mean = self.values.T @ weights
        return mean + self.origin[:, None], np.maximum(self.squares.T @ weights - mean**2, 0)

    def variances(self) -> np.ndarray:
        return self.moments(np.ones((self.values.shape[0], 1)))[1].ravel()

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Σ_f log N(x_f; mean, variance), of shape (rows, nodes)."""
        mean = mean - self.origin[:, None]
        constant = np.sum(np.log(2 * np.pi * variance) + mean**2 / variance, axis=0)
        return self.values @ (mean / variance) - (self.squares @ (1 / variance) + constant) / 2


def variance_unit(X: sparse.csr_array) -> float:
    """What alpha is a fraction of: the largest feature variance, or 1 if nothing varies."""
    return float(Points.centred(X).variances().max()) or 1.0
