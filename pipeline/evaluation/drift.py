"""What a model was expected to score, and whether new documents depart from that beyond chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

import numpy as np

from pipeline.evaluation.comparison import Entry
from pipeline.evaluation.metrics import RANKING, find_metric, metric_name
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.statistics.bootstrap import LEVEL, bootstrap
from pipeline.evaluation.statistics.intervals import Evidence, score_bounds
from pipeline.evaluation.statistics.significance import holm
from pipeline.evaluation.statistics.tally import Tally

LARGE_FALL = 0.05

Bounded = tuple[float, float, float]  # a score, and the ends of its 95% interval
Count = tuple[int, int]  # so many, of so many


@dataclass(frozen=True)
class Expected:
    """From documents that the scored models had not seen. Shipped models store the fields."""

    metric: str
    scores: dict[str, Bounded]
    recalls: dict[str, Count]  # by class
    coverage: float | None = None  # of a model that abstains

    @classmethod
    def measured(cls, said: Predictions, metric: str, coverage: float | None) -> "Expected":
        return cls(metric, bounded_scores(said, RANKING), recalls_of(said), coverage)

    @classmethod
    def of(cls, entry: Entry, metric: str) -> "Expected":
        found = {name: entry.metrics[name] for name in RANKING}
        # Folds test different documents, so they add up. Other repeats test many of them again.
        seed = entry.runs[0].params.get("split.seed")
        folds = {
            run.params.get("split.fold"): run.metrics
            for run in entry.runs
            if run.params.get("split.seed") == seed
        }.values()
        recalls = {}
        for label in entry.runs[0].data_check()["classes"]:
            keys = [f"{kind}/{metric_name(label)}" for kind in ("recall", "support")]
            recall, support = np.array([[fold.get(key, 0) for fold in folds] for key in keys])
            recalls[label] = round(recall @ support), round(support.sum())
        return cls(metric, {key: (it.mean, it.low, it.high) for key, it in found.items()}, recalls)


def bounded_scores(said: Predictions, metrics: Sequence[str]) -> dict[str, Bounded]:
    tally = Tally.of(said)
    drawn = [name for name in metrics if not find_metric(name).trials]
    draws, scores = bootstrap([tally], drawn) if drawn else {}, {}
    for name, evidence in Evidence.of([tally], metrics).items():
        score = float(tally.score(tally.totals, name)[0])
        scores[name] = score, *score_bounds(score, evidence.with_variance(draws.get(name)))
    return scores


def parent_scores(said: Predictions) -> dict[str, float]:
    """Under their logged names, with the ends of their intervals. None, if there are no parents."""
    scores = bounded_scores(said.by_parent(), RANKING) if said.parents else {}
    return {
        f"parent_{name}{end}": value
        for name, bounded in scores.items()
        for end, value in zip(("", "_low", "_high"), bounded, strict=True)
    }


def recalls_of(said: Predictions) -> dict[str, Count]:
    hits, support = (said.true & said.predicted).sum(axis=0), said.true.sum(axis=0)
    return dict(zip(said.classes, zip(hits.tolist(), support.tolist(), strict=True), strict=True))


class Shift(NamedTuple):
    name: str
    before: float
    now: float


def change(before: Bounded, now: Bounded) -> Bounded:
    """Of independent scores, with Newcombe's interval, which is built from theirs."""
    gap = now[0] - before[0]
    below = hypot(now[0] - now[1], before[2] - before[0])
    above = hypot(now[2] - now[0], before[0] - before[1])
    return gap, gap - below, gap + above


def is_large_fall(before: Bounded, now: Bounded) -> bool:
    gap, _, high = change(before, now)
    return gap <= -LARGE_FALL and high < 0


def shifts(
    before: Mapping[str, Count],
    now: Mapping[str, Count],
    unit_size: float = 1.0,
    level: float = LEVEL,
) -> list[Shift]:
    """The shares that differ by Fisher's test with Holm's correction, the clearest first.

    Where documents come in groups of about `unit_size`, the counts are worth that much less.
    """
    from scipy.stats import hypergeom

    names = [name for name in before if before[name][1] and now.get(name, (0, 0))[1]]
    if not names:
        return []
    counts = np.array([(*before[name], *now[name]) for name in names])
    old, old_total, new, new_total = np.round(counts / unit_size).astype(int).T
    drawn = hypergeom(np.maximum(old_total + new_total, 1), old + new, new_total)
    p = np.minimum(2 * np.minimum(drawn.cdf(new), drawn.sf(new - 1)), 1)
    adjusted = holm(p.tolist())
    return [
        Shift(names[k], counts[k, 0] / counts[k, 1], counts[k, 2] / counts[k, 3])
        for k in np.argsort(p, kind="stable")
        if adjusted[k] < level
    ]
