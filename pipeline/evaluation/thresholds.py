"""The search for the threshold that gives the best F1, on held-out scores."""

import numpy as np

FEWEST_POSITIVES = 5  # with fewer, a class's own threshold is mostly noise
MOST_LABELS_PER_POSITIVE = 10


def labels_above(
    thresholds: np.ndarray | float, scores: np.ndarray, own: np.ndarray, always_labelled: bool
) -> np.ndarray:
    """A threshold of NaN keeps `own`, the model's decisions. A score of NaN gives no label."""
    chosen = np.where(np.isnan(thresholds), own, scores > thresholds)
    if always_labelled:
        empty = ~chosen.any(axis=1)
        chosen[empty, np.nan_to_num(scores[empty], nan=-np.inf).argmax(axis=1)] = True
    return chosen


def best_threshold(true: np.ndarray, scores: np.ndarray, predicted: np.ndarray) -> float:
    """One class's best threshold, or NaN if none beats `predicted`, the model's own decisions."""
    scored = ~np.isnan(scores)
    true, scores, predicted = true[scored], scores[scored], predicted[scored]
    if true.sum() < FEWEST_POSITIVES:
        return np.nan
    thresholds, hits, given = ranked_hits(true, scores, len(scores))
    precision, recall = hits / given, hits / true.sum()
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    best = f1.argmax()
    own = 2 * (predicted & true).sum() / (predicted.sum() + true.sum())
    if given[best] == len(scores) or f1[best] <= own + 1e-12:
        return np.nan
    return float(thresholds[best])


def shared_threshold(true: np.ndarray, margins: np.ndarray) -> tuple[float, float]:
    """The best micro-F1 that one threshold for all labels gives, and that threshold.

    It is quick among very many labels, since it gives no more than a few for each true one.
    """
    return _best_f1(true, margins, MOST_LABELS_PER_POSITIVE * int(true.sum()))


def calibrated_threshold(true: np.ndarray, probabilities: np.ndarray) -> float:
    """With calibrated probabilities, the threshold that maximises F1 is half of that best F1."""
    return round(_best_f1(true, probabilities, true.size)[0] / 2, 4) if true.any() else 0.5


def _best_f1(true: np.ndarray, scores: np.ndarray, most: int) -> tuple[float, float]:
    if not true.any():
        return 0.0, 0.0
    thresholds, hits, given = ranked_hits(true.ravel(), scores.ravel(), min(most, scores.size))
    f1 = 2 * hits / (given + np.count_nonzero(true))
    return float(f1.max()), float(thresholds[f1.argmax()])


def ranked_hits(
    true: np.ndarray, scores: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Thresholds halfway between the `most` highest scores, from the top down.

    With each come the number of true labels above it, and the number of all labels above it.
    """
    top = np.argpartition(-scores, most - 1)[:most]
    top = top[np.argsort(-scores[top], kind="stable")]
    ordered = scores[top]
    below = np.append(ordered[1:], ordered[-1] - 1)
    ends = np.append(np.flatnonzero(np.diff(ordered)), most - 1)  # equal scores can't be parted
    return (ordered[ends] + below[ends]) / 2, np.cumsum(true[top])[ends], ends + 1
