"""What more labelled documents would probably bring: a verdict, and a better score."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri

from pipeline.evaluation.statistics.bootstrap import LEVEL

NEXT_TO_NOTHING = 0.01
POWER = 0.8

# What a doubling of the labels adds to a score's log-odds: its usual size and spread, the share
# of it that the next doubling repeats, and how far that varies. See docs/methods.md.
USUAL_STEP, SPREAD_OF_STEPS, REPEATED, UNFORESEEN = 0.33, 0.15, 0.9, 0.09
RANGE = 0.9


class Gain(NamedTuple):
    estimate: float
    low: float
    high: float


class Growth(NamedTuple):
    times: float  # the documents
    shows_gap: bool  # or else that it is next to nothing


def growth_to_settle(gap: float, margin: float, level: float, luck: float = 0.0) -> Growth | None:
    """What would settle a verdict with the chance `POWER`, if the gap is as large as it looks.

    `gap` ± `margin` is today's interval, and `level` what p must get below. `luck` is the share of
    the variance that no document lowers, and the result is None if that is too large.
    """
    z = ndtri(1 - LEVEL / 2)
    to_show = abs(gap) / (ndtri(1 - level / 2) + ndtri(POWER))
    to_bound = (NEXT_TO_NOTHING - abs(gap)) / (z + ndtri((1 + POWER) / 2))  # on both sides
    room = (max(to_show, to_bound) * z / margin) ** 2 - luck
    return (
        Growth(float(max((1 - luck) / room, 1.1)), bool(to_show > to_bound)) if room > 0 else None
    )


def gain_from_doubling(score: float, smaller: float, error: float, doublings: float) -> Gain:
    """From the `smaller` score of a fit to a part of the labels, and the error of the difference.

    A score's log-odds grow almost evenly with each doubling. A noisy step leans on the usual one.
    """
    now, before = np.clip([score, smaller], 0.005, 0.995)
    middle = (now + before) / 2
    step, noise = np.array([logit(now) - logit(before), error / middle / (1 - middle)]) / doublings
    trust = SPREAD_OF_STEPS**2 / (SPREAD_OF_STEPS**2 + noise**2)
    step = REPEATED * max(USUAL_STEP + trust * (step - USUAL_STEP), 0)
    margin = ndtri((1 + RANGE) / 2) * np.hypot(REPEATED * noise * trust**0.5, UNFORESEEN)
    gains = expit(logit(now) + step + margin * np.array([0, -1, 1])) - now
    return Gain(*gains.clip(0, 1 - score).tolist())
