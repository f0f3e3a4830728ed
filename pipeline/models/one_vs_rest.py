"""One binary classifier per class, fitted side by side."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from pipeline.models.base.linear_scores import LinearScores, linear_form_of
from pipeline.models.base.protocol import (
    CheckpointStore,
    FitContext,
    Progress,
    abilities,
    best_params,
    count_rows,
    no_progress,
)
from pipeline.models.base.scores import (
    gives_probabilities,
    margins_of,
    scores_and_labels,
    scores_of,
)
from pipeline.models.footprint import Footprint, Shape
from pipeline.utils.processes import exit_with_parent
from pipeline.utils.terminal import say

CERTAIN_MARGIN = 50.0


class OneVsRest(ClassifierMixin, BaseEstimator):
    """Fits a copy of `estimator` to each column of a 0/1 label matrix.

    `estimators_` holds a bool in place of an estimator for a column with only one value.
    `settled` may hold, for each column, parameters that its copy gets.
    """

    def __init__(
        self, estimator: Any, n_jobs: int = 1, settled: list[dict[str, Any]] | None = None
    ) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs
        self.settled = settled

    def fit(
        self,
        X: Any,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        unlabelled: Any = None,
        progress: Progress = no_progress,
        checkpoints: CheckpointStore | None = None,
        times: np.ndarray | None = None,
    ) -> "OneVsRest":
        """Each finished column is kept in `checkpoints` under its number."""
        columns = np.asarray(y, dtype=np.int64).T
        fitted, tasks, fit_column = {}, [], _fit_column
        if abilities(self.estimator).thread_safe and self.n_jobs != 1:
            # OpenMP keeps its limit per thread, so a new thread would take every core.
            fit_column = partial(_on_one_core, ThreadpoolController().select(user_api="openmp"))
        for number, column in enumerate(columns):
            if checkpoints and (kept := checkpoints.get(str(number))) is not None:
                fitted[number] = kept
                continue
            own = checkpoints.within(f"unfinished-{number}") if checkpoints else None
            context = FitContext(groups, unlabelled, checkpoints=own, times=times)
            template = self.estimator
            if self.settled and self.settled[number]:
                template = clone(template).set_params(**self.settled[number])
            tasks.append(delayed(fit_column)(template, X, column, number, context))
        if fitted:
            say(f"Keeping {len(fitted)} finished classes.")
        progress(len(fitted), len(columns), "classes")
        with self._workers():
            for number, estimator in Parallel(self.n_jobs, return_as="generator_unordered")(tasks):
                fitted[number] = estimator
                if checkpoints:
                    checkpoints.keep(str(number), estimator)
                progress(len(fitted), len(columns), "classes")
        self.estimators_ = [fitted[number] for number in range(len(columns))]
        self.classes_ = np.arange(len(columns))
        return self

    def chosen_in_parts(self) -> dict[str, Any]:
        """`settled`, with what each column's copy chose. Nothing if none of them had a choice."""
        fitted = getattr(self, "estimators_", [])
        chosen = [{} if isinstance(binary, bool) else best_params(binary) for binary in fitted]
        if not any(chosen):
            return {}
        given = self.settled or [{}] * len(chosen)
        return {"settled": [before | new for before, new in zip(given, chosen, strict=True)]}

    @available_if(lambda self: abilities(self.estimator).footprint)
    def footprint(self, shape: Shape) -> Footprint:
        each = self.estimator.footprint(shape._replace(classes=2, multilabel=False))
        stored = shape.classes * each.stored
        return Footprint(stored + self.n_jobs * each.memory, stored)

    def predict(self, X: Any) -> np.ndarray:
        return self.scores_and_labels(X)[1].astype(np.int64)

    @available_if(lambda self: gives_probabilities(self.estimator))
    def predict_proba(self, X: Any) -> np.ndarray:
        return np.column_stack(self._each(lambda binary: scores_of(binary, X)[:, 1]))

    def decision_function(self, X: Any) -> np.ndarray:
        return np.column_stack(self._each(lambda binary: margins_of(binary, X)[:, 1]))

    def scores_and_labels(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        outputs = self._each(lambda binary: scores_and_labels(binary, X, multilabel=False))
        scores, labels = zip(*outputs, strict=True)
        return np.stack(scores, axis=1)[..., 1], np.stack(labels, axis=1)[..., 1]

    def linear_form(self) -> LinearScores | None:
        forms = list(filter(None, map(linear_form_of, self.estimators_)))
        return LinearScores.one_vs_rest(forms) if len(forms) == len(self.estimators_) else None

    def _each(self, output: Callable[[Any], Any]) -> list[Any]:
        check_is_fitted(self)
        probabilities = gives_probabilities(self.estimator)
        binaries = [
            _Constant(binary, probabilities) if isinstance(binary, bool) else binary
            for binary in self.estimators_
        ]
        threads = self.n_jobs if abilities(self.estimator).thread_safe else 1
        return Parallel(threads, backend="threading")(map(delayed(output), binaries))

    def _workers(self) -> parallel_config:
        # Threads share X and start at once, but liblinear and others draw from one global RNG.
        if abilities(self.estimator).thread_safe:
            return parallel_config("threading")
        return parallel_config(
            "loky",
            inner_max_num_threads=1,
            max_nbytes=None,
            initializer=exit_with_parent,
            initargs=(os.getpid(),),
        )


def _on_one_core(pools: ThreadpoolController, *arguments: Any) -> tuple[int, Any]:
    with pools.limit(limits=1):
        return _fit_column(*arguments)


def _fit_column(
    template: Any, X: Any, column: np.ndarray, number: int, context: FitContext
) -> tuple[int, Any]:
    if column.min() == column.max():
        return number, bool(column[0])
    estimator = clone(template)
    context.fit(estimator, X, column)
    return number, estimator


class _Constant:
    """Stands in for a class that every training document has, or that none has."""

    def __init__(self, positive: bool, probabilities: bool) -> None:
        self.positive, self.probabilities = positive, probabilities

    @available_if(lambda self: self.probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        return np.tile([1.0 - self.positive, self.positive], (count_rows(X), 1))

    def decision_function(self, X: Any) -> np.ndarray:
        return np.full(count_rows(X), CERTAIN_MARGIN if self.positive else -CERTAIN_MARGIN)

    def labels_from_scores(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=1)
