"""The interval and the test that suit the way a set of runs was repeated."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from pipeline.errors import PipelineError
from pipeline.evaluation.grouping import group_by, is_set, is_subsample, scored_set_of, split_of
from pipeline.evaluation.metrics import OVERALL, find_metric, is_metric
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.run import Run
from pipeline.evaluation.statistics.bootstrap import Draws, Luck, bootstrap
from pipeline.evaluation.statistics.intervals import (
    Evidence,
    difference_error,
    no_surer_than_perfect,
    score_bounds,
)
from pipeline.evaluation.statistics.significance import (
    Estimate,
    corrected_t_test,
    randomisation_test,
    t_test,
)
from pipeline.evaluation.statistics.tally import Tally

COSTS = ("fit_seconds", "sgd_steps")
# On folds, each document also helps to train the models that judge the others, which ties their
# outcomes together. This factor on the variance was chosen with real learners; see docs/methods.md.
SHARED_TRAINING = 1.1
# A small class is learned as well as its few documents happen to teach it. For macro-F1, that adds
# this share to the variance, and less as the classes grow beyond this size.
SMALL_CLASSES, SMALL_CLASS = 0.5, 50


class Design(StrEnum):
    ONE_SPLIT = "paired randomisation test and bootstrap of documents"
    SEEDS = "bootstrap of seeds and documents"
    FOLDS = "every document's paired outcome, allowing for the luck of training"
    SPLITS = "corrected resampled t-test"


class Interval(NamedTuple):
    """A mean, the standard deviation over runs (0 for one run), and a 95% interval."""

    mean: float
    sd: float
    low: float
    high: float


class Analysis:
    """Statistics on the runs of one protocol. Predictions are read once, and only if needed."""

    def __init__(self, runs: Sequence[Run] = ()) -> None:
        # Runs are paired by the same units, which format 1 could only guess from the texts.
        self._knows_groups = {split_of(run): run for run in runs if "test_groups" in run.metrics}
        self._units: dict[int, np.ndarray] = {}  # by test set
        self._tallies: dict[str, Tally] = {}
        self._pooled: dict[tuple[str, ...], Tally] = {}
        self._test_sets: dict[str, int] = {}  # a hash of the test ids, by split
        self._draws: dict[tuple[str, ...], Draws] = {}

    def intervals(self, runs: Sequence[Run]) -> dict[str, Interval]:
        """Every score and cost of one model's repeats."""
        logged = [name for name in runs[0].metrics if all(name in run.metrics for run in runs)]
        found = self.scores(runs, list(filter(is_metric, logged)))
        return found | {name: _cost_interval(runs, name) for name in COSTS if name in logged}

    def scores(self, runs: Sequence[Run], metrics: list[str]) -> dict[str, Interval]:
        if _are_folds(runs):
            return self._fold_intervals(runs, metrics)
        if self._share_test_set(runs):
            return self._test_set_intervals(runs, metrics)
        return {name: _split_interval(runs, name) for name in metrics}

    def test(
        self, first: Sequence[Run], second: Sequence[Run], metric: str
    ) -> tuple[Design, Estimate] | None:
        """First minus second, on the splits that both were run on. None if there are none."""
        find_metric(metric)
        first, second = _scoring(first, metric), _scoring(second, metric)
        shared = set(map(split_of, first)) & set(map(split_of, second))
        if not shared:
            return None
        first, second = (
            [run for run in runs if split_of(run) in shared] for runs in (first, second)
        )
        if any(run.metrics.get("missing_answers") for run in (*first, *second)):
            first, second = on_shared_documents(first, second)
            return Analysis().test(first, second, metric)
        if _are_folds(first):
            differences = _split_means(first, metric) - _split_means(second, metric)
            gap = self._bootstrap(first, metric) - self._bootstrap(second, metric)
            evidence = Evidence.of(self._tallies_of(first), [metric])[metric]
            evidence = replace(evidence, variance=gap.document_variance)
            error = difference_error(*self._on_folds(first, differences, evidence))
            return Design.FOLDS, t_test(float(differences.mean()), *error).within(1.0)
        if not self._share_test_set(first):
            differences = _split_means(first, metric) - _split_means(second, metric)
            # Scores move in steps of a document, so a few splits can agree exactly by luck.
            least_sd = 0.5 / first[0].metrics["test_documents"]
            overlap = _test_to_train(first) * _straddling([*first, *second])
            return Design.SPLITS, corrected_t_test(differences, overlap, least_sd)

        ours, theirs = self._tallies_of(first), self._tallies_of(second)
        gap = self._bootstrap(first, metric) - self._bootstrap(second, metric)
        evidence = Evidence.of(ours + theirs, [metric])[metric]
        error = difference_error(replace(evidence, variance=gap.document_variance), gap.luck)
        found = t_test(gap.estimate, *error).within(1.0)
        found = found._replace(luck=gap.luck.variance / error[0] ** 2 if error[0] else 0.0)
        if len(ours) == len(theirs) == 1:
            return Design.ONE_SPLIT, found._replace(
                p=randomisation_test(ours[0], theirs[0], metric)
            )
        return Design.SEEDS, found

    def tally(self, run: Run) -> Tally:
        if run.id not in self._tallies:
            predictions = run.predictions()
            ids = hash(frozenset(predictions.ids))
            if self._test_sets.setdefault(scored_set_of(run), ids) != ids:
                raise PipelineError(
                    f"Run {run.id} has other test documents than runs tagged with the same split, "
                    "so they can't be paired. Delete it or filter it out."
                )
            if ids not in self._units:
                witness = self._knows_groups.get(split_of(run), run)
                said = predictions if predictions.groups is not None else witness.predictions()
                self._units[ids] = (said if said.ids == predictions.ids else predictions).units()
            self._tallies[run.id] = Tally.of(predictions, self._units[ids])
        return self._tallies[run.id]

    def _test_set_intervals(self, runs: Sequence[Run], metrics: list[str]) -> dict[str, Interval]:
        tallies, found = self._tallies_of(runs), {}
        for name, (evidence, luck) in self._evidence(runs, metrics).items():
            mean = float(np.mean([tally.score(tally.totals, name) for tally in tallies]))
            found[name] = Interval(mean, _spread(runs, name), *score_bounds(mean, evidence, luck))
        return found

    def _fold_intervals(self, runs: Sequence[Run], metrics: list[str]) -> dict[str, Interval]:
        found = {}
        for name, (evidence, _) in self._evidence(runs, metrics).items():
            scores = _split_means(scoring := _scoring(runs, name), name)
            mean = float(scores.mean())
            if not find_metric(name).trials:
                classes = len(self._tally_of_folds(runs).classes)
                more = 1 + SMALL_CLASSES * min(SMALL_CLASS * classes / max(evidence.trials, 1), 1)
                evidence = evidence.widened(more)
            bounds = score_bounds(mean, *self._on_folds(runs, scores, evidence))
            found[name] = Interval(mean, _spread(scoring, name), *bounds)
        return found

    def _evidence(
        self, runs: Sequence[Run], metrics: list[str]
    ) -> dict[str, tuple[Evidence, Luck | None]]:
        tallies = self._tallies_of(runs)
        drawn = [name for name in metrics if len(tallies) > 1 or not find_metric(name).trials]
        draws = bootstrap(tallies, drawn) if drawn else {}
        self._draws |= {_key(runs, name): draws[name] for name in OVERALL if name in draws}
        return {
            name: (it.with_variance(draws.get(name)), draws[name].luck if name in draws else None)
            for name, it in Evidence.of(tallies, metrics).items()
        }

    def _on_folds(
        self, runs: Sequence[Run], by_fold: np.ndarray, pooled: Evidence
    ) -> tuple[Evidence, Luck]:
        """A fold holds a part of the documents, so its score is that many times as noisy."""
        assert pooled.variance is not None
        folds = min(int(runs[0].params["split.folds"]), len(by_fold))
        luck = Luck.of(by_fold, folds * pooled.variance) if folds > 1 else Luck()
        return pooled.widened(SHARED_TRAINING), luck

    def _tally_of_folds(self, runs: Sequence[Run]) -> Tally:
        """All their test documents as one set, in which a unit may span several folds."""
        if (key := _key(runs, "")) not in self._pooled:
            said = Predictions.joined([run.predictions() for run in runs])
            if (ids := hash(frozenset(said.ids))) not in self._units:
                self._units[ids] = said.units()
            self._pooled[key] = Tally.of(said, self._units[ids])
        return self._pooled[key]

    def _share_test_set(self, runs: Sequence[Run]) -> bool:
        """True of one split, and of several that differ only in their training sample."""
        return all(self._test_set(run) == self._test_set(runs[0]) for run in runs)

    def _test_set(self, run: Run) -> int:
        if scored_set_of(run) not in self._test_sets:
            self.tally(run)
        return self._test_sets[scored_set_of(run)]

    def _tallies_of(self, runs: Sequence[Run]) -> list[Tally]:
        """A model that ignores its seed was run once, however many seeds it was given."""
        if _are_folds(runs):
            return [self._tally_of_folds(runs)]
        first, *others = map(self.tally, runs)
        varies = any((other.counts != first.counts).nnz for other in others)
        return [first, *others] if varies else [first]

    def _bootstrap(self, runs: Sequence[Run], metric: str) -> Draws:
        key = _key(runs, metric)
        if key not in self._draws:
            self._draws[key] = bootstrap(self._tallies_of(runs), [metric])[metric]
        return self._draws[key]


