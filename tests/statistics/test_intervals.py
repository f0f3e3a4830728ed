"""Intervals near the ends of the scale, and where documents belong together."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.evaluation.comparison import compare
from pipeline.evaluation.predictions import Predictions


def answers(right, documents, groups=None, first_id=0):
    true = np.eye(2, dtype=bool)[np.arange(documents) % 2]
    given = true ^ (np.arange(documents) >= right)[:, None]
    ids = [str(first_id + row) for row in range(documents)]
    return Predictions(ids, ["a", "b"], true, given, given * 1.0, ids, False, False, groups)


def interval(*said, metric="accuracy"):
    runs = [made_up_run("model", one, seed) for seed, one in enumerate(said)]
    return compare(runs)[0].leader.metrics[metric][2:]


def copied(said, times, **changes):
    arrays = {
        key: np.tile(getattr(said, key), (times, 1)) for key in ("true", "predicted", "scores")
    }
    ids = [f"{name}/{copy}" for copy in range(times) for name in said.ids]
    return replace(said, ids=ids, **{"texts": said.texts * times} | arrays | changes)


@pytest.mark.parametrize(("right", "documents"), [(0, 50), (1, 50), (49, 50), (50, 50), (700, 900)])
@pytest.mark.parametrize("metric", ["accuracy", "micro_f1"])
def test_independent_documents_get_the_exact_interval(right, documents, metric):
    exact = binomtest(right, documents).proportion_ci()
    assert interval(answers(right, documents), metric=metric) == pytest.approx(exact)


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "f1/a", "recall/b"])
@pytest.mark.parametrize("size", [1, 5, "uneven"])
def test_a_mistake_never_raises_the_lower_bound(metric, size):
    groups = np.arange(50) ** 2 // 200 if size == "uneven" else np.arange(50) // size
    perfect, *others = (interval(answers(k, 50, groups), metric=metric)[0] for k in (50, 49, 48))
    assert max(others) <= perfect + 1e-12 < 0.93


def test_nor_does_it_over_seeds_or_splits():
    perfect = interval(answers(50, 50))[0]
    assert interval(*(answers(right, 50) for right in (50, 50, 50, 50, 49)))[0] <= perfect
    assert interval(*(answers(50 - (k == 0), 50, first_id=k) for k in range(5)))[0] <= perfect


@pytest.mark.parametrize("found_by", ["text", "group"])
def test_copies_add_no_evidence(found_by):
    task = Task(np.random.default_rng(0), 300)
    said = {"one": task.answers(2.5), "two": task.answers(2.2)}
    named = {"groups": np.tile(np.arange(300), 3), "texts": list(map(str, range(900)))}
    changes = named if found_by == "group" else {}
    [once] = compare(made_up_run(model, it) for model, it in said.items())
    [thrice] = compare(made_up_run(model, copied(it, 3, **changes)) for model, it in said.items())
    assert thrice.pairs[0].p == pytest.approx(once.pairs[0].p, abs=0.02)
    assert thrice.leader.metrics["accuracy"] == pytest.approx(once.leader.metrics["accuracy"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_without_groups_is_paired_by_those_of_a_newer_one(order):
    groups, new = np.arange(100) // 10, {"test_groups": 10}
    runs = [
        made_up_run("old", answers(80, 100)),
        made_up_run("new", answers(100, 100, groups), metrics=new),
    ]
    assert compare(runs[::order])[0].pairs[0].p == 0.5  # they differ on two groups


def test_a_shared_header_does_not_make_one_document_of_a_format_1_run():
    said = replace(answers(45, 50), texts=["x" * 400] * 50)
    assert interval(said) == pytest.approx(binomtest(45, 50).proportion_ci())


def test_models_that_agree_on_a_few_documents_may_still_differ():
    [pair] = compare(made_up_run(model, answers(50, 50)) for model in "ab")[0].pairs
    assert pair.low < -0.03 < 0.03 < pair.high
