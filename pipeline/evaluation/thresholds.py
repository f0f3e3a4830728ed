"""Per-class decision thresholds, chosen on validation scores."""

import numpy as np

from pipeline.evaluation.curves import precision_recall_curve

FEWEST_POSITIVES = 5  # with fewer, a chosen threshold is mostly noise


def best_threshold(true: np.ndarray, scores: np.ndarray, default: float) -> float:
    """The cut for which `scores > cut` has the best F1, halfway between two scores."""
    true, scores = true[~np.isnan(scores)], scores[~np.isnan(scores)]
    if true.sum() < FEWEST_POSITIVES:
        return default
    precision, recall, cuts = precision_recall_curve(true, scores)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    best = int(f1.argmax())
    called = scores > default
    if best == len(cuts) - 1 or f1[best] <= 2 * (called & true).sum() / (called.sum() + true.sum()):
        return default
    return float(cuts[best] + cuts[best + 1]) / 2
