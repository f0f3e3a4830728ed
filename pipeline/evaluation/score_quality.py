"""How good a model's scores are, whatever it decided. A class that it never saw has NaN scores."""

import numpy as np

from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.thresholds import ranked_hits

LEAST_PROBABILITY = 1e-15
BINS = 15


def log_loss(predictions: Predictions) -> float:
    """In nats per document, or per document and class if there may be several labels."""
    scores = _probabilities(predictions)
    of_truth = (
        np.where(predictions.true, scores, 1 - scores)
        if predictions.multilabel
        else scores[predictions.true]
    )
    return float(-np.log(np.maximum(of_truth, LEAST_PROBABILITY)).mean())


def calibration_error(predictions: Predictions) -> float:
    """The mean gap between confidence and the share that is right, over bins of equal width.

    It is about each document's likeliest class, or about every class if there may be several.
    """
    confidence, right = _probabilities(predictions), predictions.true
    if not predictions.multilabel:
        likeliest = np.arange(len(right)), confidence.argmax(axis=1)
        confidence, right = confidence[likeliest], right[likeliest]
    bins = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], confidence.ravel())
    return float(np.abs(np.bincount(bins, (confidence - right).ravel())).sum() / right.size)


def macro_average_precision(predictions: Predictions) -> float:
    """Over the classes that have test documents."""
    areas = []
    for true, scores in zip(predictions.true.T, np.nan_to_num(predictions.scores).T, strict=True):
        if true.any():
            _, hits, given = ranked_hits(true, scores, len(scores))
            areas.append(hits / given @ np.diff(hits / hits[-1], prepend=0))
    return float(np.mean(areas)) if areas else 0.0


def _probabilities(predictions: Predictions) -> np.ndarray:
    return np.nan_to_num(predictions.scores.astype(float))
