"""Intervals on one test set, which hold near 0 and 100% and where documents come in groups.

After Korn and Graubard (1998): a score gets Clopper and Pearson's exact interval, for the number of
independent documents that would give it the variance that it has.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from pipeline.evaluation.metrics import find_metric
from pipeline.evaluation.statistics.bootstrap import LEVEL, Draws, Luck
from pipeline.evaluation.statistics.tally import Tally


@dataclass(frozen=True)
class Evidence:
    """What a score rests on."""

    trials: float  # such as the test documents for accuracy, or a class's for its recall
    unit_size: float  # how many of them share the average trial's unit
    variance: float | None  # over the choice of units, unless it takes the bootstrap to tell

    @classmethod
    def of(cls, tallies: Sequence[Tally], metrics: Sequence[str]) -> dict[str, "Evidence"]:
        """For each metric's mean over runs that share their test documents."""
        first, *others = tallies
        pooled = Tally(first.classes, sum((tally.counts for tally in others), first.counts))
        return {metric: cls._of_pooled(pooled, len(tallies), metric) for metric in metrics}

    @classmethod
    def _of_pooled(cls, pooled: Tally, runs: int, metric: str) -> "Evidence":
        scorer, units = find_metric(metric), pooled.by_unit(metric)
        sizes = (scorer.trials(units) if scorer.trials else units.documents) / runs
        if not (trials := float(sizes.sum())):
            return cls(0.0, 1.0, 0.0)
        unit_size = float(sizes @ np.ceil(sizes - 1e-9)) / trials
        if scorer.trials is None:  # a mean over classes, in which the small ones weigh most
            support = pooled.totals[len(pooled.classes) : 2 * len(pooled.classes)] / runs
            support = support[support > 0]
            return cls(float(len(support) ** 2 / max((1 / support).sum(), 1e-9)), unit_size, None)
        right = scorer.score(units) * sizes
        surplus = right - sizes * right.sum() / trials
        return cls(trials, unit_size, float(surplus @ surplus) / trials**2)

    @classmethod
    def of_share(cls, right: np.ndarray, units: np.ndarray) -> "Evidence":
        """For the share of some documents that are `right`, given each one's unit."""
        sizes = np.bincount(units)
        surplus = np.bincount(units, right) - sizes * right.mean()
        trials = len(right)
        return cls(trials, float(sizes @ sizes) / trials, float(surplus @ surplus) / trials**2)

    def with_variance(self, draws: Draws | None) -> "Evidence":
        """From the bootstrap, where only that can tell it."""
        if draws and self.variance is None:
            return replace(self, variance=draws.document_variance)
        return self

    def widened(self, factor: float) -> "Evidence":
        """As if it rested on that many times fewer units."""
        assert self.variance is not None
        return replace(self, unit_size=factor * self.unit_size, variance=factor * self.variance)

    @property
    def units(self) -> float:
        """As many as there would be if each were right or wrong as a whole."""
        return self.trials / self.unit_size

    @property
    def unseen_mistake(self) -> float:
        """The variance that one more mistake would add. A handful say little about their spread."""
        return self.unit_size / self.trials**2 if self.trials else 0.0


def score_bounds(
    score: float, evidence: Evidence, luck: Luck | None = None, level: float = LEVEL
) -> tuple[float, float]:
    if not evidence.trials:
        return 0.0, 1.0
    assert evidence.variance is not None
    spread = score * (1 - score)
    size = (spread + 1 / evidence.trials) / (evidence.variance + evidence.unseen_mistake)
    size = max(size * _doubt(evidence.units - 1), evidence.units)
    if luck and luck.variance and spread:
        own = spread / size
        size = spread / (own + luck.variance) * _doubt(luck.freedom_with(own, np.inf))
    low = betaincinv(score * size, (1 - score) * size + 1, level / 2) if score > 0 else 0.0
    high = betaincinv(score * size + 1, (1 - score) * size, 1 - level / 2) if score < 1 else 1.0
    return no_surer_than_perfect(float(low), float(high), evidence.units, level)


def no_surer_than_perfect(
    low: float, high: float, units: float, level: float = LEVEL
) -> tuple[float, float]:
    """Making a mistake must not raise the lower bound, nor getting one right lower the upper."""
    perfect = (level / 2) ** (1 / units) if units else 0.0
    return min(max(low, 0.0), perfect), max(min(high, 1.0), 1 - perfect)


def difference_error(evidence: Evidence, luck: Luck) -> tuple[float, float]:
    """The standard error of a paired difference, and its degrees of freedom."""
    assert evidence.variance is not None
    freedom = max(evidence.units - 1, 1.0)
    documents = evidence.variance * (1 + 1 / freedom) + evidence.unseen_mistake
    return (documents + luck.variance) ** 0.5, luck.freedom_with(documents, freedom)


def _doubt(degrees_of_freedom: float) -> float:
    """The share of a sample's size that is left once its variance, too, is only an estimate."""
    return float(ndtri(LEVEL / 2) / stdtrit(max(degrees_of_freedom, 1.0), LEVEL / 2)) ** 2
