"""From the members' scores to calibrated log-odds."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

FLOOR = -3.0  # the standardised score of a class that a member never saw
WEIGHT_PENALTY, BIAS_PENALTY = 2.0, 3.0
START_TOTAL = 2.0  # the members' summed weight, before any evidence


class Combiner(BaseEstimator):
    """A logistic or softmax regression whose weights all classes share."""

    def __init__(self, multilabel: bool) -> None:
        self.multilabel = multilabel

    def fit(self, scores: np.ndarray, targets: np.ndarray, all_targets: np.ndarray) -> "Combiner":
        """`scores` has shape (documents, classes, members); `sizes` is each class's share."""
        _, classes, members = scores.shape
        known = scores[~np.isnan(scores[..., 0])]
        self.centre_ = known.mean(axis=0, dtype=np.float64) if len(known) else np.zeros(members)
        self.scale_ = known.std(axis=0, dtype=np.float64) if len(known) else np.ones(members)
        self.scale_[self.scale_ < 1e-9] = 1
        sizes = all_targets.mean(axis=0)
        self.log_sizes_ = np.log(sizes) - np.log(sizes).mean()
        fair = ~(np.isnan(scores[..., 0]) & targets).any(axis=1)
        features, targets = self._features(scores[fair]), targets[fair]
        width = features.shape[2]
        start = np.zeros(width + classes)
        start[:members] = START_TOTAL / members
        penalties = np.repeat([WEIGHT_PENALTY, BIAS_PENALTY], [width, classes])
        penalties[width - 1] = 0.01

        def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            logits = features @ parameters[:width] + parameters[width:]
            if self.multilabel:
                loss, errors = np.logaddexp(0, logits).sum() - logits[targets].sum(), expit(logits)
            else:
                logits = log_softmax(logits, axis=1)
                loss, errors = -logits[targets].sum(), np.exp(logits)
            errors -= targets
            gradient = np.r_[errors.ravel() @ features.reshape(-1, width), errors.sum(axis=0)]
            pull = penalties * (parameters - start)
            return loss + pull @ (parameters - start) / 2, gradient + pull

        bounds = [(0, None)] * (2 * members) + [(None, None)] * (len(start) - 2 * members)
        with threadpool_limits(1):
            best = minimize(objective, start, jac=True, bounds=bounds, tol=1e-6).x
        self.weights_, self.biases_ = best[:width], best[width:]
        return self

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return (self._features(scores) * self.weights_).sum(axis=2) + self.biases_

    def member_shares(self) -> np.ndarray:
        weights = self.weights_[: len(self.centre_)]
        return weights / max(weights.sum(), 1e-12)

    def _features(self, scores: np.ndarray) -> np.ndarray:
        own = np.nan_to_num((scores - self.centre_) / self.scale_, nan=FLOOR)
        ranked = np.sort(own, axis=1)
        best, second = ranked[:, -1:], ranked[:, -2:][:, :1]
        sizes = np.broadcast_to(self.log_sizes_[:, None], (*own.shape[:2], 1))
        return np.concatenate([own, -np.where(own == best, second, best), sizes, 0 * sizes + 1], 2)
