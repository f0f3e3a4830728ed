"""Where one run went wrong: which classes it confuses, and its most confident mistakes."""

from typing import NamedTuple

import numpy as np

from pipeline.evaluation.predictions import Predictions, label_lists

MOST_CLASSES = 20


class Confusion(NamedTuple):
    classes: list[str]
    # True classes down, predicted across. Multi-label adds a last row and column for "none".
    counts: np.ndarray
    shares: np.ndarray  # of the whole row, including classes left out
    left_out: int


class Mistake(NamedTuple):
    id: str
    true: list[str]
    predicted: list[str]
    wrong_about: str  # the class whose score is furthest from the truth
    score: float
    text: str


def confusion(predictions: Predictions) -> Confusion:
    """Hits on the diagonal, and each missed class against each class wrongly given with it.

    With one label per document this is the usual matrix. Of many classes, those with the most
    mistakes are kept.
    """
    true, predicted = predictions.true, predictions.predicted
    missed, wrong = true & ~predicted, predicted & ~true
    errors = missed.sum(axis=0) + wrong.sum(axis=0)
    shown = sorted(np.argsort(-errors, kind="stable")[:MOST_CLASSES].tolist())
    names = [predictions.classes[k] for k in shown]

    faulty = (missed | wrong).any(axis=1)
    missed, wrong = (
        np.column_stack([side, ~side.any(axis=1)])[faulty].astype(float) for side in (missed, wrong)
    )
    counts = (missed.T @ wrong).astype(int) + np.diag([*(true & predicted).sum(axis=0), 0])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    kept = [*shown, -1] if predictions.multilabel else shown
    cells = np.ix_(kept, kept)
    return Confusion(names, counts[cells], shares[cells], len(predictions.classes) - len(shown))


def confident_mistakes(predictions: Predictions, most: int) -> list[Mistake]:
    true, predicted, classes = predictions.true, predictions.predicted, predictions.classes
    rows, columns = np.nonzero(true != predicted if predictions.multilabel else predicted & ~true)
    scores = predictions.scores[rows, columns].astype(float)
    if predictions.multilabel:  # how far the class's score is on the wrong side
        undecided = 0.5 if predictions.probabilities else 0.0
        confidence = np.where(true[rows, columns], undecided - scores, scores - undecided)
    else:  # how far the chosen class is above the right one
        confidence = scores - predictions.scores[rows, true[rows].argmax(axis=1)]

    found: dict[str, Mistake] = {}
    # A class that was never trained has NaN scores, which sort last.
    for cell in np.argsort(-confidence, kind="stable"):
        row, culprit = rows[cell], classes[columns[cell]]
        name, text = predictions.ids[row], predictions.texts[row]
        expected, given = label_lists(np.array([true[row], predicted[row]]), classes)
        found.setdefault(name, Mistake(name, expected, given, culprit, scores[cell], text))
        if len(found) == most:
            break
    return list(found.values())
