"""Two-sided tests of a difference between two models, and Holm's correction."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from pipeline.evaluation.statistics.bootstrap import BLOCK_CELLS, LEVEL
from pipeline.evaluation.statistics.tally import Tally

SHUFFLES = 10_000
ROUNDING = 1e-12


class Estimate(NamedTuple):
    difference: float
    low: float
    high: float
    p: float
    luck: float = 0.0  # the share of its variance that more seeds would lower, and no document

    def within(self, limit: float) -> "Estimate":
        return self._replace(low=max(self.low, -limit), high=min(self.high, limit))


def t_test(estimate: float, standard_error: float, degrees_of_freedom: float) -> Estimate:
    if standard_error < ROUNDING:
        return Estimate(estimate, estimate, estimate, float(abs(estimate) < ROUNDING))
    margin = float(stdtrit(degrees_of_freedom, 1 - LEVEL / 2)) * standard_error
    p = 2 * float(stdtr(degrees_of_freedom, -abs(estimate) / standard_error))
    return Estimate(estimate, estimate - margin, estimate + margin, p)


def corrected_t_test(values: np.ndarray, test_to_train: float, least_sd: float = 0.0) -> Estimate:
    """Nadeau and Bengio's resampled t-test on one value per split.

    Splits of one corpus overlap, so the variance of the mean is (1/J + test/train) s², not s²/J.
    """
    splits = len(values)
    sd = max(float(values.std(ddof=1)), least_sd)
    return t_test(float(values.mean()), sd * (1 / splits + test_to_train) ** 0.5, splits - 1)


def randomisation_test(first: Tally, second: Tally, metric: str) -> float:
    """How often the gap is as wide when the models swap their answers on random documents."""
    swap = (second.counts - first.counts).tocsc()
    swap = swap[:, np.diff(swap.indptr) > 0].tocsr()  # a swap matters only where they disagree
    disputed = swap.shape[1]

    def gaps(moved: np.ndarray) -> np.ndarray:
        ours, theirs = first.totals + moved, second.totals - moved
        return np.abs(first.score(ours, metric) - second.score(theirs, metric))

    observed = float(gaps(np.zeros_like(first.totals))[0])
    if 2**disputed <= SHUFFLES:
        every_swap = np.arange(2**disputed) >> np.arange(disputed)[:, None] & 1
        return float((gaps(swap @ every_swap) >= observed - ROUNDING).mean())

    shuffled = np.concatenate([gaps(swap @ coins) for coins in _coin_flips(disputed)])
    as_wide = int((shuffled >= observed - ROUNDING).sum())
    p = (as_wide + 1) / (SHUFFLES + 1)
    if as_wide == 0:
        # Counting stops at 1/SHUFFLES, too coarse for Holm's correction over hundreds of pairs.
        # Hoeffding's bound for a sum of random signs goes on from there.
        p = min(p, 2 * float(np.exp(-(observed**2) / max(2 * np.mean(shuffled**2), ROUNDING))))
    return p


def holm(p_values: Sequence[float], family: int | None = None) -> list[float]:
    """Holm's adjusted p-values. Members of `family` that were not tested count as p = 1."""
    order = np.argsort(p_values, kind="stable")
    remaining = (family or len(order)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * remaining)
    return np.minimum(adjusted, 1).tolist()


def _coin_flips(documents: int) -> Iterator[np.ndarray]:
    random = np.random.default_rng(0)
    block = max(1, BLOCK_CELLS // documents)
    for start in range(0, SHUFFLES, block):
        count = min(block, SHUFFLES - start)
        packed = random.integers(256, size=(documents, count // 8 + 1), dtype=np.uint8)
        yield np.unpackbits(packed, axis=1, count=count)
