"""What the classes' names and descriptions alone say of each document."""

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from pipeline.training.self_training.space import NEIGHBOURS, Space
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
# Over this range of that agreement, an encoder's nearest name gives way to the clusters. Below it
# they do harm, as they also do where the pool has only a few texts for each class.
CLUSTERS_HELP = (0.46, 0.51)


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
    return (_standardised(plain) + _standardised(centred)) / 2


def name_prior(space: Space, likeness: np.ndarray, cosines: np.ndarray | None) -> Prior:
    """`cosines` are those of an encoder's vectors to the names', if there is an encoder."""
    classes = likeness.shape[1]
    logits = (SHARPNESS * space.smoothed(likeness, 2)).astype(np.float32)
    equal = np.full(classes, 1 / classes)

    def clustered(push: float) -> np.ndarray:
        return refine_in_rounds(space, Examples.none(), logits, equal, ANCHOR_FOR_FEW, push)

    probabilities = clustered(0)
    unevenness = np.abs(probabilities.mean(axis=0) - equal).sum() / 2
    agreement = space.agreement(likeness.argmax(axis=1))
    if evenness := _between(agreement, *AGREEMENT) * _between(unevenness, *UNEVENNESS):
        probabilities = clustered(PUSH * evenness)
    if cosines is not None and (trust := _between(agreement, *CLUSTERS_HELP)) < 1:
        nearest = space.smoothed(_standardised(cosines), int(len(space) > NEIGHBOURS * classes))
        probabilities = trust * probabilities + (1 - trust) * softmax(SHARPNESS * nearest, axis=1)
    opinion = CLUSTERED * space.smoothed(probabilities)
    opinion += (1 - CLUSTERED) * softmax(logits / 2, axis=1)
    return Prior(logits, probabilities, opinion - 1 / classes, evenness)


def _standardised(scores: np.ndarray) -> np.ndarray:
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / max(scores.std(axis=1).mean(), 1e-9)


def _between(value: float, none: float, full: float) -> float:
    return float(np.clip((value - none) / (full - none), 0, 1))
