"""A linear SVM and logistic regression that choose their own C on validation data."""

from functools import cache
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from threadpoolctl import threadpool_limits

from pipeline.models.linear.base import LinearClassifier

FOLDS = 5
ENOUGH_VALIDATION_ROWS = 1000


class RegularizedClassifier(LinearClassifier):
    """One weight vector per class, from the scikit-learn estimator that a subclass supplies."""

    _parameter_constraints: ClassVar[dict] = {
        "C": [Interval(Real, 0, None, closed="neither"), StrOptions({"auto"})],
        "random_state": ["random_state"],
    }
    _candidates: ClassVar[tuple[float, ...]]  # ascending; the search starts in the middle

    def __init__(self, C: float | str = "auto", random_state: int | None = None) -> None:
        self.C = C
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, numbers = self._training_data(X, y)
        # Threaded BLAS sums in another order, which would change the coefficients' last digits.
        with threadpool_limits(1):
            self.chosen_ = {"C": self._choose_c(rows, numbers)} if self.C == "auto" else {}
            fitted = self._estimator(self.chosen_.get("C") or float(self.C)).fit(rows, numbers)
        self.coef_ = np.asfortranarray(fitted.coef_)  # so that X @ coef_.T copies nothing
        self.intercept_ = fitted.intercept_
        return self

    def _estimator(self, C: float) -> BaseEstimator:
        raise NotImplementedError

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        return X @ self.coef_.T + self.intercept_

    def _choose_c(self, X: sparse.csr_array, y: np.ndarray) -> float:
        """Walk along the candidates for as long as the validation mistakes fall."""
        folds = validation_folds(y, check_random_state(self.random_state))

        @cache
        def mistakes(place: int) -> float:
            if not 0 <= place < len(self._candidates):
                return np.inf
            estimator = self._estimator(self._candidates[place])
            return sum(
                np.count_nonzero(estimator.fit(X[~held], y[~held]).predict(X[held]) != y[held])
                for held in folds
            )

        best = len(self._candidates) // 2
        for step in (1, -1):
            while mistakes(best + step) < mistakes(best):
                best += step
        return self._candidates[best]


def validation_folds(y: np.ndarray, random: np.random.RandomState) -> list[np.ndarray]:
    """Masks of stratified fifths: one for a large set, up to all five for a small one.

    A class's only row is never held out, so every fold trains on every class.
    """
    rows = random.permutation(np.flatnonzero(np.bincount(y)[y] > 1))
    rows = rows[np.argsort(y[rows], kind="stable")]
    folds: list[np.ndarray] = []
    for fold in range(min(FOLDS, len(rows))):
        folds.append(np.isin(np.arange(len(y)), rows[fold::FOLDS]))
        if np.sum(folds) >= ENOUGH_VALIDATION_ROWS:
            break
    return folds


class LinearSVM(RegularizedClassifier):
    """scikit-learn's `LinearSVC`: squared hinge loss, each class against the rest."""

    _candidates = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
    thread_safe = False  # liblinear shuffles with one random generator per process

    def _estimator(self, C: float) -> LinearSVC:
        return LinearSVC(C=C, max_iter=10_000, random_state=self.random_state)


class MaxEnt(RegularizedClassifier):
    """scikit-learn's `LogisticRegression`: multinomial, with an L2 penalty."""

    _candidates = (0.1, 1.0, 10.0, 100.0, 1000.0, 10_000.0, 100_000.0)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return np.column_stack([expit(-scores), expit(scores)])
        return softmax(scores, axis=1)

    def _estimator(self, C: float) -> LogisticRegression:
        return LogisticRegression(C=C, solver="newton-cg", tol=1e-6)
