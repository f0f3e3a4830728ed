"""Each class's share of a batch, from a model's probabilities and a few labels or none.

The truth is the share in these very documents, so labelling all of them leaves no doubt.
"""

from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from pipeline.evaluation.statistics.bootstrap import LEVEL

Z = float(ndtri(1 - LEVEL / 2))
MOST_WEIGHT = 2.0  # of the probabilities; a few labels may suggest any slope
MOST_CELLS = 1_000_000
MOST_LOST = 0.2  # of the documents; more could hide in any other class
ROUNDS, SMOOTHING = 3, 0.2
OWN_LUCK = 2.0  # on the held-out variance, as those answers are the folds' and not this model's


class Shares(NamedTuple):
    estimate: np.ndarray
    low: np.ndarray | None = None  # of a 95% interval, where one can be claimed
    high: np.ndarray | None = None


class Confusions(NamedTuple):
    """What a model said of documents that it had not seen, and their classes."""

    probabilities: np.ndarray
    true: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray, true: np.ndarray) -> "Confusions":
        """Few enough to be saved with a model, and in an order that tells nothing."""
        rows = np.random.default_rng(0).permutation(len(true))[: MOST_CELLS // true.shape[1]]
        return cls(probabilities[rows].astype(np.float32), true[rows])


def prediction_powered(
    probabilities: np.ndarray, labelled: np.ndarray, true: np.ndarray, multilabel: bool
) -> Shares:
    """After Angelopoulos, Duchi and Zrnic (2023). `labelled` are rows that were drawn at random.

    Their shares are corrected by how far their probabilities depart from the whole batch's, with a
    weight that is tuned for each class. A model that knows nothing gets no weight.
    """
    documents, count, found = len(probabilities), len(true), true.sum(axis=0)
    if count == documents:
        return Shares(*[found / count] * 3)
    sample = probabilities[labelled].astype(float)
    x, y = sample - sample.mean(axis=0), true - found / count
    products, squares = (x * y).sum(axis=0), (x * x).sum(axis=0)
    usual = products.sum() / max(squares.sum(), 1e-9)  # for a class that the sample hardly has
    weight = ((products + usual) / (squares + 1)).clip(0, MOST_WEIGHT)
    estimate = found / count + weight * (probabilities.mean(axis=0) - sample.mean(axis=0))
    least, most = found / documents, 1 - (count - found) / documents
    estimate = estimate.clip(least, most)
    if not multilabel:
        estimate = least + (estimate - least) * (1 - least.sum()) / (estimate - least).sum()

    # A sample may well hold none of the model's mistakes, so one is added.
    gain = ((y * y).sum(axis=0) + 1) / (((y - weight * x) ** 2).sum(axis=0) + 1)
    size = count / (1 - count / documents)
    low, high = wilson(estimate, size * np.maximum(gain * (count - 2) / (count - 1), 1))
    alone = np.ptp(wilson(found / count, size), axis=0)
    # A class that no label shows may not be there at all.
    estimate = np.where(found, estimate, np.minimum(estimate, alone))
    low, high = np.where(found, low, 0), np.where(found, high, np.minimum(high, alone))
    shrink = np.minimum(alone / (high - low), 1)
    low, high = (estimate + shrink * (end - estimate) for end in (low, high))
    return Shares(estimate, low.clip(least, estimate), high.clip(estimate, most))


def labels_needed(shares: np.ndarray, documents: int, margin: float) -> int:
    """So many random labels alone would give every share to within the margin."""
    doubtful = np.abs(shares - 0.5).min().clip(min=2 * margin) - 2 * margin  # they are guesses
    size = Z**2 * (0.25 - doubtful**2) / margin**2
    return min(10 * ceil(size / (1 + size / documents) / 10), documents)


def wilson(share: np.ndarray, size: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    centre = (share * size + Z**2 / 2) / (size + Z**2)
    margin = Z * np.sqrt(share * (1 - share) * size + Z**2 / 4) / (size + Z**2)
    return centre - margin, centre + margin


def corrected(
    probabilities: np.ndarray,
    counted: np.ndarray,
    known: Confusions,
    multilabel: bool,
    unit_size: float = 1.0,
) -> Shares:
    """With no labels: the shares under which the held-out documents would have these probabilities.

    It holds only if each class's texts are like its held-out ones. `counted` are the shares of the
    model's answers, and `unit_size` documents of the batch count as one.
    """
    true, classes, count = known.true.astype(float), len(counted), len(probabilities)
    given = np.c_[true, np.ones(len(true))] if multilabel else true
    flawless = np.eye(given.shape[1], classes)  # a document for each class, lest one have none
    gram = given.T @ given + flawless @ flawless.T
    guess = before = (true.sum(axis=0) + 0.5) / (len(true) + 1)
    for _ in range(ROUNDS):  # probabilities tell most once they suit the batch's own shares
        new, old = (
            _adjusted(each, before, guess, multilabel)
            for each in (probabilities, known.probabilities)
        )
        effects = np.linalg.solve(gram, given.T @ old + flawless)  # of a class on the probabilities
        undo = np.linalg.pinv(effects[:classes])
        estimate = (new.mean(axis=0) - effects[classes:].sum(axis=0)) @ undo
        guess = (1 - SMOOTHING) * _possible(estimate, multilabel) + SMOOTHING * before

    # Each held-out document's error in the estimate, and how much of the batch it stands for.
    errors = ((old - given @ effects) @ undo) ** 2
    leverage = np.linalg.solve(gram, np.r_[guess, 1] if multilabel else guess)
    weights = given @ leverage
    of_held_out = weights**2 @ errors + leverage[:classes] ** 2 @ undo**2
    of_batch = unit_size * (np.average(errors, 0, weights.clip(1e-12)) + 1 / count) / count
    # A class that may leave no trace in the probabilities may have any share.
    trace = ((true * errors).sum(axis=0) + undo.diagonal() ** 2) / (true.sum(axis=0) + 1) ** 2
    is_lost = Z**2 * trace >= 1
    is_lost |= not multilabel and before[is_lost].sum() > MOST_LOST
    margin = np.where(is_lost, np.inf, Z * np.sqrt(OWN_LUCK * of_held_out + of_batch))

    # After James and Stein, a correction counts only as far as it exceeds its own noise. The
    # count shares part of the batch's.
    correction, noise = _possible(estimate, multilabel) - counted, of_held_out + of_batch / 2
    trust = max(1 - noise.sum() / max(correction @ correction, 1e-12), 0)
    best = counted + trust * correction
    low, high = np.minimum(estimate - margin, best), np.maximum(estimate + margin, best)
    return Shares(best, low.clip(0, 1), high.clip(0, 1))


def _possible(shares: np.ndarray, multilabel: bool) -> np.ndarray:
    shares = shares.clip(1e-9, 1)
    return shares if multilabel else shares / shares.sum()


def _adjusted(
    probabilities: np.ndarray, before: np.ndarray, now: np.ndarray, multilabel: bool
) -> np.ndarray:
    """By Bayes' rule, for classes whose shares have moved."""
    odds = probabilities * (now / before) + 1e-12
    if multilabel:
        return odds / (odds + (1 - probabilities) * ((1 - now) / (1 - before)))
    return odds / odds.sum(axis=1, keepdims=True)
