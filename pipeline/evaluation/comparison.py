"""Rank the models that were run on the same data and split, and test their differences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from statistics import fmean, stdev

from pipeline.evaluation import grouping
from pipeline.evaluation.metrics import SCORE_METRICS, check_ranking, find_metric, headline_metric
from pipeline.evaluation.run import Run
from pipeline.evaluation.statistics.bootstrap import LEVEL
from pipeline.evaluation.statistics.designs import Analysis, Design, Interval
from pipeline.evaluation.statistics.significance import holm

ALL_PAIRS_UP_TO = 20  # entries; beyond that only the leader's pairs are tested


@dataclass(frozen=True, eq=False)
class Entry:
    """One model with one choice of settings, and its repeats."""

    label: str
    runs: list[Run]
    metrics: dict[str, Interval]

    @property
    def splits(self) -> set[str]:
        return set(map(grouping.split_of, self.runs))

    @property
    def score_quality(self) -> dict[str, tuple[float, float]]:
        """The mean and standard deviation of each metric that has no interval."""
        logged = (name for name in SCORE_METRICS if all(name in run.metrics for run in self.runs))
        values = {name: [run.metrics[name] for run in self.runs] for name in logged}
        return {name: (fmean(it), stdev(it) if it[1:] else 0.0) for name, it in values.items()}


@dataclass(frozen=True)
class Pair:
    """First minus second. The interval is for this pair alone; `adjusted_p` is Holm's."""

    first: Entry
    second: Entry
    metric: str
    design: Design
    difference: float
    low: float
    high: float
    p: float
    adjusted_p: float

    @property
    def significant(self) -> bool:
        return self.adjusted_p < LEVEL

    @property
    def first_is_better(self) -> bool:
        return find_metric(self.metric).merit(self.difference) > 0

    @property
    def run_once(self) -> list[Entry]:
        """Those of the two that have a single run on the splits that they share."""
        shared = self.first.splits & self.second.splits
        return [
            entry
            for entry in (self.first, self.second)
            if sum(grouping.split_of(run) in shared for run in entry.runs) == 1
        ]


@dataclass(frozen=True, eq=False)
class Comparison:
    title: str
    metric: str
    classes: list[str]
    entries: list[Entry]  # best first
    pairs: list[Pair]
    analysis: Analysis  # for further tests on the same runs

    @property
    def leader(self) -> Entry:
        return self.entries[0]

    @cached_property
    def against_leader(self) -> dict[Entry, Pair]:
        """Lacks the entries that share no split with the leader."""
        return {pair.second: pair for pair in self.pairs if pair.first is self.leader}


def compare(runs: Iterable[Run], metric: str | None = None) -> list[Comparison]:
    """One comparison per data set and split protocol, in the order of their first runs."""
    check_ranking(metric)
    groups = list(grouping.group_by(grouping.distinct_fits(runs), grouping.protocol).values())
    titles = grouping.protocol_titles([group[-1] for group in groups])
    return [_compare(title, group, metric) for title, group in zip(titles, groups, strict=True)]


def paired_tests(
    analysis: Analysis, questions: Sequence[tuple[Entry, Entry, str]], family: int | None = None
) -> list[Pair]:
    """Test each (first, second, metric) that shares a split, with Holm's correction over all."""
    tested = [
        (question, *result)
        for question in questions
        if (result := analysis.test(question[0].runs, question[1].runs, question[2]))
    ]
    adjusted = holm([outcome.p for _, _, outcome in tested], family)
    return [
        Pair(*question, design, *outcome, adjusted_p)
        for (question, design, outcome), adjusted_p in zip(tested, adjusted, strict=True)
    ]


def _compare(title: str, runs: list[Run], asked: str | None) -> Comparison:
    metric = asked or headline_metric(grouping.is_multilabel(runs[0]))
    analysis, merit = Analysis(runs), find_metric(metric).merit
    variants = list(grouping.group_by(runs, grouping.variant).values())
    labels = grouping.model_labels([repeats[0] for repeats in variants])
    entries = [
        Entry(label, repeats, analysis.intervals(repeats))
        for label, repeats in zip(labels, variants, strict=True)
    ]
    entries.sort(key=lambda entry: (-merit(entry.metrics[metric].mean), entry.label))

    if len(entries) <= ALL_PAIRS_UP_TO:
        pairs = paired_tests(analysis, [(a, b, metric) for a, b in combinations(entries, 2)])
    else:
        # The leader was picked by its score, so the correction still has to count every pair.
        questions = [(entries[0], other, metric) for other in entries[1:]]
        pairs = paired_tests(analysis, questions, family=comb(len(entries), 2))
    return Comparison(title, metric, analysis.tally(runs[0]).classes, entries, pairs, analysis)
