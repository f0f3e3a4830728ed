"""Self-training that holds the classes to their shares, and lets neighbours vote."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import minimize, minimize_scalar
from scipy.special import chdtrc, log_softmax, softmax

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
# With names or answers to go by, the first opinion counts this much, and up to three times as much
# as the labels grow. The push holds only as far as the classes seem to be of equal size.
ANCHOR_FOR_FEW, PUSH_IF_EVEN = 0.4, 3.0
USUAL_SHARPNESS, USUAL_PRIOR_WEIGHT = 14.0, 0.5  # of the first opinion, until labels tell


class Examples(NamedTuple):
    """The rows of a space whose class is known."""

    rows: np.ndarray
    classes: np.ndarray
    is_document: np.ndarray  # and not the name of its class

    @classmethod
    def none(cls) -> "Examples":
        return cls(np.arange(0), np.arange(0), np.zeros(0, bool))

    def without(self, rows: np.ndarray) -> "Examples":
        kept = ~np.isin(self.rows, rows)
        return Examples(self.rows[kept], self.classes[kept], self.is_document[kept])


class Prior(NamedTuple):
    """From the classes' names alone. The arrays have a row for each of the space's."""

    logits: np.ndarray
    probabilities: np.ndarray  # once the pool's clusters have had their say
    opinion: np.ndarray  # a blend of the two around 0, which labels then correct
    evenness: float  # from 0 to 1: the belief that the classes are of equal size

    def first(self, rows: int) -> "Prior":
        parts = self.logits[:rows], self.probabilities[:rows], self.opinion[:rows]
        return Prior(*parts, self.evenness)


class Guesses(NamedTuple):
    probabilities: np.ndarray  # for every row of the space
    shares: np.ndarray
    push: float = 1.0  # for a later step that holds the classes to those shares


def guess_classes(
    space: Space,
    examples: Examples,
    classes: int,
    prior: Prior | None = None,
    evidence: np.ndarray | None = None,
) -> Guesses:
    """`evidence` is what answers add to each row's logits."""
    sizes = np.bincount(examples.classes[examples.is_document], minlength=classes)
    if not sizes.any():
        return _without_labels(space, classes, prior, evidence)
    ridge, anchor, push = FOR_VECTORS if space.words is None else FOR_WORDS
    first, left_out = _first_opinion(space, examples, classes, ridge, prior)
    shares = estimate_shares(softmax(first, axis=1), softmax(left_out, axis=1), sizes)
    if prior is None and evidence is None:
        return Guesses(refine_in_rounds(space, examples, first, shares, anchor, push), shares)

    labels = sizes.sum()
    anchor = ANCHOR_FOR_FEW * (1 + 2 * labels / (labels + 2 * classes))
    if prior:
        evenness = prior.evenness * _may_be_even(sizes)
        shares = (labels * shares + classes * prior.probabilities.mean(axis=0)) / (labels + classes)
        shares, push = evenness / classes + (1 - evenness) * shares, evenness * PUSH_IF_EVEN
    probabilities = refine_in_rounds(space, examples, first, shares, anchor, push, evidence)
    return Guesses(probabilities, shares, push)


def refine_in_rounds(
    space: Space,
    examples: Examples,
    first: np.ndarray,
    shares: np.ndarray,
    anchor: float,
    push: float,
    evidence: np.ndarray | None = None,
) -> np.ndarray:
    """Probabilities, from training on ever more of the guesses, starting at the logits `first`."""
    added = 0 if evidence is None else evidence
    probabilities = with_shares(softmax(first + added, axis=1), shares, push)
    for part in ROUNDS:
        taken = np.setdiff1d(surest(probabilities, part), examples.rows)
        rows = np.r_[examples.rows, taken]
        y = np.r_[examples.classes, probabilities[taken].argmax(axis=1)]
        weights = np.where(np.arange(len(rows)) < len(examples.rows), 1, np.float32(GUESS_WEIGHT))
        logits = SHARPNESS * _cosines_to_classes(space.points, rows, y, weights, len(shares))
        probabilities = with_shares(softmax(logits + anchor * first + added, axis=1), shares, push)
    return probabilities


def _without_labels(
    space: Space, classes: int, prior: Prior | None, evidence: np.ndarray | None
) -> Guesses:
    equal, push = np.full(classes, 1 / classes), prior.evenness * PUSH_IF_EVEN if prior else 0.0
    if prior and evidence is None:
        return Guesses(prior.probabilities, equal, push)
    first = prior.logits if prior else np.zeros((len(space), classes), np.float32)
    anchor = ANCHOR_FOR_FEW / 2
    probabilities = refine_in_rounds(space, Examples.none(), first, equal, anchor, push, evidence)
    return Guesses(probabilities, equal, push)


def _may_be_even(sizes: np.ndarray) -> bool:
    """Unless Pearson's test of the labels rules it out, and by a wide gap."""
    squares = ((sizes - sizes.mean()) ** 2).sum() / sizes.mean()
    return bool(chdtrc(len(sizes) - 1, squares) > 0.001 or squares < 0.1 * sizes.sum())


def surest(probabilities: np.ndarray, part: float) -> np.ndarray:
    """The rows that make up the surest `part` of each guessed class."""
    guessed = probabilities.argmax(axis=1)
    order = np.lexsort([-probabilities.max(axis=1), guessed])
    sizes = np.bincount(guessed)
    place = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(order[place < np.repeat(np.round(part * sizes), sizes)])


def _first_opinion(
    space: Space, examples: Examples, classes: int, ridge: float, prior: Prior | None
) -> tuple[np.ndarray, ...]:
    """Logits from kernel ridge regression on the examples; and theirs, with each one left out.

    Given a prior, it learns where that is wrong, and the left-out labels say how much it counts.
    """
    wanted = np.eye(classes)[examples.classes] - 1 / classes
    kernel = space.likeness(examples.rows, examples.rows) + OFFSET
    inverse = linalg.inv(kernel + ridge * np.eye(len(kernel)), assume_a="pos")
    weights, is_document = inverse @ wanted, examples.is_document
    left_out = (wanted - weights / inverse.diagonal()[:, None])[is_document]
    truth = np.arange(len(left_out)), examples.classes[is_document]

    def loss(logits: np.ndarray) -> float:
        return -log_softmax(logits, axis=1)[truth].sum()

    start: np.ndarray | int = 0
    if prior:
        explained = inverse @ np.where(is_document[:, None], prior.opinion[examples.rows], wanted)
        added = (explained / inverse.diagonal()[:, None])[is_document]

        def with_doubt(both: np.ndarray) -> float:
            doubt = 2 * np.log(both[0] / USUAL_SHARPNESS) ** 2
            doubt += 12 * (both[1] - USUAL_PRIOR_WEIGHT) ** 2
            return loss(both[0] * (left_out + both[1] * added)) + doubt

        usual = USUAL_SHARPNESS, USUAL_PRIOR_WEIGHT
        sharpness, weight = minimize(with_doubt, usual, bounds=[(3, 40), (0, 1)]).x
        weights, left_out = weights - weight * explained, left_out + weight * added
        start = (sharpness * weight * prior.opinion).astype(np.float32)
    else:
        sharpness = minimize_scalar(lambda factor: loss(factor * left_out), bounds=(3, 40)).x
    weights = (sharpness * weights).astype(np.float32)
    parts = (slice(at, at + ROWS_AT_ONCE) for at in range(0, len(space), ROWS_AT_ONCE))
    logits = np.vstack([(space.likeness(part, examples.rows) + OFFSET) @ weights for part in parts])
    return space.smoothed(start + logits, 2), sharpness * left_out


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