def on_shared_documents(first: Sequence[Run], second: Sequence[Run]) -> list[list[Run]]:
    """Both, scored again on the documents of each split that all of them have an answer for."""
    said = {run.id: run.predictions() for run in (*first, *second)}
    shared = {
        split: set.intersection(*({*said[run.id].ids} for run in runs))
        for split, runs in group_by((*first, *second), split_of).items()
    }

    def scored(run: Run) -> Run:
        is_shared = [name in shared[split_of(run)] for name in said[run.id].ids]
        return run.scored_on(said[run.id].rows(np.flatnonzero(is_shared)))

    return [[scored(run) for run in runs if shared[split_of(run)]] for runs in (first, second)]


def _are_folds(runs: Sequence[Run]) -> bool:
    """One fold alone is a test set like any other, whatever samples were drawn to train on."""
    folds = {(run.params.get("split.seed"), run.params.get("split.fold")) for run in runs}
    return is_set(runs[0], "split.folds") and len(folds) > 1


def _key(runs: Sequence[Run], metric: str) -> tuple[str, ...]:
    return metric, *(run.id for run in runs)


def _scoring(runs: Sequence[Run], metric: str) -> Sequence[Run]:
    """The runs whose test set holds the metric's class: the others' 0 is no measurement."""
    return [run for run in runs if run.metrics.get(_support(metric)) != 0] or runs


