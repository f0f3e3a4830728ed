"""The classifier on a frozen encoder's vectors: calibrated kernel ridge regression."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from pipeline.evaluation.thresholds import calibrated_threshold
from pipeline.models.base.logit_classifier import LogitClassifier
from pipeline.models.base.parameters import POSITIVE, SEED, Allowed, integer, one_of
from pipeline.models.encoders.kernel_ridge import RidgeOnLandmarks, RidgeOnRows
from pipeline.splitting.folds import Split, divide, shuffled

ALPHAS = (0.03, 0.1, 0.3, 1.0, 3.0)
FOLDS, ENOUGH_HELD_OUT = 10, 2500
USUAL_SLOPE = 10.0  # from a ridge score to a logit, before any evidence


class KernelHead(LogitClassifier):
    """Ridge regression to 0 and 1 with the kernel exp(−`gamma` ‖x − x′‖²) on centred unit vectors.

    Of more documents than `landmarks`, a sample spans the solution (Nyström's method).
    """

    takes_text = False
    allowed: ClassVar[Allowed] = {
        "alpha": [POSITIVE, one_of("auto")],
        "gamma": [POSITIVE],
        "landmarks": [integer(1)],
        "random_state": [SEED],
    }

    def __init__(
        self,
        alpha: float | str = "auto",
        gamma: float = 0.5,
        landmarks: int = 3000,
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.gamma = gamma
        self.landmarks = landmarks
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, groups: np.ndarray | None = None, times: np.ndarray | None = None
    ) -> Self:
        X, targets = self._training_data(X, y)
        X, seed = X.astype(np.float32, copy=False), self.random_state or 0
        self.centre_, self.shares_ = X.mean(axis=0), targets.mean(axis=0, dtype=np.float32)
        X, wanted = self._centred(X), targets - self.shares_
        self.points_ = X[_sample(targets, self.landmarks, seed)]

        groups = np.arange(len(X)) if groups is None else groups
        splits = divide(targets, groups, shuffled([1] * FOLDS, seed), ENOUGH_HELD_OUT, times)
        is_plain = all(len(train) + len(test) == len(X) for train, test in splits)
        ridge: RidgeOnRows | RidgeOnLandmarks
        if is_plain and len(X) == len(self.points_):
            ridge = RidgeOnRows(self._kernel(X), wanted, splits)
        else:
            ridge = RidgeOnLandmarks(self._kernel, X, self.points_, wanted, splits)
        alpha = self._calibrate(ridge.held_out, splits, targets)
        self.weights_ = ridge.weights(alpha).astype(np.float32)
        return self

    def _calibrate(
        self,
        held_out: Callable[[float], list[np.ndarray]],
        splits: list[Split],
        targets: np.ndarray,
    ) -> float:
        """Settles alpha, and the line from scores to logits, on each split's held-out scores."""
        truth = np.vstack([targets[:0], *(targets[test] for _, test in splits)])
        # A class that a fold's training rows lack says nothing about the others' scores.
        unseen = [targets[test] & ~targets[train].any(axis=0) for train, test in splits]
        is_fair = ~np.vstack([targets[:0], *unseen]).any(axis=1)

        @cache
        def trial(alpha: float) -> tuple[float, np.ndarray, np.ndarray]:
            fair = np.vstack([truth[:0], *held_out(alpha)])[is_fair] + self.shares_
            return *_fit_line(fair, truth[is_fair], self.multilabel_), fair

        alpha = _downhill(lambda it: trial(it)[0]) if self.alpha == "auto" else float(self.alpha)
        self.held_out_loss_, self.line_, scores = trial(alpha)
        self.chosen_ = {"alpha": alpha}
        if self.multilabel_:
            probabilities = expit(np.polyval(self.line_, scores))
            self.chosen_["threshold"] = self.threshold_ = calibrated_threshold(
                truth[is_fair], probabilities
            )
        return alpha

    def _rows(self, X: Any, reset: bool) -> np.ndarray:
        return np.asarray(X)

    def _logits(self, X: np.ndarray) -> np.ndarray:
        scores = self._kernel(self._centred(X.astype(np.float64))) @ self.weights_ + self.shares_
        return np.polyval(self.line_, scores)

    def _centred(self, X: np.ndarray) -> np.ndarray:
        X = X - self.centre_
        return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-6)

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        return np.exp(2 * self.gamma * (X @ self.points_.T - 1))


def _sample(targets: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Rows at random, and of a small class more than its share."""
    rarity = (targets / targets.sum(axis=0) ** 0.5).max(axis=1).clip(min=len(targets) ** -0.5)
    waits = np.random.default_rng(seed).exponential(size=len(targets)) / rarity
    return np.sort(np.argsort(waits)[:count])


def _downhill(loss: Callable[[float], float]) -> float:
    """From the middle of ALPHAS to the nearest lowest point."""
    at = len(ALPHAS) // 2
    for step in (-1, 1):
        while 0 <= at + step < len(ALPHAS) and loss(ALPHAS[at + step]) < loss(ALPHAS[at]):
            at += step
    return ALPHAS[at]


def _fit_line(scores: np.ndarray, truth: np.ndarray, multilabel: bool) -> tuple[float, np.ndarray]:
    """The log-loss per document, and the slope and offset that minimise it, near the usual ones."""
    usual, scores = USUAL_SLOPE * np.array([1, -0.5]), scores.astype(np.float64)

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits = line[0] * scores + line[1]
        if multilabel:
            total, errors = np.logaddexp(0, np.where(truth, -logits, logits)).sum(), expit(logits)
        else:
            logs = log_softmax(logits, axis=1)
            total, errors = -logs[truth].sum(), np.exp(logs)
        errors -= truth
        pull = (line - usual) / USUAL_SLOPE**2 * 4
        return total + pull @ (line - usual) / 2, np.array(
            [(errors * scores).sum(), errors.sum()]
        ) + pull

    if not len(scores):
        return 0.0, usual
    found = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=[(0.1, None), (None, None)])
    return float(found.fun) / len(scores), found.x
