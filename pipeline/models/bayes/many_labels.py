"""The sum of products for hundreds of labels, each weighed against one model of all documents.

A model of "the rest" for each label would cost a pass of EM over the corpus, and with so many
labels the rest is nearly everything. docs/models/bayes.md has the equations.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from pipeline.evaluation.thresholds import calibrated_threshold
from pipeline.models.base.estimator import BaseClassifier
from pipeline.models.base.protocol import Progress, no_progress
from pipeline.models.bayes.base import Candidates
from pipeline.models.bayes.em import Nodes, log_share
from pipeline.models.bayes.multinomial import distinctive_terms
from pipeline.models.footprint import Footprint, Shape
from pipeline.splitting.folds import divide, runs_of_neighbours
from pipeline.splitting.groups import given_or_equal_rows

AUTO: Candidates = {"n_hidden": (1, 4), "alpha": (0.1, 0.3, 0.03, 1.0, 0.01, 3.0)}
MOST_HELD_OUT, BATCH = 2000, 1000  # documents
SHORTLIST = 20  # a document's likeliest labels, on which scores are scaled to log-odds


class ManyLabelBayes(BaseClassifier):
    """Takes a 0/1 label matrix. `model` is a `ThreeLayerBayes`, whose EM finds the hidden nodes."""

    fits_label_matrix = thread_safe = sets_threshold = True
    multilabel_ = True
    _takes_counts = True

    def __init__(
        self, model: Any, n_hidden: int | str = "auto", alpha: float | str = "auto"
    ) -> None:
        self.model = model
        self.n_hidden = n_hidden
        self.alpha = alpha

    def fit(
        self,
        X: Any,
        y: Any,
        groups: np.ndarray | None = None,
        progress: Progress = no_progress,
        times: np.ndarray | None = None,
    ) -> Self:
        X, y = self._training_data(X, y)
        grid = {k: AUTO[k] if (v := getattr(self, k)) == "auto" else (v,) for k in AUTO}
        splits = divide(y, given_or_equal_rows(groups, X), runs_of_neighbours(), 1, times)
        rest, held = splits[0] if splits else (np.arange(len(y)), np.arange(len(y)))
        held = held[:: len(held) // MOST_HELD_OUT + 1]

        trials = []
        for done, n_hidden in enumerate(grid["n_hidden"]):
            progress(done, len(grid["n_hidden"]) + 1, "fits")
            trial = clone(self)._learn_nodes(X[rest], y[rest], n_hidden, grid["alpha"][0])
            for alpha in grid["alpha"]:
                trial.alpha_ = alpha
                trials.append((*trial._calibrate(X[held], y[held]), n_hidden, alpha))
        # That threshold is half of the held-out F1, so the highest marks the best settings.
        self.threshold_, self.slopes_, n_hidden, self.alpha_ = max(trials, key=lambda it: it[0])
        self._learn_nodes(X, y, n_hidden, self.alpha_)
        settled = {"n_hidden": n_hidden, "alpha": self.alpha_}
        self.chosen_ = {key: settled[key] for key in grid if len(grid[key]) > 1}
        self.chosen_["threshold"] = self.threshold_
        return self

    def footprint(self, shape: Shape) -> Footprint:
        stored = 40.0 * shape.entries
        return Footprint(4 * stored + 4 * shape.rows * shape.classes, stored)

    def predict_log_odds(self, X: Any) -> np.ndarray:
        X = self._rows_to_score(X)
        log_odds, nodes = np.empty((X.shape[0], len(self.classes_))), self._nodes_side_by_side()
        for batch in gen_batches(X.shape[0], BATCH):
            log_odds[batch] = self._evidence(X[batch], *nodes) @ self.slopes_
        return log_odds

    def predict_proba(self, X: Any) -> np.ndarray:
        return expit(self.predict_log_odds(X))

    def top_terms(self, feature_names: Sequence[str], n: int = 10) -> dict[Any, list[list[str]]]:
        check_is_fitted(self)
        return dict(enumerate(distinctive_terms(self.nodes_, feature_names, n)))

    def _learn_nodes(self, X: sparse.csr_array, y: np.ndarray, n_hidden: int, alpha: float) -> Self:
        labels = sparse.csc_array(y)
        members = np.split(labels.indices, labels.indptr[1:-1])
        runs = iter(self.model.run_em_on(X, [it for it in members if len(it)], n_hidden, alpha))
        self.nodes_ = [next(runs).nodes if len(rows) else _no_nodes() for rows in members]
        self.log_sizes_ = np.log((np.diff(labels.indptr) + 0.5) / (len(y) + 1))
        totals = X.sum(axis=0) + 1
        self.background_ = totals / totals.sum()
        return self

    def _nodes_side_by_side(self) -> tuple[sparse.csr_array, np.ndarray]:
        """log P(f|h,c) − log P(f) = log_lift[f, node] + log_floor[node]."""
        width = len(self.background_)
        pseudo_counts, blocks = self.alpha_ * width, []
        for nodes in self.nodes_:
            own = nodes["counts"].tocsc()
            parts = own.data, nodes["terms"][own.indices], own.indptr
            blocks.append(sparse.csc_array(parts, (width, own.shape[1])))
        lift = sparse.hstack(blocks, "csc")
        log_floor = -np.log1p(lift.sum(axis=0) / pseudo_counts)
        lift.data = np.log1p(lift.data / (pseudo_counts * self.background_[lift.indices]))
        return lift.tocsr(), log_floor

    def _evidence(
        self, X: sparse.csr_array, log_lift: sparse.csr_array, log_floor: np.ndarray
    ) -> np.ndarray:
        """Of shape (documents, labels, 4): what the log-odds are a weighted sum of."""
        lengths = X.sum(axis=1)[:, None]
        shares = list(map(log_share, self.nodes_))
        by_node = (X @ log_lift).toarray() + lengths * log_floor + np.concatenate(shares)
        starts = np.cumsum([0, *map(len, shares[:-1])])
        # Words are not independent, so the evidence of n of them grows more slowly than n.
        ratios = np.logaddexp.reduceat(by_node, starts, axis=1) / np.sqrt(lengths + 1)
        behind = ratios - ratios.max(axis=1, keepdims=True)
        return np.stack(np.broadcast_arrays(ratios, behind, self.log_sizes_, 1.0), axis=2)

    def _calibrate(self, X: sparse.csr_array, y: np.ndarray) -> tuple[float, np.ndarray]:
        """The threshold that is best for these held-out documents, and the evidence's weights."""
        evidence, slopes = self._evidence(X, *self._nodes_side_by_side()), np.array([1.0, 0, 1, 0])
        ranks = np.argsort(np.argsort(-evidence[..., 0], axis=1, kind="stable"), axis=1)
        is_used = y | (ranks < SHORTLIST) | (ranks % SHORTLIST == 0)
        sample_weight = np.where(y | (ranks < SHORTLIST), 1.0, SHORTLIST)
        if y.any() and not y[is_used].all():
            regression = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
            slopes = regression.fit(evidence[is_used], y[is_used], sample_weight[is_used]).coef_[0]
        return calibrated_threshold(y[is_used], expit(evidence[is_used] @ slopes)), slopes


def _no_nodes() -> Nodes:
    """For a label that no document has."""
    return {"share": np.ones(1), "terms": np.zeros(0, np.int32), "counts": sparse.csr_array((0, 1))}
