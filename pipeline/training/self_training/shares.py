"""How common each class is in the pool. Ten labels of every class say nothing about that."""

import numpy as np

ESTIMATING_STEPS, MATCHING_STEPS = 5, 30
# How far the estimate is from the labels' own shares, as the part of the pool that changes class.
# From this distance on it is believed in full. A nearer one may be the luck of the labels.
BEYOND_DOUBT = 0.3
DOUBT = 20  # documents; a class with fewer labels has its estimate corrected by less


def estimate_shares(pool: np.ndarray, left_out: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """From a model's probabilities for the pool, and for labelled documents that it did not see.

    `sizes` counts those by class, so they show how far the estimate errs where the truth is known.
    """
    labelled = (sizes + 0.5) / (sizes + 0.5).sum()
    seen = _unmixed(left_out, labelled) * sizes.sum()
    estimate = _unmixed(pool, labelled) * (sizes + DOUBT) / (seen + DOUBT)
    estimate /= estimate.sum()
    belief = min(np.abs(estimate - labelled).sum() / 2 / BEYOND_DOUBT, 1)
    return belief * estimate + (1 - belief) * labelled


def _unmixed(probabilities: np.ndarray, assumed: np.ndarray) -> np.ndarray:
    """Counting a model's answers would lean towards the shares that it `assumed`.

    A few steps of the EM of Saerens, Latinne and Decaestecker undo most of that. More would blow up
    the model's errors.
    """
    shares = assumed
    for _ in range(ESTIMATING_STEPS):
        shares = _reweighted(probabilities, shares / assumed).mean(axis=0) + 1e-5
    return shares


def with_shares(probabilities: np.ndarray, shares: np.ndarray, push: float = 1.0) -> np.ndarray:
    """Each class scaled until its mean probability is its share (Sinkhorn's iteration).

    No logit moves further than `push` from where the share alone would put it. The shares are only
    an estimate, and must not split a class that is plain to see.
    """
    probabilities = np.maximum(probabilities, 1e-12)
    factors = np.ones(len(shares), probabilities.dtype)
    for _ in range(MATCHING_STEPS):
        per_factor = (1 / (probabilities @ factors)) @ probabilities / len(probabilities)
        moves = shares @ np.log(per_factor) - np.log(per_factor)
        factors = (shares * np.exp(moves.clip(-push, push))).astype(factors.dtype)
    return _reweighted(probabilities, factors)


def _reweighted(probabilities: np.ndarray, factors: np.ndarray) -> np.ndarray:
    weighted = probabilities * factors.astype(probabilities.dtype)
    return weighted / weighted.sum(axis=1, keepdims=True)
