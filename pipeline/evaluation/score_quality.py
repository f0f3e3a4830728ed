"""How good a model's scores are, whatever it decided. A class that it never saw has NaN scores."""

import numpy as np

from pipeline.evaluation.curves import precision_recall_curve
from pipeline.evaluation.predictions import Predictions

LEAST_PROBABILITY = 1e-15
BINS = 15


def log_loss(said: Predictions) -> float:
    """In nats per document, or per document and class if there may be several labels."""
    scores = _probabilities(said)
    of_truth = np.where(said.true, scores, 1 - scores) if said.multilabel else scores[said.true]
    return float(-np.log(np.maximum(of_truth, LEAST_PROBABILITY)).mean())


def calibration_error(said: Predictions) -> float:
    """The mean gap between confidence and the share that is right, over bins of equal width.

    It is about each document's likeliest class, or about every class if there may be several.
    """
    confidence, right = _probabilities(said), said.true
    if not said.multilabel:
        likeliest = np.arange(len(right)), confidence.argmax(axis=1)
        confidence, right = confidence[likeliest], right[likeliest]
    bins = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], confidence.ravel())
    return float(np.abs(np.bincount(bins, (confidence - right).ravel())).sum() / right.size)


def macro_average_precision(said: Predictions) -> float:
    """Over the classes that have test documents."""
    areas = []
    for true, scores in zip(said.true.T, np.nan_to_num(said.scores).T, strict=True):
        if true.any():
            precision, recall, _ = precision_recall_curve(true, scores)
            areas.append(precision @ np.diff(recall, prepend=0))
    return float(np.mean(areas)) if areas else 0.0


def _probabilities(said: Predictions) -> np.ndarray:
    return np.nan_to_num(said.scores.astype(float))
