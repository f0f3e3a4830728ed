"""The sum of products as a network, trained by conditional likelihood from EM's solution.

    score(h, c) = b_hc + Σ_f x_f w_fhc        P(c|x) ∝ Σ_h exp score(h, c)

EM's model has w = log P(f|h,c) and b = log P(h, c). docs/models/bayes.md has the objective.
"""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import OptimizeResult, minimize
from scipy.special import logsumexp, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from pipeline.models.base.estimator import BaseClassifier
from pipeline.models.base.parameters import POSITIVE, SEED, Allowed, integer, interval, one_of
from pipeline.models.base.protocol import Progress, no_progress
from pipeline.models.base.scores import log_odds
from pipeline.models.bayes.em import Nodes, log_share
from pipeline.models.bayes.gaussian import GaussianThreeLayerBayes, Points
from pipeline.models.bayes.multinomial import distinctive_terms
from pipeline.models.bayes.sum_of_products import NodePrior, ThreeLayerBayes
from pipeline.models.footprint import Footprint, Shape

NODES_FOR_TEXT, NODES_FOR_POINTS = 3, 16
SHRINKAGE, ADDED_VARIANCE = 0.5, 1e-3  # of the two models that EM fits
RATIO_PSEUDO_COUNT, LEAST_RATIO = 0.3, 0.05
EMPTY = -1e30  # the bias of a node with no documents
BIAS_SPREAD = 0.3


class Start(NamedTuple):
    """Where training starts, and how freely each weight may move from there."""

    weights: np.ndarray  # (terms, classes, nodes)
    biases: np.ndarray  # (classes, nodes)
    spreads: np.ndarray  # (terms, classes): of the move that all of a class's nodes share
    own: np.ndarray  # flat positions in `weights` that also move by themselves


