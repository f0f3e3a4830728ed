"""Rank the models that were run on the same data and split, and test their differences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from statistics import fmean, stdev

from pipeline.evaluation import grouping
from pipeline.evaluation.metrics import (
    RANKING,
    SCORE_METRICS,
    as_agreement,
    check_ranking,
    find_metric,
    headline_metric,
)
from pipeline.evaluation.run import Run
from pipeline.evaluation.statistics.bootstrap import LEVEL
from pipeline.evaluation.statistics.designs import Analysis, Design, Interval
from pipeline.evaluation.statistics.planning import Gain, Growth, growth_to_settle
from pipeline.evaluation.statistics.significance import holm

ALL_PAIRS_UP_TO = 20  # entries; beyond that only the leader's pairs are tested
DOUBLING_GAIN = ("doubling_gain", "doubling_gain_low", "doubling_gain_high")  # each as NAME/METRIC


@dataclass(frozen=True, eq=False)
class Entry:
    """One model with one choice of settings, and its repeats."""

    label: str
    runs: list[Run]
    metrics: dict[str, Interval]

    @property
    def answers(self) -> str | None:
        """The column, if it is another system's answers and no model of ours."""
        return self.runs[0].answers

    @property
    def is_yardstick(self) -> bool:
        return self.runs[0].is_yardstick

    @property
    def columns(self) -> list[str]:
        """Those that it reads beside the text."""
        return grouping.columns_of(self.runs[0])

    @property
    def lacks_answers(self) -> bool:
        return any(run.metrics.get("missing_answers") for run in self.runs)

    @property
    def splits(self) -> set[str]:
        return set(map(grouping.split_of, self.runs))

    @property
    def doubling_gain(self) -> dict[str, Gain]:
        """What twice the labels would add to a metric, if that was measured."""
        return {
            metric: Gain(*(run.metrics[f"{name}/{metric}"] for name in DOUBLING_GAIN))
            for run in self.runs
            for metric in RANKING
            if f"{DOUBLING_GAIN[0]}/{metric}" in run.metrics
        }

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
    luck: float
    adjusted_p: float

    @property
    def significant(self) -> bool:
        return self.adjusted_p < LEVEL

    @property
    def first_is_better(self) -> bool:
        return find_metric(self.metric).merit(self.difference) > 0

    def growth_to_settle(self, open_pairs: int = 1) -> Growth | None:
        margin = max(self.high - self.difference, self.difference - self.low)
        return growth_to_settle(self.difference, margin, LEVEL / open_pairs, self.luck)  # Holm's

    @property
    def documents(self) -> float:
        """The labelled ones that its test rests on."""
        entry = min(self.first, self.second, key=lambda it: it.runs[0].metrics["test_documents"])
        tested, split = (
            fmean(run.metrics["test_documents"] for run in entry.runs),
            entry.runs[0].params,
        )
        if self.design is Design.FOLDS:
            tested *= int(split["split.folds"])
        elif self.design is Design.SPLITS:
            trained = entry.runs[0].metrics["train_documents"]
            tested /= float(split.get("split.test_size", tested / (tested + trained)))
        return tested

    @property
    def run_once(self) -> list[Entry]:
        """Those of the two that have a single run on the splits that they share."""
        shared = self.first.splits & self.second.splits
        return [
            entry
            for entry in (self.first, self.second)
            if not entry.answers
            and sum(grouping.split_of(run) in shared for run in entry.runs) == 1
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

    @property
    def best_model(self) -> Entry | None:
        """The best that can be shipped."""
        return next((entry for entry in self.entries if not entry.is_yardstick), None)

    @property
    def best_with_columns(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.columns), None)

    def twin_of(self, entry: Entry) -> Entry | None:
        """The same model without its columns."""
        wanted = grouping.apart_from_columns(entry.runs[0])
        plain = (other for other in self.entries if not other.columns)
        return next((it for it in plain if grouping.apart_from_columns(it.runs[0]) == wanted), None)

    @cached_property
    def against_twin(self) -> Pair | None:
        """Of the best model that reads columns. It is one question, so it needs no correction."""
        if not ((best := self.best_with_columns) and (twin := self.twin_of(best))):
            return None
        return next(iter(paired_tests(self.analysis, [(best, twin, self.metric)])), None)

    @property
    def agreement_with(self) -> str | None:
        return self.leader.runs[0].agreement_with

    @property
    def logged_metric(self) -> str:
        return next(iter(as_agreement({self.metric: 0}))) if self.agreement_with else self.metric

    @cached_property
    def by_parent(self) -> dict[Entry, dict[str, Interval]]:
        """Each entry's scores one level up, if its classes have parents."""
        found = {}
        for entry in self.entries:
            if all("parent_accuracy" in run.metrics for run in entry.runs):
                runs = [run.scored_on(run.predictions().by_parent()) for run in entry.runs]
                found[entry] = Analysis().intervals(runs)
        return found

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


def has_repeats(entries: Iterable[Entry]) -> bool:
    return any(len(entry.runs) > 1 for entry in entries)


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
    whole = next((entry for entry in entries if not entry.lacks_answers), None)

    def like_for_like(entry: Entry) -> float:
        """The documents that a system answered may be easy ones, so its own mean can't rank it."""
        if whole and entry.lacks_answers and (gap := analysis.test(entry.runs, whole.runs, metric)):
            return whole.metrics[metric].mean + gap[1].difference
        return entry.metrics[metric].mean

    entries.sort(key=lambda entry: (-merit(like_for_like(entry)), entry.is_yardstick))

    if len(entries) <= ALL_PAIRS_UP_TO:
        pairs = paired_tests(analysis, [(a, b, metric) for a, b in combinations(entries, 2)])
    else:
        # The leader was picked by its score, so the correction still has to count every pair.
        questions = [(entries[0], other, metric) for other in entries[1:]]
        pairs = paired_tests(analysis, questions, family=comb(len(entries), 2))
    return Comparison(title, metric, analysis.tally(runs[0]).classes, entries, pairs, analysis)
