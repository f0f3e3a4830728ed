"""A pair: our model answers where it is confident, and another system answers the rest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.statistics.tally import Tally

TOLERANCE = 0.005  # by how much the pair may be worse than the other system alone
# Standard errors. Nine times in ten takes 1.28, and the rest is for taking the best of many points.
MARGIN = 1.645
# New documents have their own luck. The margin is for so many, or a quarter of those held out.
SMALLEST_BATCH = 500
THRESHOLDS, RESAMPLES = 200, 400


class PairPoint(NamedTuple):
    threshold: float
    coverage: float  # the share of the documents that our model answers
    score: float  # the pair's
    gain: float  # over the other system alone
    error: float  # the gain's standard error


def pair_points(
    ours: Predictions, theirs: Predictions, confidence: np.ndarray, metric: str
) -> list[PairPoint]:
    """From the widest coverage to the narrowest. Both are of the same documents, in one order."""
    count = len(confidence)
    units = np.unique(
        np.arange(count) if ours.groups is None else ours.groups, return_inverse=True
    )[1]
    draws = np.random.default_rng(0).poisson(size=(units.max() + 1, RESAMPLES))
    weights = np.c_[np.ones(count), draws[units]].astype(np.float32)  # the first is the sample
    own, other = (_by_row(said) for said in (ours, theirs))
    change, totals = (own.counts - other.counts).tocsc(), other.counts @ weights
    alone, points, taken = other.score(totals, metric), [], np.zeros(count, bool)
    places = np.linspace(0, 1, THRESHOLDS, endpoint=False)
    for threshold in np.unique(np.quantile(confidence, places, method="lower"))[::-1].tolist():
        added = np.flatnonzero((confidence >= threshold) & ~taken)
        taken[added] = True
        totals = totals + change[:, added] @ weights[added]
        scores = other.score(totals, metric)
        gains = scores - alone
        # A handful of disagreements say little of their number, so allow for one more.
        error = float(np.sqrt(gains[1:].var() + 1 / count**2))
        points.append(
            PairPoint(threshold, float(taken.mean()), float(scores[0]), float(gains[0]), error)
        )
    return points[::-1]


def is_safe(point: PairPoint, documents: int) -> bool:
    """Whether the pair stays within the tolerance on new documents, nine times in ten."""
    with_batch = (1 + documents / max(SMALLEST_BATCH, documents / 4)) ** 0.5
    return point.gain - MARGIN * with_batch * point.error >= -TOLERANCE


def paired(ours: Predictions, theirs: Predictions, accepted: np.ndarray) -> Predictions:
    """The pair's answers."""
    predicted = np.where(accepted[:, None], ours.predicted, theirs.predicted)
    invalid = None if theirs.invalid is None else theirs.invalid & ~accepted
    return replace(ours, predicted=predicted, invalid=invalid)


def _by_row(said: Predictions) -> Tally:
    rows = np.arange(len(said.ids))
    return Tally.of(replace(said, ids=[f"{row:09}" for row in rows]), rows)