class Objective:
    """What training minimises: −Σ log P(class | document), plus a pull towards the start.

    It is a function of the moves, in units of their spreads: the shared, the own, then the biases'.
    """

    def __init__(self, X: sparse.csr_array, y: np.ndarray, start: Start, C: float) -> None:
        self.X, self.y, self.start, self.C = X.astype(np.float32), y, start, C
        self.by_term = self.X.T.tocsr()
        self.ends = np.cumsum([start.spreads.size, len(start.own)])
        self.size = self.ends[-1] + start.biases.size

    def parameters(self, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        start, (shared, own, of_biases) = self.start, np.split(moves, self.ends)
        shared = shared.reshape(start.spreads.shape).astype(np.float32) * start.spreads
        weights = start.weights + shared[..., None]
        weights.reshape(-1)[start.own] += own
        return weights, start.biases + BIAS_SPREAD * of_biases.reshape(start.biases.shape)

    def __call__(self, moves: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss and its gradient."""
        start, (weights, biases) = self.start, self.parameters(moves)
        sums = self.X @ weights.reshape(len(weights), -1)
        scores = sums.reshape(-1, *biases.shape) + biases  # (documents, classes, nodes)
        true = np.arange(len(self.y)), self.y
        log_all = logsumexp(scores, axis=(1, 2), keepdims=True)
        log_true = logsumexp(scores[true], axis=1, keepdims=True)
        loss = log_all.sum() - log_true.sum() + moves @ moves / (2 * self.C)

        # A score's gradient is P(h, c | x), less P(h | c, x) if c is the true class.
        errors = np.exp(scores - log_all)
        errors[true] -= np.exp(scores[true] - log_true)
        gradient = self.by_term @ errors.reshape(sums.shape).astype(np.float32)
        parts = (
            (gradient.reshape(weights.shape).sum(axis=2) * start.spreads).ravel(),
            gradient.ravel()[start.own],
            BIAS_SPREAD * errors.sum(axis=0).ravel(),
        )
        return loss, np.concatenate(parts) + moves / self.C


class ConditionalBayes(BaseClassifier):
    """Three-layer Bayes, refitted to tell the classes apart.

    EM's weights are multiplied by `trust`, and a normal prior with a variance of `C` is centred
    there. Rows that are dense or have negative values are points, whose nodes start as Gaussians.
    """

    thread_safe = True
    allowed: ClassVar[Allowed] = {
        "n_hidden": [one_of("auto"), integer(1)],
        "alpha": [POSITIVE],
        "trust": [interval(0, 1, closed="right")],
        "C": [POSITIVE],
        "max_iter": [integer(0)],
        "random_state": [SEED],
    }

    def __init__(
        self,
        n_hidden: int | str = "auto",
        alpha: float = 0.02,
        trust: float = 0.15,
        C: float = 100.0,
        max_iter: int = 30,
        random_state: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.trust = trust
        self.C = C
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, progress: Progress = no_progress) -> Self:
        X, y = self._training_data(X, y)
        are_points = (X.data < 0).any() or X.nnz > 0.9 * np.prod(X.shape)
        # Far from zero, float32 would lose the points' spread.
        self.origin_ = Points.centred(X).origin if are_points else None
        X = self._centred(X)
        usual = NODES_FOR_POINTS if are_points else NODES_FOR_TEXT
        self.chosen_ = {"n_hidden": usual} if self.n_hidden == "auto" else {}
        n_hidden = int(self.chosen_.get("n_hidden", self.n_hidden))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            start = (self._from_gaussians if are_points else self._from_counts)(X, y, n_hidden)
        objective = Objective(X, y, start, self.C)
        self.history_: list[dict[str, float]] = []

        def record(intermediate_result: OptimizeResult) -> None:
            self.history_.append({"objective": -intermediate_result.fun / len(y)})
            progress(len(self.history_), self.max_iter, "iterations")

        moves = np.zeros(objective.size)
        options = {"maxiter": self.max_iter, "maxcor": 5, "ftol": 0}
        with threadpool_limits(1):  # the same sums on any number of cores
            if self.max_iter:
                moves = minimize(
                    objective, moves, jac=True, method="L-BFGS-B", callback=record, options=options
                ).x
        self.weights_, self.biases_ = objective.parameters(moves)
        self.n_iter_ = len(self.history_)
        self.nodes_ = [self._nodes(X[y == label], label) for label in range(len(self.classes_))]
        return self

    def footprint(self, shape: Shape) -> Footprint:
        nodes = NODES_FOR_TEXT if self.n_hidden == "auto" else int(self.n_hidden)
        cells = shape.terms * shape.classes  # the optimiser holds about 25 numbers for each
        by_row = 20 * shape.rows * shape.classes * nodes + 100 * shape.entries
        return Footprint(cells * (200 + 20 * nodes) + by_row, 4.0 * cells * nodes)

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._logits(X), axis=1)

    def predict_log_odds(self, X: Any) -> np.ndarray:
        return log_odds(self._logits(X))

    def top_terms(self, feature_names: Sequence[str], n: int = 10) -> dict[Any, list[list[str]]]:
        """As `ThreeLayerBayes.top_terms`, by the documents that each node takes after training."""
        check_is_fitted(self)
        listings = distinctive_terms(self.nodes_, feature_names, n)
        return dict(zip(self.classes_.tolist(), listings, strict=True))

    def _logits(self, X: Any) -> np.ndarray:
        X = self._centred(self._rows_to_score(X)).astype(np.float32)
        sums = X @ self.weights_.reshape(len(self.weights_), -1)
        return logsumexp(sums.reshape(-1, *self.biases_.shape) + self.biases_, axis=2)

    def _centred(self, X: sparse.csr_array) -> sparse.csr_array:
        return X if self.origin_ is None else Points(X, self.origin_).values

    def _nodes(self, documents: sparse.csr_array, label: int) -> Nodes:
        taken = softmax(documents @ self.weights_[:, label] + self.biases_[label], axis=1)
        terms = np.unique(documents.indices)
        counts = abs(documents[:, terms]).T @ np.where(taken > 0.01, taken, 0)
        return {"share": taken.mean(axis=0), "terms": terms, "counts": sparse.csr_array(counts)}

    def _from_counts(self, X: sparse.csr_array, y: np.ndarray, n_hidden: int) -> Start:
        em = ThreeLayerBayes(n_hidden, self.alpha, SHRINKAGE, random_state=self.random_state)
        weights, biases = _blank(em.fit(X, y))
        is_own, totals = np.zeros(weights.shape, bool), np.zeros(weights.shape[:2], np.float32)
        for label, nodes in enumerate(em.nodes_):
            counts, terms = nodes["counts"].toarray(), nodes["terms"]
            used = slice(counts.shape[1])
            prior = NodePrior(counts.sum(axis=1), counts.shape[1], self.alpha, SHRINKAGE)
            log_lift, log_floor = prior.log_probabilities(counts, X.shape[1])
            weights[:, label, used] = log_floor
            weights[terms, label, used] += log_lift
            biases[label, used] = log_share(nodes) + em.class_log_prior_[label]
            is_own[terms, label, used], totals[terms, label] = (
                counts > self.alpha,
                counts.sum(axis=1),
            )
        weights *= self.trust
        biases = (self.trust * biases).clip(min=EMPTY)
        return Start(weights, biases, _spreads(X, totals), np.flatnonzero(is_own))

    def _from_gaussians(self, X: sparse.csr_array, y: np.ndarray, n_hidden: int) -> Start:
        """With one variance for all nodes, the squares of x cancel and the scores are linear."""
        em = GaussianThreeLayerBayes(n_hidden, ADDED_VARIANCE, random_state=self.random_state)
        weights, biases = _blank(em.fit(X, y))
        variances = [it["variance"] @ it["share"] + ADDED_VARIANCE * it["unit"] for it in em.nodes_]
        variance = (np.exp(em.class_log_prior_) @ variances)[:, None]
        for label, nodes in enumerate(em.nodes_):
            mean, used = nodes["mean"], slice(len(nodes["share"]))
            weights[:, label, used] = mean / variance
            biases[label, used] = log_share(nodes) + em.class_log_prior_[label]
            biases[label, used] -= (mean**2 / variance).sum(axis=0) / 2
        spreads = np.ones(weights.shape[:2], np.float32)
        biases = (self.trust * biases).clip(min=EMPTY)
        return Start(self.trust * weights, biases, spreads, np.arange(weights.size))


def _blank(em: Any) -> tuple[np.ndarray, np.ndarray]:
    """Weights of shape (terms, classes, nodes), and biases that mark every node as empty."""
    shape = len(em.nodes_), max(len(nodes["share"]) for nodes in em.nodes_)
    return np.zeros((em.n_features_in_, *shape), np.float32), np.full(shape, -np.inf)


def _spreads(X: sparse.csr_array, totals: np.ndarray) -> np.ndarray:
    """A term's weight for a class moves more freely, the more naive Bayes says that it tells."""
    share = (totals.sum(axis=0) + 1) / (totals.sum() + 2)
    inside, outside = totals / share, (totals.sum(axis=1, keepdims=True) - totals) / (1 - share)
    ratios = np.log((inside + RATIO_PSEUDO_COUNT) / (outside.clip(min=0) + RATIO_PSEUDO_COUNT))
    variances = np.abs(ratios).clip(min=LEAST_RATIO)
    energy = np.bincount(X.indices, X.data**2, X.shape[1]) + 1e-12
    return np.sqrt(variances / (energy @ variances / energy.sum())).astype(np.float32)
