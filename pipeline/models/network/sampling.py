"""Which documents validate, and in which order the others are presented."""

import numpy as np

from pipeline.splitting.folds import Split, divide, sample


def class_probabilities(counts: np.ndarray, sampling_lambda: float) -> np.ndarray:
    """The paper's equation 1: P(c) = λ / K + (1 - λ) Prior(c)."""
    return sampling_lambda / len(counts) + (1 - sampling_lambda) * counts / counts.sum()


def probabilistic_sample(
    classes: np.ndarray, size: int, sampling_lambda: float, rng: np.random.Generator
) -> np.ndarray:
    """Positions in `classes`, each found by drawing a class and then one of its documents."""
    counts = np.unique(classes, return_counts=True)[1]
    by_class, starts = np.argsort(classes, kind="stable"), np.cumsum(counts) - counts
    drawn = rng.choice(len(counts), size, p=class_probabilities(counts, sampling_lambda))
    return by_class[starts[drawn] + rng.integers(counts[drawn])]


def epoch_order(
    classes: np.ndarray, at_least: int, sampling_lambda: float, rng: np.random.Generator
) -> np.ndarray:
    """One epoch's positions in `classes`: one pass, or as many as present `at_least` documents.

    With λ = 0 a pass is a shuffle, which has the prior's frequencies and misses no document.
    """
    passes = max(1, -(-at_least // len(classes)))
    if sampling_lambda == 0:
        return np.concatenate([rng.permutation(len(classes)) for _ in range(passes)])
    return probabilistic_sample(classes, passes * len(classes), sampling_lambda, rng)


def validation_split(
    classes: np.ndarray,
    groups: np.ndarray,
    fraction: float,
    rng: np.random.Generator,
    times: np.ndarray | None = None,
) -> Split:
    """A random `fraction` of each class validates or, with `times`, the latest fifth.

    If no document can be spared, the training ones validate.
    """
    splits = divide(classes, groups, sample(fraction, rng), 1, times if fraction else None)
    return splits[0] if splits else Split(np.arange(len(classes)), np.arange(len(classes)))
