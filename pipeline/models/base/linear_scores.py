"""A fitted linear model as bare weights, which load and score without scikit-learn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import sparse


@dataclass(eq=False, repr=False)
class LinearScores:
    weights: np.ndarray  # (terms, classes)
    intercepts: np.ndarray
    logits: bool  # whether the sums stand for probabilities, or are mere margins
    multilabel: bool = False

    @classmethod
    def of(cls, coef: np.ndarray, intercept: np.ndarray, logits: bool) -> "LinearScores":
        """From scikit-learn's layout, in which two classes share one row."""
        if len(coef) == 1:
            signs = np.array([-1, 1]) / (2 if logits else 1)
            coef, intercept = coef * signs[:, None], intercept * signs
        return cls(np.ascontiguousarray(coef.T), intercept, logits)

    @classmethod
    def one_vs_rest(cls, binaries: Sequence["LinearScores"]) -> "LinearScores":
        logits = binaries[0].logits
        contrast = np.array([-1.0 * logits, 1.0])
        weights = np.column_stack([binary.weights @ contrast for binary in binaries])
        intercepts = np.array([binary.intercepts @ contrast for binary in binaries])
        return cls(weights, intercepts, logits, multilabel=True)

    def decision_function(self, X: sparse.csr_array) -> np.ndarray:
        return X @ self.weights + self.intercepts

    @property
    def predict_proba(self) -> Callable[[sparse.csr_array], np.ndarray] | None:
        return self._probabilities if self.logits else None

    def labels_from_scores(self, scores: np.ndarray) -> np.ndarray:
        return scores > 0.5 * self.logits if self.multilabel else scores.argmax(axis=1)

    def _probabilities(self, X: sparse.csr_array) -> np.ndarray:
        sums = self.decision_function(X)
        if self.multilabel:
            return np.exp(-np.logaddexp(0, -sums))
        odds = np.exp(sums - sums.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def __repr__(self) -> str:
        return f"a linear model of {len(self.weights):,} terms"


@runtime_checkable
class Linear(Protocol):
    def linear_form(self) -> LinearScores | None: ...


def linear_form_of(estimator: object) -> LinearScores | None:
    """None unless the model is linear, and ours: a user's subclass may score in its own way."""
    is_ours = type(estimator).__module__.startswith("pipeline.models.")
    return estimator.linear_form() if is_ours and isinstance(estimator, Linear) else None
