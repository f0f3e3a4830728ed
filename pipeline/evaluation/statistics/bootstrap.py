"""The bootstrap over units of test documents and, when there are several, over training seeds."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pipeline.evaluation.statistics.tally import Tally

LEVEL = 0.05
RESAMPLES = 2000
BLOCK_CELLS = 8_000_000  # weights are drawn in blocks, to bound memory on large test sets


@dataclass(frozen=True)
class Draws:
    """An estimate and its bootstrap distribution. Subtracting two of them is paired."""

    estimate: float
    errors: np.ndarray  # centred on 0; NaN where a resample lacks the metric's class
    seed_variance: float  # the seeds' part of the errors' variance
    seed_doubt: float  # the denominator of Satterthwaite's formula

    def __sub__(self, other: "Draws") -> "Draws":
        return Draws(
            self.estimate - other.estimate,
            self.errors - other.errors,
            self.seed_variance + other.seed_variance,
            self.seed_doubt + other.seed_doubt,
        )

    @property
    def document_variance(self) -> float:
        known = self.errors[~np.isnan(self.errors)]
        return max(float(known.var()) - self.seed_variance, 0.0) if len(known) else 0.0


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

    seeds = len(tallies)
    errors, (variance, doubt) = shifts / seeds, np.zeros((2, len(metrics)))
    if seeds > 1:
        noise = _row_means(squares - seeds * errors**2) / (seeds - 1)
        seed_errors, variance, doubt = _resample_seeds(observed, noise)
        errors += seed_errors
    means = observed.mean(axis=0)
    return {
        metric: Draws(float(means[m]), errors[m].copy(), float(variance[m]), float(doubt[m]))
        for m, metric in enumerate(metrics)
    }


def _resample_seeds(observed: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, ...]:
    """What the choice of seeds adds to each metric's error, its variance, and how unsure that is.

    Equally good seeds still differ by `noise`, as they happen to miss different documents.
    Resampling documents has counted that already, so the seeds' spread is shrunk by it.
    """
    seeds = len(observed)
    spread = observed.var(axis=0, ddof=1)
    own = np.maximum(spread - noise, 0)
    # The last factor undoes the bootstrap's underestimate of variance in a small sample.
    scale = np.sqrt(own / np.maximum(spread, 1e-30) * seeds / (seeds - 1))
    # Seed 3 of one model has nothing to do with seed 3 of another: each gets its own picks.
    random = np.random.default_rng(zlib.crc32(observed.tobytes()))
    picks = random.multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES) / seeds
    errors = picks @ ((observed - observed.mean(axis=0)) * scale)
    # Satterthwaite squares a variance. Here one factor is the unshrunk spread that it came from.
    return errors.T, own / seeds, (own / seeds) * (spread / seeds) / (seeds - 1)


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
