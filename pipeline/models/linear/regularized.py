"""A linear SVM and logistic regression that choose their own C on validation data."""

from functools import cache
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from pipeline.models.base.estimator import MarginClassifier
from pipeline.models.base.linear_scores import LinearScores
from pipeline.models.base.parameters import POSITIVE, SEED, Allowed, one_of
from pipeline.models.base.scores import gives_probabilities
from pipeline.models.footprint import Footprint, Shape, dense_weights
from pipeline.models.linear.many_classes import ManyClassSVM
from pipeline.splitting.folds import divide, runs_of_neighbours
from pipeline.splitting.groups import given_or_equal_rows

ENOUGH_HELD_OUT = 1000  # rows
MAX_SEARCH_ROWS = 25_000  # C is chosen on a stratified sample of a larger set
TRIAL_TOLERANCE = 0.01  # leaves margins within about 0.0003 of the optimum's, and is quicker
MUCH_WORK = 500_000  # multiplications in a pass; with fewer, no shortcut is worth taking
MOST_FILLED = 0.1  # of the cells of a matrix that dual descent suits


class RegularizedClassifier(MarginClassifier):
    """One weight vector per class, from the scikit-learn estimator that a subclass supplies."""

    takes_columns = True
    allowed: ClassVar[Allowed] = {
        "C": [POSITIVE, one_of("auto")],
    }
    _candidates: ClassVar[tuple[float, ...]]  # ascending; the search starts in the middle
    _copies: ClassVar[int]  # of the weights, at the peak of a fit

    def __init__(self, C: float | str = "auto") -> None:
        self.C = C

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
    ) -> Self:
        rows, numbers = self._training_data(X, y)
        # Threaded BLAS sums in another order, which would change the coefficients' last digits.
        with threadpool_limits(1):
            C = self._choose_c(rows, numbers, groups, times) if self.C == "auto" else self.C
            fitted = self._fitted(self._estimator().set_params(C=C), rows, numbers)
        self.chosen_ = {"C": C} if self.C == "auto" else {}
        self.coef_ = np.asfortranarray(fitted.coef_)  # so that X @ coef_.T copies nothing
        self.intercept_ = fitted.intercept_
        return self

    def footprint(self, shape: Shape) -> Footprint:
        weights = shape.terms * (shape.classes if shape.classes > 2 else 1)
        return dense_weights(weights, self._copies)

    def linear_form(self) -> LinearScores:
        return LinearScores.of(self.coef_, self.intercept_, logits=gives_probabilities(self))

    def _estimator(self) -> BaseEstimator:
        raise NotImplementedError

    def _fitted(
        self, estimator: Any, X: sparse.csr_array, y: np.ndarray, trial: bool = False
    ) -> Any:
        raise NotImplementedError

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        return X @ self.coef_.T + self.intercept_

    def _choose_c(
        self,
        X: sparse.csr_array,
        y: np.ndarray,
        groups: np.ndarray | None,
        times: np.ndarray | None,
    ) -> float:
        """Walk up the candidates until the validation mistakes rise; if in vain, walk down."""
        stride = ceil(len(y) / MAX_SEARCH_ROWS)
        sample = np.sort(
            np.hstack([np.flatnonzero(y == label)[::stride] for label in np.unique(y)])
        )
        groups = given_or_equal_rows(groups, X)[sample]
        times = None if times is None else times[sample]
        # Each fold keeps its own estimator, which may start from its previous solution.
        folds = [
            (sample[train], sample[test], self._estimator())
            for train, test in divide(
                y[sample], groups, runs_of_neighbours(), ENOUGH_HELD_OUT, times
            )
            if np.ptp(y[sample[train]])  # the past may hold only one class
        ]

        @cache
        def mistakes(place: int) -> float:
            if not 0 <= place < len(self._candidates):
                return np.inf
            total = 0
            for train, held, estimator in folds:
                estimator.set_params(C=self._candidates[place])
                self._fitted(estimator, X[train], y[train], trial=True)
                total += int(np.count_nonzero(estimator.predict(X[held]) != y[held]))
            return total

        best = middle = len(self._candidates) // 2
        for step in (1, -1):
            place = middle + step
            while mistakes(best) >= mistakes(place):
                if mistakes(place) < mistakes(best):
                    best = place
                place += step
            if best != middle:
                break
        return self._candidates[best]


class LinearSVM(RegularizedClassifier):
    """scikit-learn's `LinearSVC`: squared hinge loss, each class against the rest."""

    allowed: ClassVar[Allowed] = {
        **RegularizedClassifier.allowed,
        "random_state": [SEED],
    }
    _candidates = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
    _copies = 7
    thread_safe = False  # liblinear shuffles with one random generator per process

    def __init__(self, C: float | str = "auto", random_state: int | None = None) -> None:
        super().__init__(C)
        self.random_state = random_state

    def for_many_classes(self, multilabel: bool) -> ManyClassSVM:
        return ManyClassSVM(self.C)

    def _estimator(self) -> LinearSVC:
        return LinearSVC(max_iter=10_000, random_state=self.random_state)

    def _fitted(
        self, estimator: Any, X: sparse.csr_array, y: np.ndarray, trial: bool = False
    ) -> Any:
        is_dual = X.shape[0] < X.shape[1]  # as liblinear decides
        if trial and is_dual and X.nnz * len(self.classes_) > MUCH_WORK:
            estimator.set_params(tol=TRIAL_TOLERANCE)
        return estimator.fit(X, y)


class MaxEnt(RegularizedClassifier):
    """scikit-learn's `LogisticRegression`: multinomial, with an L2 penalty."""

    _candidates = (0.1, 1.0, 10.0, 100.0, 1000.0, 10_000.0, 100_000.0)
    _copies = 14

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return np.column_stack([expit(-scores), expit(scores)])
        return softmax(scores, axis=1)

    def _estimator(self) -> LogisticRegression:
        # At the default tolerance, a large C stops well short of its optimum on sparse rows.
        return LogisticRegression(solver="newton-cg", tol=1e-6, warm_start=True)

    def _fitted(
        self, estimator: Any, X: sparse.csr_array, y: np.ndarray, trial: bool = False
    ) -> Any:
        classes, numbers = np.unique(y, return_inverse=True)
        is_text = X.nnz < MOST_FILLED * X.shape[0] * X.shape[1]
        if is_text and len(classes) > 2 and X.nnz * len(classes) > MUCH_WORK:
            from pipeline.models.linear.softmax_descent import near_optimum

            weights, estimator.intercept_ = near_optimum(X, numbers, estimator.C)
            estimator.coef_ = weights.T
        return estimator.fit(X, y)
