"""Any classifier's output as a matrix of documents by classes."""

from typing import Any

import numpy as np
from scipy.special import logit

_ALMOST_CERTAIN = 1 - 1e-15


def gives_probabilities(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba")


def scores_of(estimator: Any, X: Any) -> np.ndarray:
    """Probabilities where the estimator has them, else signed margins."""
    if gives_probabilities(estimator):
        return np.asarray(estimator.predict_proba(X), dtype=np.float64)
    return margins_of(estimator, X)


def margins_of(estimator: Any, X: Any) -> np.ndarray:
    """Scores on a scale that does not flatten out near certainty."""
    if hasattr(estimator, "predict_log_odds"):
        return estimator.predict_log_odds(X)
    if not hasattr(estimator, "decision_function"):
        return logit(np.clip(estimator.predict_proba(X), 1 - _ALMOST_CERTAIN, _ALMOST_CERTAIN))
    margins = np.asarray(estimator.decision_function(X), dtype=np.float64)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def scores_and_labels(estimator: Any, X: Any, multilabel: bool) -> tuple[np.ndarray, np.ndarray]:
    """Scores, and the predicted classes as booleans, in one pass over X where that is safe."""
    if hasattr(estimator, "scores_and_labels"):
        return estimator.scores_and_labels(X)
    scores = scores_of(estimator, X)
    if hasattr(estimator, "labels_from_scores"):
        labels = estimator.labels_from_scores(scores)
    elif gives_probabilities(estimator) and type(estimator).__module__.startswith(__package__):
        labels = scores > 0.5 if multilabel else estimator.classes_[scores.argmax(axis=1)]
    else:
        labels = estimator.predict(X)
    labels = np.asarray(labels)
    if multilabel:
        return scores, labels.astype(bool).reshape(scores.shape)
    return scores, labels[:, None] == np.arange(scores.shape[1])
