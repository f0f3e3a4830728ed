"""A logistic or softmax regression on pairs of a document and a class."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

# Standard deviations of the normal priors.
SHARED_SPREAD = 0.7
INTERCEPT_SPREAD = 10.0
CLASS_BIAS_SPREAD = 0.6
CLASS_WEIGHT_SPREAD = 0.15


class Pairs(NamedTuple):
    """Each array starts with the axes (documents, classes considered for that document)."""

    classes: np.ndarray
    own: np.ndarray  # the features on which a class may differ from the others
    shared: np.ndarray  # the features with one weight for all classes


class PooledRegression(BaseEstimator):
    """All classes share one set of weights, and each departs from it as far as its data allow.

    That lets a class of three documents be calibrated by the thousands in other classes.
    """

    def __init__(self, multilabel: bool, n_classes: int) -> None:
        self.multilabel = multilabel
        self.n_classes = n_classes

    def fit(
        self, pairs: Pairs, is_true: np.ndarray, sample_weight: np.ndarray, prior: np.ndarray
    ) -> "PooledRegression":
        """A pair counts `sample_weight` times.

        `prior` holds the expected values of the first shared weights, which may not be negative.
        The others are expected to be 0.
        """
        shared = pairs.shared.reshape(is_true.size, pairs.shared.shape[2])
        width = shared.shape[1]
        mean = shared.sum(axis=0) / max(len(shared), 1)  # centring speeds up the search
        shared = np.column_stack([shared - mean, np.ones(len(shared))])
        class_spreads = np.r_[CLASS_BIAS_SPREAD, [CLASS_WEIGHT_SPREAD] * pairs.own.shape[2]]
        by_class = self._by_class(pairs, class_spreads)

        expected = np.zeros(width + 1 + by_class.shape[1])
        expected[: len(prior)] = prior
        precisions = np.ones_like(expected)
        precisions[:width], precisions[width] = SHARED_SPREAD**-2, INTERCEPT_SPREAD**-2

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logits = shared @ weights[: width + 1] + by_class @ weights[width + 1 :]
            loss, errors = self._loss(logits.reshape(is_true.shape), is_true, sample_weight)
            gradient = np.r_[errors.ravel() @ shared, errors.ravel() @ by_class]
            pull = precisions * (weights - expected)
            return loss + pull @ (weights - expected) / 2, gradient + pull

        bounds = [(0, None)] * len(prior) + [(None, None)] * (len(expected) - len(prior))
        with threadpool_limits(1):  # the same sums on any number of cores
            best = minimize(objective, expected, jac=True, bounds=bounds, tol=1e-6).x
        departures = best[width + 1 :].reshape(self.n_classes, -1) * class_spreads
        self.shared_weights_, self.class_weights_ = best[:width], departures[:, 1:]
        self.biases_ = departures[:, 0] + best[width] - (mean * best[:width]).sum()
        return self

    def logits(self, pairs: Pairs) -> np.ndarray:
        return (
            (pairs.shared * self.shared_weights_).sum(axis=2)
            + (pairs.own * self.class_weights_[pairs.classes]).sum(axis=2)
            + self.biases_[pairs.classes]
        )

    def _by_class(self, pairs: Pairs, spreads: np.ndarray) -> sparse.csr_array:
        """A row per pair, with a 1 and its own features in its class's block of columns."""
        values = np.insert(pairs.own, 0, 1, axis=2) * spreads
        columns = pairs.classes[..., None] * len(spreads) + np.arange(len(spreads))
        starts = np.arange(pairs.classes.size + 1) * len(spreads)
        shape = (pairs.classes.size, self.n_classes * len(spreads))
        return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape)

    def _loss(
        self, logits: np.ndarray, is_true: np.ndarray, sample_weight: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Cross-entropy, and its gradient in the logits."""
        if self.multilabel:
            losses = np.logaddexp(0, logits) - logits * is_true
            return (losses * sample_weight).sum(), (expit(logits) - is_true) * sample_weight
        log_probabilities = log_softmax(logits + np.log(sample_weight), axis=1)
        return -log_probabilities[is_true].sum(), np.exp(log_probabilities) - is_true
