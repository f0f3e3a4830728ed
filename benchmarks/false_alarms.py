"""How often equal models are called different, and how often an interval holds the true value.

python -m benchmarks.false_alarms [TRIALS [WORDS IN A SCENARIO'S NAME]]
"""

import sys
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from joblib import Parallel, delayed

from benchmarks.made_up_runs import made_up_run
from benchmarks.made_up_tests import Families, MadeUpTest
from pipeline.evaluation.metrics import group_metrics, overall_scores
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.run import Run
from pipeline.evaluation.statistics.bootstrap import LEVEL
from pipeline.evaluation.statistics.designs import Analysis

Rivals = tuple[list[Run], list[Run]]


class Scenario(Protocol):
    @property
    def metric(self) -> str: ...

    def rivals(self, random: np.random.Generator) -> Rivals: ...

    def true_score(self, random: np.random.Generator) -> float: ...


@dataclass(frozen=True)
class OneTestSet:
    plan: Families = Families()  # noqa: RUF009
    metric: str = "accuracy"
    seeds: tuple[int, int] = (1, 1)
    skill_sd: float = 0.0  # makes some seeds better than others
    quirks: float = 1.0  # with none, the two are seeds of one model

    def rivals(self, random: np.random.Generator) -> Rivals:
        test = MadeUpTest(random, self.plan)

        def repeats(model: str, count: int) -> list[Run]:
            quirks = self.quirks * test.noise()
            edges = self.skill_sd * random.normal(size=count) * (count > 1)
            return [made_up_run(model, test.answers(quirks, e), n) for n, e in enumerate(edges)]

        return repeats("first", self.seeds[0]), repeats("second", self.seeds[1])

    def true_score(self, random: np.random.Generator) -> float:
        test, scores = MadeUpTest(random, replace(self.plan, documents=1_000_000), texts=False), []
        for edge in self.skill_sd * np.array([-1.0, 1.0]):
            said = test.answers(self.quirks * test.noise(), edge)
            scores.append(overall_scores(said.true, said.predicted)[self.metric])
        return float(np.mean(scores))


