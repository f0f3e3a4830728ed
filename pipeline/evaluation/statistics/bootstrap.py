"""The bootstrap over units of test documents, and what the luck of training adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pipeline.evaluation.statistics.tally import Tally

LEVEL = 0.05
RESAMPLES = 2000
BLOCK_CELLS = 8_000_000  # weights are drawn in blocks, to bound memory on large test sets


class Luck(NamedTuple):
    """What the luck of training adds to the error of a mean over several fits."""

    variance: float = 0.0
    freedom: float = 1.0  # the degrees of freedom of that variance

    @classmethod
    def of(cls, scores: np.ndarray, noise: float) -> "Luck":
        """Equally good fits still differ by `noise`, as they happen to miss different documents.

        Resampling documents has counted that already, so only the rest of their spread is luck.
        """
        fits = len(scores)
        return cls(max(float(scores.var(ddof=1)) - noise, 0) / fits, fits - 1)

    def plus(self, other: "Luck") -> "Luck":
        """By Satterthwaite's formula."""
        doubt = sum(luck.variance**2 / luck.freedom for luck in (self, other))
        variance = self.variance + other.variance
        return Luck(variance, variance**2 / doubt) if doubt else Luck()

    def freedom_with(self, variance: float, freedom: float) -> float:
        """Of its sum with another variance. After Cochran and Cox, each counts by its share.

        Satterthwaite's formula is too sure where a few fits happen to agree.
        """
        doubt = variance / freedom + self.variance / self.freedom
        return (variance + self.variance) / doubt if doubt else np.inf


@dataclass(frozen=True)
class Draws:
    """An estimate and its bootstrap distribution. Subtracting two of them is paired."""

    estimate: float
    errors: np.ndarray  # centred on 0; NaN where a resample lacks the metric's class
    luck: Luck

    def __sub__(self, other: "Draws") -> "Draws":
        """Seed 3 of one model has nothing to do with seed 3 of another, so their luck adds up."""
        luck = self.luck.plus(other.luck)
        return Draws(self.estimate - other.estimate, self.errors - other.errors, luck)

    @property
    def document_variance(self) -> float:
        known = self.errors[~np.isnan(self.errors)]
        return float(known.var()) if len(known) else 0.0


def bootstrap(tallies: Sequence[Tally], metrics: Sequence[str]) -> dict[str, Draws]:
    """Draws of each metric's mean over runs that share their test documents."""
    observed = np.array([_scores(tally, tally.totals, metrics)[:, 0] for tally in tallies])
    shifts = np.zeros((len(metrics), RESAMPLES))
    squares = np.zeros_like(shifts)
    for tally, scores in zip(tallies, observed, strict=True):
        totals = _resampled_totals(tally)
        shift = _scores(tally, totals, metrics) - scores[:, None]
        shift[[tally.lacks_class(totals, metric) for metric in metrics]] = np.nan
        # Centred, because rare classes drop out of resamples and that biases macro-F1.
        shift -= _row_means(shift)[:, None]
        shifts += shift
        squares += shift**2

    seeds, means = len(tallies), observed.mean(axis=0)
    errors, luck = shifts / seeds, [Luck()] * len(metrics)
    if seeds > 1:
        noise = _row_means(squares - seeds * errors**2) / (seeds - 1)
        luck = list(map(Luck.of, observed.T, noise.tolist()))
    return {
        metric: Draws(float(means[m]), errors[m].copy(), luck[m])
        for m, metric in enumerate(metrics)
    }


def _resampled_totals(tally: Tally) -> np.ndarray:
    documents = tally.counts.shape[1]
    block = max(1, BLOCK_CELLS // documents)
    return np.hstack(
        [
            tally.counts @ _weights(documents, start, min(start + block, RESAMPLES))
            for start in range(0, RESAMPLES, block)
        ]
    )


@lru_cache(maxsize=32)
def _weights(documents: int, start: int, stop: int) -> np.ndarray:
    """How often each document is drawn in each resample: the same for every model."""
    random = np.random.default_rng([documents, start])
    drawn = (random.integers(documents, size=documents) for _ in range(start, stop))
    times = np.array([np.bincount(rows, minlength=documents).astype(np.uint8) for rows in drawn])
    return np.ascontiguousarray(times.T)


def _scores(tally: Tally, totals: np.ndarray, metrics: Sequence[str]) -> np.ndarray:
    return np.array([tally.score(totals, metric) for metric in metrics])


def _row_means(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)
