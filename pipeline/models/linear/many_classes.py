"""The linear SVM for hundreds of classes, whose dense weights would not fit in memory."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from pipeline.evaluation.thresholds import shared_threshold
from pipeline.models.base.parameters import POSITIVE, Allowed, one_of
from pipeline.models.base.per_class import (
    Column,
    SparseWeights,
    contenders,
    solve_svm,
    sparse_column,
)
from pipeline.models.base.protocol import Progress, no_progress
from pipeline.models.footprint import Footprint, Shape
from pipeline.splitting.folds import Split, divide, runs_of_neighbours
from pipeline.splitting.groups import given_or_equal_rows

CANDIDATES = (1.0, 0.3, 3.0, 0.1, 10.0)  # the earlier wins a tie
CLASSES_TO_CHOOSE_ON = 100
MOST_WEIGHTS = 30_000_000  # in all; each class keeps its largest


class ManyClassSVM(SparseWeights):
    """`LinearSVM`'s objective, with each class fitted to a sample of the other documents."""

    sets_threshold = True
    allowed: ClassVar[Allowed] = {"C": [POSITIVE, one_of("auto")]}

    def __init__(self, C: float | str = "auto", n_jobs: int = 1) -> None:
        self.C = C
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        groups: np.ndarray | None = None,
        progress: Progress = no_progress,
        times: np.ndarray | None = None,
    ) -> Self:
        X, members = self._training_data(X, y)
        splits = divide(members.T, given_or_equal_rows(groups, X), runs_of_neighbours(), 1, times)
        C, threshold = self._validate(X, members, splits)
        self.chosen_ = {"C": C} if self.C == "auto" else {}
        fitted = []
        for each in self._fit_classes(X, members, C):
            fitted.append(each)
            progress(len(fitted), len(members), "classes")
        self._keep(fitted)
        self.intercept_ -= threshold
        return self

    def footprint(self, shape: Shape) -> Footprint:
        stored = 8.0 * min(MOST_WEIGHTS, shape.classes * shape.terms)
        return Footprint(3 * stored + 4 * shape.rows * shape.classes + 30 * shape.entries, stored)

    def _fit_classes(
        self, X: sparse.csr_array, members: np.ndarray, C: float
    ) -> Iterator[tuple[Column, float]]:
        variances = np.ones(X.shape[1], np.float32)
        most = MOST_WEIGHTS // len(self.classes_)

        def fit(is_member: np.ndarray) -> tuple[Column, float]:
            weights, intercept = solve_svm(X, is_member, C * contenders(X, is_member), variances)
            return sparse_column(weights, most, min(1, C / min(CANDIDATES))), intercept

        threads = Parallel(self.n_jobs, backend="threading", return_as="generator")
        return threads(map(delayed(fit), members))

    def _validate(
        self, X: sparse.csr_array, members: np.ndarray, splits: list[Split]
    ) -> tuple[float, float]:
        """C, and the margin from which a label is given: at zero, rare ones would be missed."""
        candidates = CANDIDATES if self.C == "auto" else (float(self.C),)
        if not splits:
            return candidates[0], 0.0
        some = members[:: len(members) // CLASSES_TO_CHOOSE_ON + 1]
        rest, held = splits[0]
        held = held if self.multilabel_ else held[some[:, held].any(axis=0)]
        X_rest, X_held, true = X[rest], X[held], some[:, held].T

        def trial(C: float) -> tuple[float, float, float]:
            self._keep(list(self._fit_classes(X_rest, some[:, rest], C)))
            scores = self._scores(X_held)
            if self.multilabel_:
                return C, *shared_threshold(true, scores)
            return C, true[np.arange(len(true)), scores.argmax(axis=1)].sum(), 0.0

        C, _, threshold = max(map(trial, candidates), key=lambda result: result[1])
        return C, threshold
