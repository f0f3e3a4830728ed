"""What the classes' names and descriptions alone say of each document."""

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from pipeline.training.self_training.space import Space
from pipeline.training.self_training.teacher import (
    ANCHOR_FOR_FEW,
    Examples,
    Prior,
    refine_in_rounds,
)

SHARPNESS = 3.0  # logits to a standard deviation of a document's likeness to the names
SHARED_WORDS = 0.8  # how much the cosine of the words counts, next to that of an encoder's vectors
PUSH = 1.5  # towards equal shares; see `with_shares`
CLUSTERED = 0.4  # how much the classes that the clusters give count, next to the names' own
# Between these pairs of values, belief in equal shares goes from none to full. The first is how far
# neighbours agree on the nearest name, beyond chance: clusters are about topic, and classes about
# tone cut across them. The second is the part of the pool that equal shares would move.
AGREEMENT, UNEVENNESS = (0.5, 0.7), (0.33, 0.21)


def likeness_to_names(
    space: Space, words: np.ndarray, vectors: np.ndarray | None, names: np.ndarray
) -> np.ndarray:
    """Of each row to the rows `names`, given the cosines of their `words`.

    Names and texts are different kinds of writing, so a second measure centres each on its own.
    """
    points = space.points if vectors is None else vectors
    plain = words if vectors is None else vectors @ vectors[names].T + SHARED_WORDS * words
    texts, named = points - np.delete(points, names, axis=0).mean(axis=0), points[names]
    centred = normalize(texts) @ normalize(named - named.mean(axis=0)).T
    parts = (part - part.mean(axis=1, keepdims=True) for part in (plain, centred))
    return np.mean([part / max(part.std(axis=1).mean(), 1e-9) for part in parts], axis=0)


def name_prior(space: Space, likeness: np.ndarray) -> Prior:
    classes = likeness.shape[1]
    logits = (SHARPNESS * space.smoothed(likeness, 2)).astype(np.float32)
    equal = np.full(classes, 1 / classes)

    def clustered(push: float) -> np.ndarray:
        return refine_in_rounds(space, Examples.none(), logits, equal, ANCHOR_FOR_FEW, push)

    probabilities = clustered(0)
    unevenness = np.abs(probabilities.mean(axis=0) - equal).sum() / 2
    evenness = _between(space.agreement(likeness.argmax(axis=1)), *AGREEMENT)
    evenness *= _between(unevenness, *UNEVENNESS)
    if evenness:
        probabilities = clustered(PUSH * evenness)
    opinion = CLUSTERED * space.smoothed(probabilities)
    opinion += (1 - CLUSTERED) * softmax(logits / 2, axis=1)
    return Prior(logits, probabilities, opinion - 1 / classes, evenness)


def _between(value: float, none: float, full: float) -> float:
    return float(np.clip((value - none) / (full - none), 0, 1))
