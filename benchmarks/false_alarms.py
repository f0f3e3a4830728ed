"""How often equal models are called different, in each design. The aim is 5%.

python -m benchmarks.false_alarms [TRIALS]
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.evaluation.bootstrap import LEVEL
from pipeline.evaluation.designs import Analysis
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.run import Run

Rivals = tuple[list[Run], list[Run]]
Scenario = Callable[[np.random.Generator], Rivals]


def one_split(random: np.random.Generator, multilabel: bool = False, copies: int = 1) -> Rivals:
    task = Task(random, 500, multilabel=multilabel)
    first, second = (_repeated(task.answers(), copies) for _ in range(2))
    return [made_up_run("first", first)], [made_up_run("second", second)]


def seeds(
    random: np.random.Generator,
    counts: tuple[int, int] = (5, 5),
    skill_sd: float = 0.0,
    quirk_sd: float = 0.5,
) -> Rivals:
    """`skill_sd` makes some seeds better than others. A model with one run ignores its seed."""
    task = Task(random, 500)

    def repeats(model: str, count: int) -> list[Run]:
        quirks = quirk_sd * random.normal(size=task.true.shape)
        skills = 2 + skill_sd * random.normal(size=count) * (count > 1)
        return [made_up_run(model, task.answers(s, quirks), n) for n, s in enumerate(skills)]

    return repeats("first", counts[0]), repeats("second", counts[1])


def splits(random: np.random.Generator, count: int = 5, folds: bool = False) -> Rivals:
    """Two nearest-centroid classifiers, each trained on its own equally telling features."""
    documents, features = 600, 20
    labels = random.integers(2, size=documents)
    if folds:
        tests = np.array_split(random.permutation(documents), count)
    else:
        tests = [random.permutation(documents)[: documents * 3 // 10] for _ in range(count)]

    def repeats(model: str) -> list[Run]:
        points = random.normal(size=(documents, features)) + 0.35 * labels[:, None]
        return [_centroid_run(model, points, labels, test) for test in tests]

    return repeats("first"), repeats("second")


SCENARIOS: dict[str, tuple[Scenario, str]] = {
    "one split, accuracy": (one_split, "accuracy"),
    "one split, micro-F1": (partial(one_split, multilabel=True), "micro_f1"),
    "one split, macro-F1": (partial(one_split, multilabel=True), "macro_f1"),
    "one split, every id three times": (partial(one_split, multilabel=True, copies=3), "micro_f1"),
    "5 seeds, equally good": (seeds, "accuracy"),
    "5 seeds, some better than others": (partial(seeds, skill_sd=0.3), "accuracy"),
    "3 seeds, some better than others": (partial(seeds, counts=(3, 3), skill_sd=0.3), "accuracy"),
    "5 seeds against a deterministic model": (
        partial(seeds, counts=(5, 1), skill_sd=0.15),
        "accuracy",
    ),
    "5 seeds of one and the same model": (partial(seeds, quirk_sd=0), "accuracy"),
    "5 random splits": (splits, "accuracy"),
    "15 random splits": (partial(splits, count=15), "accuracy"),
    "5 folds": (partial(splits, folds=True), "accuracy"),
    "10 folds": (partial(splits, count=10, folds=True), "accuracy"),
}


def false_alarm_rate(name: str, trials: int) -> float:
    scenario, metric = SCENARIOS[name]
    random = np.random.default_rng(0)
    results = (Analysis().test(*scenario(random), metric) for _ in range(trials))
    return sum(result[1].p < LEVEL for result in results if result) / trials


def _repeated(said: Predictions, copies: int) -> Predictions:
    arrays = {key: np.tile(getattr(said, key), (copies, 1)) for key in ("true", "predicted")}
    return replace(said, ids=said.ids * copies, **arrays)  # type: ignore[arg-type]


def _centroid_run(model: str, points: np.ndarray, labels: np.ndarray, test: np.ndarray) -> Run:
    train = np.setdiff1d(np.arange(len(labels)), test)
    centres = np.array([points[train][labels[train] == k].mean(axis=0) for k in (0, 1)])
    scores = -((points[test, None] - centres) ** 2).sum(axis=2)
    true, predicted = np.eye(2, dtype=bool)[[labels[test], scores.argmax(axis=1)]]
    ids = list(map(str, test.tolist()))
    said = Predictions(ids, ["a", "b"], true, predicted, scores, ids, False, False)
    return made_up_run(model, said, split="holdout", metrics={"train_documents": len(train)})


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"{trials:,} trials each: 5% shows as 5 ±{196 * (0.0475 / trials) ** 0.5:.1f}")
    for name in SCENARIOS:
        print(f"{name:40}{false_alarm_rate(name, trials):6.1%}", flush=True)
