"""A metric is defined once, and everything else follows the table."""

from dataclasses import replace

import numpy as np
import pytest

import pipeline
from benchmarks.made_up_runs import Task, made_up_run
from pipeline.evaluation import metrics
from pipeline.evaluation.statistics.tally import Tally
from pipeline.report import compare
from pipeline.report.verdict import verdict


@pytest.mark.parametrize("name", ["micro_f2", "auc", "f1", "macro_f1/a", "f1/no such class"])
def test_an_unknown_name_is_an_error(name):
    tally = Tally.of(Task(np.random.default_rng(0), 30, ["a", "b"]).answers())
    with pytest.raises(pipeline.PipelineError, match="There is no metric"):
        tally.score(tally.totals, name)


def test_a_new_metric_that_should_be_low_needs_only_its_row():
    accuracy = metrics.METRICS["accuracy"]
    error = replace(accuracy, name="error", title="error rate", higher_is_better=False)
    error = replace(error, score=lambda totals: 1 - accuracy.score(totals))
    task = Task(np.random.default_rng(0), 400)
    metrics.METRICS["error"] = error
    for names in (metrics.OVERALL, metrics.RANKING):
        names.append("error")
    try:
        runs = [made_up_run("worse", task.answers(1)), made_up_run("better", task.answers(3))]
        (comparison,) = compare(runs, "error")
        said = verdict(comparison)
    finally:
        del metrics.METRICS["error"], metrics.OVERALL[-1], metrics.RANKING[-1]
    assert runs[0].metrics["error"] == pytest.approx(1 - runs[0].metrics["accuracy"])
    assert said.startswith("better leads with error rate")
    assert "ahead of worse" in said
    assert said.endswith("significantly better than worse.")
