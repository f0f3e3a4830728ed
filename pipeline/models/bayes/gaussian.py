"""The sum of products for real-valued features: P(F|c) = Σ_h P(h|c) Π_f N(x_f; μ_fhc, σ²_fhc)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse

from pipeline.models.bayes.base import Candidates
from pipeline.models.bayes.em import Mixture, Nodes, group_points, log_share, sum_over_nodes
from pipeline.models.bayes.three_layer import ThreeLayerClassifier

# Added to every variance, as a fraction of the largest feature variance: scikit-learn's
# `var_smoothing`.
ALPHAS = (1e-3, 1e-2, 1e-1, 1e-4, 1e-6, 1e-9)


class GaussianThreeLayerBayes(ThreeLayerClassifier):
    """A mixture of axis-aligned Gaussians per class. With one node it is `GaussianNaiveBayes`.

    `alpha` times the largest feature variance is added to every variance. The other settings are
    those of `ThreeLayerBayes`, less `shrinkage`.
    """

    _auto: ClassVar[Candidates] = {"n_hidden": (1, 2, 4, 8, 16, 32), "alpha": ALPHAS}

    def _mixture(
        self, X: sparse.csr_array, rows: np.ndarray, n_nodes: int, alpha: float
    ) -> "PointMixture":
        return PointMixture(X[rows], n_nodes, alpha, variance_unit(X))

    def _log_likelihoods(
        self, X: sparse.csr_array, nodes: Nodes, alphas: Sequence[float]
    ) -> list[np.ndarray]:
        points = Points(X, nodes["origin"])
        variances = (nodes["variance"] + alpha * nodes["unit"] for alpha in alphas)
        return [
            sum_over_nodes(points.log_density(nodes["mean"], variance) + log_share(nodes))
            for variance in variances
        ]


class PointMixture(Mixture):
    """The observations are the class's points."""

    def __init__(self, X: sparse.csr_array, n_nodes: int, alpha: float, unit: float) -> None:
        self.points = Points.centred(X)
        self.n_nodes, self.alpha, self.unit = n_nodes, alpha, unit
        self.size = X.shape[0]

    def start(self, random: np.random.Generator) -> np.ndarray:
        spread = np.sqrt(self.points.variances() + self.alpha * self.unit)
        standardized = self.points.values @ sparse.diags_array(1 / spread)
        return group_points(standardized, self.n_nodes, random)

    def maximize(self, responsibilities: np.ndarray) -> Nodes:
        mean, variance = self.points.moments(responsibilities)
        return {
            "share": responsibilities.mean(axis=0),
            "mean": mean,
            "variance": variance,
            "origin": self.points.origin,
            "unit": self.unit,
        }

    def evaluate(self, nodes: Nodes) -> tuple[np.ndarray, float]:
        added = self.alpha * self.unit
        variance = nodes["variance"] + added
        # Adding to a variance is the exact M step if each point is blurred by that much noise.
        # Charging the blur here too keeps the objective from ever falling.
        blur = np.sum(added / variance, axis=0) / 2
        return self.points.log_density(nodes["mean"], variance) - blur + log_share(nodes), 0.0


class Points:
    """Sparse rows with their squares, from which normal moments and densities are matrix products.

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
