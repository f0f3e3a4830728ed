"""The numbers behind confusion matrices and precision-recall curves."""

from collections.abc import Sequence

import numpy as np

from pipeline.evaluation.predictions import Predictions


def confusion_matrix(predictions: Predictions) -> np.ndarray:
    """Single-label counts: true classes down, predicted classes across."""
    size = len(predictions.classes)
    cells = predictions.true.argmax(axis=1) * size + predictions.predicted.argmax(axis=1)
    return np.bincount(cells, minlength=size * size).reshape(size, size)


def precision_recall_curve(
    true: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision and recall of `scores >= cut` at each distinct cut, from the highest down."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    hits = np.cumsum(true[order])[ends]
    return hits / (ends + 1), hits / max(true.sum(), 1), scores[order][ends]


def with_other(counts: np.ndarray, shown: Sequence[int]) -> np.ndarray:
    """The shown classes of a confusion matrix, then a row and a column for all the others.

    Their corner counts only the mistakes among them, so that the matrix holds every mistake.
    """
    place = np.full(len(counts), len(shown))
    place[list(shown)] = range(len(shown))
    folded = np.zeros((len(shown) + 1, len(shown) + 1), dtype=counts.dtype)
    np.add.at(folded, (place[:, None], place), counts)
    folded[-1, -1] -= counts.diagonal()[place == len(shown)].sum()
    return folded
