"""Models across data sets, after Demšar (2006): ranks, one test of them all, and their gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pipeline.evaluation import grouping
from pipeline.evaluation.comparison import Comparison, Entry
from pipeline.evaluation.metrics import find_metric
from pipeline.evaluation.statistics.bootstrap import LEVEL
from pipeline.evaluation.statistics.significance import ROUNDING, SHUFFLES

Entries = dict[str, Entry]  # of one data set, by the model's label across all of them


@dataclass(frozen=True)
class Ranking:
    """Of the models that ran on every one of some data sets."""

    mean_ranks: dict[str, float]  # best first
    data_sets: list[Comparison]
    test: str
    p: float
    critical_difference: float  # Nemenyi's

    @property
    def significant(self) -> bool:
        return self.p < LEVEL

    def differ(self, first: str, second: str) -> bool:
        if not self.significant or first == second:
            return False
        gap = abs(self.mean_ranks[first] - self.mean_ranks[second])
        return len(self.mean_ranks) == 2 or gap >= self.critical_difference

    def alike(self) -> list[list[str]]:
        """The longest runs of neighbours that can't be told apart."""
        models, runs = list(self.mean_ranks), list[list[str]]()
        for start, best in enumerate(models):
            run = [model for model in models[start:] if not self.differ(best, model)]
            if len(run) > 1 and (not runs or run[-1] != runs[-1][-1]):
                runs.append(run)
        return runs


@dataclass(frozen=True)
class Across:
    data_sets: dict[Comparison, Entries]
    models: list[str]  # those that are ranked come first
    ranking: Ranking


def across_data_sets(comparisons: Sequence[Comparison]) -> Across | None:
    """None unless two models have both run on two data sets."""
    # Two splits of one corpus are not two data sets.
    by_data = grouping.group_by(comparisons, lambda one: one.leader.runs[0].tags["data_digest"])
    data_sets = _entries([max(ways, key=_fullness) for ways in by_data.values()])
    if not (models := _largest_complete_block(list(map(set, data_sets.values())))):
        return None
    ranking = _rank(models, {one: it for one, it in data_sets.items() if it.keys() >= {*models}})
    every = [*ranking.mean_ranks, *(model for found in data_sets.values() for model in found)]
    return Across(data_sets, list(dict.fromkeys(every)), ranking)


def friedman_p(ranks: np.ndarray) -> float:
    """By shuffling each data set's ranks: the χ² and F formulas need over ten data sets."""
    every = np.broadcast_to(ranks.astype(np.float32), (SHUFFLES // 10, *ranks.shape))
    random, observed, as_large = np.random.default_rng(0), (ranks.sum(axis=0) ** 2).sum(), 0
    for _ in range(10):
        totals = random.permuted(every, axis=2).sum(axis=1, dtype=float)
        as_large += int(((totals**2).sum(axis=1) >= observed - 1e-6).sum())
    return (as_large + 1) / (SHUFFLES + 1)


def critical_difference(models: int, data_sets: int) -> float:
    from scipy import stats  # which takes half a second

    q = stats.studentized_range.ppf(1 - LEVEL, models, np.inf) / 2**0.5
    return float(q * (models * (models + 1) / (6 * data_sets)) ** 0.5)


def _fullness(comparison: Comparison) -> tuple[bool, int, int]:
    first, entries = comparison.leader.runs[0], comparison.entries
    is_fair = not (grouping.is_subsample(first) or grouping.is_set(first, "split.validation"))
    is_fair &= not first.metrics.get("test_rows_in_train")
    return is_fair, len(entries), sum(len(entry.runs) for entry in entries)


def _entries(comparisons: list[Comparison]) -> dict[Comparison, Entries]:
    """A corpus may bring its own tokenizer, which tells models apart only where it was varied."""
    chosen = {
        entry: grouping.method_settings(entry.runs[0])
        for one in comparisons
        for entry in one.entries
    }
    varied = {
        key
        for one in comparisons
        for twins in grouping.group_by(one.entries, lambda entry: chosen[entry]["model"]).values()
        for key in chosen[twins[0]]
        if len({chosen[entry].get(key) for entry in twins}) > 1
    } | {"tune", "tuning.thresholds"}
    own = {
        entry: tuple(
            sorted(it for it in found.items() if it[0] in varied or it[0].startswith("model"))
        )
        for entry, found in chosen.items()
    }
    models = [dict(model) for model in dict.fromkeys(own.values())]
    labels = grouping.tell_apart([model["model"] for model in models], models)
    label_of = dict(zip(dict.fromkeys(own.values()), labels, strict=True))
    # Where the code changed between two entries, that with more runs stands.
    return {
        one: {
            label_of[own[entry]]: entry
            for entry in sorted(one.entries, key=lambda it: len(it.runs))
        }
        for one in comparisons
    }


def _largest_complete_block(present: list[set[str]]) -> list[str]:
    if len(present) < 2:
        return []
    choices = [set.intersection(*present), *(one & two for one, two in combinations(present, 2))]
    cells = [
        len(models) * sum(models <= found for found in present) if len(models) > 1 else 0
        for models in choices
    ]
    return sorted(choices[int(np.argmax(cells))]) if max(cells) else []


def _rank(models: list[str], data_sets: dict[Comparison, Entries]) -> Ranking:
    from scipy import stats

    merits = np.array(
        [
            [
                find_metric(one.metric).merit(found[model].metrics[one.metric].mean)
                for model in models
            ]
            for one, found in data_sets.items()
        ]
    ).round(9)
    ranks = stats.rankdata(-merits, axis=1)
    if len(models) > 2:
        test, p = "Friedman's test", friedman_p(ranks)
    else:
        gaps = (merits[:, 0] - merits[:, 1]).round(9)
        test = "Wilcoxon's signed-rank test"
        p = float(stats.wilcoxon(gaps).pvalue) if (abs(gaps) > ROUNDING).any() else 1.0
    means = sorted(zip(ranks.mean(axis=0).tolist(), models, strict=True))
    return Ranking(
        {model: rank for rank, model in means},
        list(data_sets),
        test,
        p,
        critical_difference(len(models), len(data_sets)),
    )
