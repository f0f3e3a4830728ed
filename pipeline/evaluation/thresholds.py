"""Per-class decision thresholds, chosen on validation scores."""

import numpy as np

from pipeline.evaluation.curves import precision_recall_curve

FEWEST_POSITIVES = 5  # with fewer, a chosen threshold is mostly noise


def best_threshold(true: np.ndarray, scores: np.ndarray, called: np.ndarray) -> float:
    """The cut for which `scores > cut` has the best F1, halfway between two scores.

    It is NaN if no cut beats `called`, the model's own decisions.
    """
    scored = ~np.isnan(scores)
    true, scores, called = true[scored], scores[scored], called[scored]
    if true.sum() < FEWEST_POSITIVES:
        return np.nan
    precision, recall, cuts = precision_recall_curve(true, scores)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    best = int(f1.argmax())
    own = 2 * (called & true).sum() / (called.sum() + true.sum())
    if best == len(cuts) - 1 or f1[best] <= own + 1e-12:
        return np.nan
    return float(cuts[best] + cuts[best + 1]) / 2
