"""One binary classifier per class, fitted side by side."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from pipeline.models.scores import gives_probabilities, margins_of, scores_and_labels, scores_of
from pipeline.processes import exit_with_parent

CERTAIN_MARGIN = 50.0


class OneVsRest(ClassifierMixin, BaseEstimator):
    """Fits a copy of `estimator` to each column of a 0/1 label matrix.

    `estimators_` holds a bool in place of an estimator for a column with only one value.
    """

    def __init__(self, estimator: Any, n_jobs: int = 1) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: np.ndarray,
        finished: Mapping[int, Any] | None = None,
        on_finish: Callable[[int, Any], None] | None = None,
    ) -> "OneVsRest":
        """`finished` holds columns fitted earlier; `on_finish` hears of each new one."""
        columns = np.asarray(y, dtype=np.int64).T
        fitted = dict(finished or {})
        tasks = [
            delayed(_fit_column)(self.estimator, X, column, number)
            for number, column in enumerate(columns)
            if number not in fitted
        ]
        with self._workers():
            for number, estimator in Parallel(self.n_jobs, return_as="generator_unordered")(tasks):
                fitted[number] = estimator
                if on_finish:
                    on_finish(number, estimator)
        self.estimators_ = [fitted[number] for number in range(len(columns))]
        self.classes_ = np.arange(len(columns))
        return self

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

    def _each(self, output: Callable[[Any], Any]) -> list[Any]:
        check_is_fitted(self)
        probabilities = gives_probabilities(self.estimator)
        binaries = [
            _Constant(binary, probabilities) if isinstance(binary, bool) else binary
            for binary in self.estimators_
        ]
        threads = self.n_jobs if getattr(self.estimator, "thread_safe", False) else 1
        return Parallel(threads, backend="threading")(map(delayed(output), binaries))

    def _workers(self) -> parallel_config:
        # Threads share X and start at once, but liblinear and others draw from one global RNG.
        if getattr(self.estimator, "thread_safe", False):
            return parallel_config("threading")
        return parallel_config(
            "loky",
            inner_max_num_threads=1,
            max_nbytes=None,
            initializer=exit_with_parent,
            initargs=(os.getpid(),),
        )


def _fit_column(template: Any, X: Any, column: np.ndarray, number: int) -> tuple[int, Any]:
    if column.min() == column.max():
        return number, bool(column[0])
    estimator = clone(template)
    estimator.fit(X, column)
    return number, estimator


class _Constant:
    """Stands in for a class that every training document has, or that none has."""

    def __init__(self, positive: bool, probabilities: bool) -> None:
        self.positive, self.probabilities = positive, probabilities

    @available_if(lambda self: self.probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        return np.tile([1.0 - self.positive, self.positive], (_length(X), 1))

    def decision_function(self, X: Any) -> np.ndarray:
        return np.full(_length(X), CERTAIN_MARGIN if self.positive else -CERTAIN_MARGIN)

    def labels_from_scores(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=1)


def _length(X: Any) -> int:
    return len(X) if isinstance(X, list) else X.shape[0]