def _support(metric: str) -> str:
    return f"support/{metric.partition('/')[2]}"


def _split_means(runs: Sequence[Run], metric: str) -> np.ndarray:
    """One value per split, in a fixed order. More seeds on a split are not more splits."""
    splits = (group for _, group in sorted(group_by(runs, split_of).items()))
    return np.array([sum(run.metrics[metric] for run in group) / len(group) for group in splits])


def _test_to_train(runs: Sequence[Run]) -> float:
    params = runs[0].params
    if is_subsample(runs[0]) and is_set(runs[0], "split.test_size"):
        # The overlap is that of the whole training side, however little of it is used.
        return float(params["split.test_size"]) / (1 - float(params["split.test_size"]))
    test = sum(run.metrics["test_documents"] for run in runs)
    return test / sum(run.metrics["train_documents"] for run in runs)


def _spread(runs: Sequence[Run], metric: str) -> float:
    return float(np.std([run.metrics[metric] for run in runs], ddof=1)) if len(runs) > 1 else 0.0


def _straddling(runs: Sequence[Run]) -> float:
    """Splits deal near-copies apart, and so understate by this factor how much the data is luck."""
    return float(np.mean([run.metrics.get("copies_per_mistake", 1.0) for run in runs]))


def _split_interval(runs: Sequence[Run], metric: str) -> Interval:
    runs = _scoring(runs, metric)
    values = _split_means(runs, metric)
    if len(values) == 1:  # a class so rare that one split alone tested it
        return Interval(float(values[0]), _spread(runs, metric), 0.0, 1.0)
    mean, low, high, *_ = corrected_t_test(values, _test_to_train(runs) * _straddling(runs))
    sizes = runs[0].metrics
    independent = sizes.get("test_groups", sizes["test_documents"]) / sizes["test_documents"]
    units = sizes.get(_support(metric), sizes["test_documents"]) * independent
    return Interval(mean, _spread(runs, metric), *no_surer_than_perfect(low, high, units))


def _cost_interval(runs: Sequence[Run], metric: str) -> Interval:
    mean, sd = float(np.mean([run.metrics[metric] for run in runs])), _spread(runs, metric)
    _, low, high, *_ = t_test(mean, sd / len(runs) ** 0.5, len(runs) - 1)
    return Interval(mean, sd, max(low, 0.0), high)
