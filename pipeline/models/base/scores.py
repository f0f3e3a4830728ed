"""Any classifier's output as a matrix of documents by classes."""

from typing import Any

import numpy as np

from pipeline.models.base.protocol import abilities

_ALMOST_CERTAIN = 1 - 1e-15


def gives_probabilities(estimator: Any) -> bool:
    return abilities(estimator).predict_proba is not None


def own_threshold(estimator: Any) -> float:
    """Above this score, the estimator itself gives a label."""
    even_odds = 0.5 if gives_probabilities(estimator) else 0.0
    return abilities(estimator).chosen_.get("threshold", even_odds)


def scores_of(estimator: Any, X: Any) -> np.ndarray:
    """Probabilities where the estimator has them, else signed margins."""
    if gives_probabilities(estimator):
        return np.asarray(estimator.predict_proba(X), dtype=np.float64)
    return margins_of(estimator, X)


def margins_of(estimator: Any, X: Any) -> np.ndarray:
    """Scores on a scale that does not flatten out near certainty."""
    able = abilities(estimator)
    if able.predict_log_odds:
        return able.predict_log_odds(X)
    if not able.decision_function:
        from scipy.special import logit

        return logit(np.clip(estimator.predict_proba(X), 1 - _ALMOST_CERTAIN, _ALMOST_CERTAIN))
    margins = np.asarray(able.decision_function(X), dtype=np.float64)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def log_odds(logits: np.ndarray) -> np.ndarray:
    """log p − log(1 − p) for the softmax p, exact even where p rounds to 1."""
    from scipy.special import log_softmax, logsumexp

    log_p = log_softmax(logits, axis=1)
    is_best = np.arange(logits.shape[1]) == logits.argmax(axis=1, keepdims=True)
    others = np.where(is_best, -np.inf, log_p)
    return log_p - np.where(
        is_best, logsumexp(others, axis=1, keepdims=True), np.log1p(-np.exp(others))
    )


def scores_and_labels(estimator: Any, X: Any, multilabel: bool) -> tuple[np.ndarray, np.ndarray]:
    """Scores, and the predicted classes as booleans, in one pass over X where that is safe."""
    able = abilities(estimator)
    if able.scores_and_labels:
        return able.scores_and_labels(X)
    scores = scores_of(estimator, X)
    labels = np.asarray(
        able.labels_from_scores(scores) if able.labels_from_scores else estimator.predict(X)
    )
    if multilabel:
        return scores, labels.astype(bool).reshape(scores.shape)
    return scores, labels[:, None] == np.arange(scores.shape[1])