@dataclass(frozen=True)
class Splits:
    """Two nearest-centroid classifiers, each trained on its own equally telling features."""

    count: int = 5
    folds: bool = False
    size: int = 1  # of each family
    near: bool = False  # so that a split deals a family apart
    signal: float = 0.35
    edge: float = 0.0  # adds to the first one's signal
    documents: int = 600
    repeats: int = 1  # of the folds
    metric: str = "accuracy"

    def rivals(self, random: np.random.Generator) -> Rivals:
        rows = np.arange(self.documents)
        family = rows // self.size
        labels = random.integers(2, size=len(rows))[family]
        dealt = rows if self.near else family
        orders = [random.permutation(dealt[-1] + 1) for _ in range(self.count)]
        if self.folds:
            tests = [it for one in orders[: self.repeats] for it in np.array_split(one, self.count)]
        else:
            tests = [order[: len(order) * 3 // 10] for order in orders]

        def repeats(model: str) -> list[Run]:
            points = random.normal(size=(len(rows), 20))[family] + self.signal * labels[:, None]
            points += (self.edge * (model == "first")) * labels[:, None]
            return [
                self._run(model, points, labels, family, np.isin(dealt, test), number)
                for number, test in enumerate(tests)
            ]

        return repeats("first"), repeats("second")

    def true_score(self, random: np.random.Generator) -> float:
        """What such splits score on average, over data sets."""
        runs = (run for _ in range(300) for runs in self.rivals(random) for run in runs)
        return float(np.mean([run.metrics[self.metric] for run in runs]))

    def _run(
        self,
        model: str,
        points: np.ndarray,
        y: np.ndarray,
        family: np.ndarray,
        test: np.ndarray,
        number: int,
    ) -> Run:
        centres = np.array([points[~test & (y == k)].mean(axis=0) for k in (0, 1)])
        scores = -((points[test, None] - centres) ** 2).sum(axis=2)
        true, given = np.eye(2, dtype=bool)[[y[test], scores.argmax(axis=1)]]
        ids = list(map(str, np.flatnonzero(test).tolist()))
        said = Predictions(ids, ["a", "b"], true, given, scores, ids, False, False, family[test])
        sizes = group_metrics(said, np.full(len(ids), self.size if self.near else 1))
        sizes["train_documents"] = (~test).sum()
        folds = {"split.folds": str(self.count), "split.fold": str(number)} if self.folds else {}
        return made_up_run(model, said, split="holdout", settings=folds, metrics=sizes)


MULTILABEL = Families(multilabel=True)
COPIES, NEAR = Families(size=3), Families(size=3, kind="near-copies")
GROUPS = Families(size=5, kind="groups", uneven=True)
FEW_GROUPS = replace(GROUPS, size=25)
NEARLY_PERFECT, NEARLY_USELESS = Families(skill=5.5), Families(skill=-3)
SCENARIOS: dict[str, Scenario] = {
    "one split, accuracy": OneTestSet(),
    "one split, micro-F1": OneTestSet(MULTILABEL, "micro_f1"),
    "one split, macro-F1": OneTestSet(MULTILABEL, "macro_f1"),
    "one split, every text twice": OneTestSet(Families(size=2)),
    "one split, every text three times": OneTestSet(COPIES),
    "one split, uneven copies, macro-F1": OneTestSet(replace(COPIES, uneven=True), "macro_f1"),
    "one split, near-copies in threes": OneTestSet(NEAR),
    "one split, 100 uneven groups": OneTestSet(GROUPS),
    "one split, 20 uneven groups": OneTestSet(FEW_GROUPS),
    "one split, near 100%": OneTestSet(NEARLY_PERFECT),
    "one split, near 100%, 50 documents": OneTestSet(Families(50, skill=4)),
    "one split, near 100%, copies": OneTestSet(replace(COPIES, skill=4.5)),
    "one split, near 0": OneTestSet(NEARLY_USELESS),
    "5 seeds, equally good": OneTestSet(seeds=(5, 5)),
    "5 seeds, some better than others": OneTestSet(seeds=(5, 5), skill_sd=0.3),
    "3 seeds, some better than others": OneTestSet(seeds=(3, 3), skill_sd=0.3),
    "5 seeds against a deterministic model": OneTestSet(seeds=(5, 1), skill_sd=0.1),
    "5 seeds of one and the same model": OneTestSet(seeds=(5, 5), quirks=0),
    "5 seeds, every text three times": OneTestSet(COPIES, seeds=(5, 5)),
    "5 seeds, near-copies in threes": OneTestSet(NEAR, seeds=(5, 5)),
    "5 seeds, 20 uneven groups": OneTestSet(FEW_GROUPS, seeds=(5, 5)),
    "5 seeds, near 100%": OneTestSet(NEARLY_PERFECT, seeds=(5, 5)),
    "5 seeds, near 100%, copies": OneTestSet(replace(COPIES, skill=4.5), seeds=(5, 5)),
    "5 random splits": Splits(),
    "15 random splits": Splits(15),
    "5 random splits, every text three times": Splits(size=3),
    "5 random splits, near-copies in threes": Splits(size=3, near=True),
    "5 random splits, near 100%": Splits(signal=1.1),
    "5 folds": Splits(folds=True),
    "5 folds, near-copies in threes": Splits(folds=True, size=3, near=True),
    "5 folds, every text three times": Splits(folds=True, size=3),
    "5 folds, 100 documents": Splits(folds=True, documents=100),
    "5 folds, macro-F1": Splits(folds=True, metric="macro_f1"),
    "5 folds, three times over": Splits(folds=True, repeats=3),
    "5 folds, near 100%": Splits(folds=True, signal=1.1),
    "10 folds": Splits(10, folds=True),
}


class Rates(NamedTuple):
    true_score: float
    false_alarms: float
    score_covered: float
    difference_covered: float


def measure(name: str, trials: int) -> Rates:
    scenario, random = SCENARIOS[name], np.random.default_rng(0)
    truth, outcomes = scenario.true_score(np.random.default_rng(1)), []
    for _ in range(trials):
        first, second = scenario.rivals(random)
        analysis = Analysis()
        score = analysis.scores(first, [scenario.metric])[scenario.metric]
        tested = analysis.test(first, second, scenario.metric)
        assert tested
        _, low, high, p, _ = tested[1]
        outcomes.append([p < LEVEL, score.low <= truth <= score.high, low <= 0 <= high])
    return Rates(truth, *np.mean(outcomes, axis=0))


def false_alarm_rate(name: str, trials: int) -> float:
    """That of `measure`, without the work of finding the true score."""
    scenario, random = SCENARIOS[name], np.random.default_rng(0)
    tests = (Analysis().test(*scenario.rivals(random), scenario.metric) for _ in range(trials))
    return sum(tested[1].p < LEVEL for tested in tests if tested) / trials


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    names = [name for name in SCENARIOS if " ".join(sys.argv[2:]) in name]
    print(f"{trials:,} trials each: 5% shows as 5 ±{196 * (0.0475 / trials) ** 0.5:.1f}\n")
    print("| Scenario | True score | False alarms | Score covered | Difference covered |")
    print("|---|--:|--:|--:|--:|")
    results = Parallel(-1, return_as="generator")(delayed(measure)(name, trials) for name in names)
    for name, rates in zip(names, results, strict=True):
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)
