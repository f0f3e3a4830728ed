"""Self-training that holds the classes to their shares, and lets neighbours vote."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from pipeline.training.self_training.shares import estimate_shares, with_shares
from pipeline.training.self_training.space import ROWS_AT_ONCE, Space

ROUNDS = (0.3, 0.5, 0.7, 0.9, 0.9)  # the surest part of each class that a round learns from
GUESS_WEIGHT = 0.25  # next to a label's
OFFSET = 0.1  # added to the kernel, in place of an intercept
SHARPNESS = 20.0  # from a cosine to a logit


class Strengths(NamedTuple):
    ridge: float  # the first opinion's penalty
    anchor: float  # how much that opinion, which rests on labels alone, counts in every round
    push: float  # see `with_shares`


# A few labels say much more in an encoder's space than in that of words.
FOR_WORDS = Strengths(ridge=0.5, anchor=0.5, push=1.0)
FOR_VECTORS = Strengths(ridge=0.1, anchor=2.5, push=4.0)


class Examples(NamedTuple):
    """The rows of a space whose class is known."""

    rows: np.ndarray
    classes: np.ndarray
    is_document: np.ndarray  # and not the name of its class

    def without(self, rows: np.ndarray) -> "Examples":
        kept = ~np.isin(self.rows, rows)
        return Examples(self.rows[kept], self.classes[kept], self.is_document[kept])


class Guesses(NamedTuple):
    probabilities: np.ndarray  # for every row of the space
    shares: np.ndarray


def guess_classes(space: Space, examples: Examples, classes: int) -> Guesses:
    sizes = np.bincount(examples.classes[examples.is_document], minlength=classes)
    ridge, anchor, push = FOR_VECTORS if space.words is None else FOR_WORDS
    first, left_out = _first_opinion(space, examples, classes, ridge)
    shares = estimate_shares(softmax(first, axis=1), softmax(left_out, axis=1), sizes)
    probabilities = with_shares(softmax(first, axis=1), shares, push)
    for part in ROUNDS:
        taken = np.setdiff1d(surest(probabilities, part), examples.rows)
        rows = np.r_[examples.rows, taken]
        y = np.r_[examples.classes, probabilities[taken].argmax(axis=1)]
        weights = np.where(np.arange(len(rows)) < len(examples.rows), 1, np.float32(GUESS_WEIGHT))
        logits = SHARPNESS * _cosines_to_classes(space.points, rows, y, weights, classes)
        probabilities = with_shares(softmax(logits + anchor * first, axis=1), shares, push)
    return Guesses(probabilities, shares)


def surest(probabilities: np.ndarray, part: float) -> np.ndarray:
    """The rows that make up the surest `part` of each guessed class."""
    guessed = probabilities.argmax(axis=1)
    order = np.lexsort([-probabilities.max(axis=1), guessed])
    sizes = np.bincount(guessed)
    place = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(order[place < np.repeat(np.round(part * sizes), sizes)])


def _first_opinion(
    space: Space, examples: Examples, classes: int, ridge: float
) -> tuple[np.ndarray, ...]:
    """Logits from kernel ridge regression on the examples; and theirs, with each one left out."""
    wanted = np.eye(classes)[examples.classes] - 1 / classes
    kernel = space.likeness(examples.rows, examples.rows) + OFFSET
    inverse = linalg.inv(kernel + ridge * np.eye(len(kernel)), assume_a="pos")
    weights = inverse @ wanted
    left_out = (wanted - weights / inverse.diagonal()[:, None])[examples.is_document]
    truth = np.arange(len(left_out)), examples.classes[examples.is_document]
    sharpness = minimize_scalar(
        lambda factor: -log_softmax(factor * left_out, axis=1)[truth].sum(), bounds=(3, 40)
    ).x
    weights = (sharpness * weights).astype(np.float32)
    parts = (slice(start, start + ROWS_AT_ONCE) for start in range(0, len(space), ROWS_AT_ONCE))
    logits = np.vstack([(space.likeness(part, examples.rows) + OFFSET) @ weights for part in parts])
    return space.smoothed(logits, 2), sharpness * left_out


def _cosines_to_classes(
    points: np.ndarray, rows: np.ndarray, y: np.ndarray, weights: np.ndarray, classes: int
) -> np.ndarray:
    """To each class's mean, after damping the directions in which documents of one class differ."""
    members = sparse.csr_array((weights, (y, np.arange(len(y)))), (classes, len(y)))
    means = members @ points[rows] / np.maximum(members.sum(axis=1), 1e-9)[:, None]
    deviations = (points[rows] - means[y]) * np.sqrt(weights)[:, None]
    spread, width = deviations.T @ deviations, points.shape[1]
    shrinkage = max(0.5, width / (width + float(weights.sum())))
    spread = (1 - shrinkage) * spread * width / max(spread.trace(), 1e-9) + shrinkage * np.eye(
        width
    )
    whitening = linalg.inv(linalg.cholesky(spread)).astype(np.float32)
    return _unit(points @ whitening) @ _unit(means @ whitening).T


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
