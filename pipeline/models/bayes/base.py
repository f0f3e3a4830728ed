"""What every Bayes model shares: `auto` settings, and prediction from P(F, c)."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from pipeline.models.base.estimator import BaseClassifier
from pipeline.models.base.parameters import POSITIVE, Allowed, one_of
from pipeline.models.base.protocol import Progress, no_progress
from pipeline.models.base.scores import log_odds
from pipeline.splitting.folds import Split, divide, runs_of_neighbours
from pipeline.splitting.groups import given_or_equal_rows

ENOUGH_HELD_OUT = 3000  # documents; later folds are skipped
MOST_SCORES = 2_000_000  # of a fold: its documents times the classes

Choice = dict[str, Any]  # a value for each setting that may be `auto`
Candidates = dict[str, tuple[Any, ...]]


class BayesClassifier(BaseClassifier, ABC):
    """A variant supplies its joint log-likelihood. Inside, X is CSR and y holds class numbers."""

    thread_safe = True
    # What `auto` tries for each setting. The earlier value wins a tie.
    _auto: ClassVar[Candidates]
    allowed: ClassVar[Allowed] = {
        "alpha": [one_of("auto"), POSITIVE],
    }

    @abstractmethod
    def _fit(self, X: sparse.csr_array, y: np.ndarray, settings: Choice) -> None: ...

    @abstractmethod
    def _joint_log_likelihood(self, X: sparse.csr_array) -> np.ndarray:
        """log P(F, c), of shape (documents, classes)."""

    @abstractmethod
    def _trials(
        self, X: sparse.csr_array, y: np.ndarray, held_out: sparse.csr_array, grid: Candidates
    ) -> Iterator[tuple[Choice, np.ndarray]]:
        """Each combination in the grid, with its joint log-likelihood of the held-out rows."""

    def fit(
        self,
        X: Any,
        y: Any,
        groups: np.ndarray | None = None,
        progress: Progress = no_progress,
        times: np.ndarray | None = None,
    ) -> Self:
        X, y = self._training_data(X, y)
        given = {name: getattr(self, name) for name in self._auto}
        grid = {name: self._auto[name] if v == "auto" else (v,) for name, v in given.items()}
        settings = {name: values[0] for name, values in grid.items()}
        if any(len(values) > 1 for values in grid.values()):
            groups = given_or_equal_rows(groups, X)
            splits = divide(y, groups, runs_of_neighbours(), ENOUGH_HELD_OUT, times)
            settings |= self._choose(X, y, splits, grid, progress)
        self.chosen_ = {name: settings[name] for name in given if given[name] == "auto"}
        self._fit(X, y, settings)
        return self

    def _choose(
        self,
        X: sparse.csr_array,
        y: np.ndarray,
        splits: list[Split],
        grid: Candidates,
        progress: Progress,
    ) -> Choice:
        """The settings that classify the most held-out documents correctly, if any are held out."""
        correct: Counter[tuple] = Counter()
        for done, (train, test) in enumerate(splits):
            progress(done, len(splits) + 1, "fits")  # the last is on every row
            test = test[:: len(test) * len(self.classes_) // MOST_SCORES + 1]
            # As in a real test, terms and classes that training never saw are unknown.
            terms = np.flatnonzero(np.bincount(X[train].indices))
            classes, numbers = np.unique(y[train], return_inverse=True)
            if not len(terms):
                continue
            for settings, joint in self._trials(
                X[train][:, terms], numbers, X[test][:, terms], grid
            ):
                correct[tuple(settings.items())] += np.sum(classes[joint.argmax(axis=1)] == y[test])
        progress(len(splits), len(splits) + 1, "fits")
        return dict(max(correct, key=correct.__getitem__, default=()))

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """log P(F, c), of shape (documents, classes)."""
        return self._joint_log_likelihood(self._rows_to_score(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return log_softmax(self.predict_joint_log_proba(X), axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    # Not `decision_function`: scikit-learn's check of that method fits on negative counts.
    def predict_log_odds(self, X: Any) -> np.ndarray:
        """Each class against the rest, (documents, classes). It never saturates as P(c|F) does."""
        return log_odds(self.predict_joint_log_proba(X))
