"""The sum of products for real-valued features: P(F|c) = Σ_h P(h|c) Π_f N(x_f; μ_fhc, σ²_fhc)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse

from pipeline.models.bayes.base import Candidates
from pipeline.models.bayes.em import Mixture, Nodes, log_share, sum_over_nodes
from pipeline.models.bayes.normal import ALPHAS, Points, variance_unit
from pipeline.models.bayes.seeding import group_points
from pipeline.models.bayes.three_layer import ThreeLayerClassifier


class GaussianThreeLayerBayes(ThreeLayerClassifier):
    """A mixture of axis-aligned Gaussians per class. With one node it is `GaussianNaiveBayes`.

    `alpha` times the largest feature variance is added to every variance. The other settings are
    those of `ThreeLayerBayes`, less `shrinkage`.
    """

    _takes_counts = False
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
