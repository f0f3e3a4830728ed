from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import average_precision_score, log_loss

from benchmarks.made_up_runs import Task
from pipeline.evaluation.metrics import compute_metrics


@pytest.mark.parametrize("multilabel", [False, True])
def test_against_scikit_learn_and_the_plain_formula(multilabel):
    said = Task(np.random.default_rng(0), 400, list("abcd"), multilabel).answers()
    assert {"log_loss", "calibration_error"}.isdisjoint(compute_metrics(said))
    scores = expit(said.scores).round(3) if multilabel else softmax(said.scores, axis=1)
    found = compute_metrics(replace(said, scores=scores, probabilities=True))

    assert found["macro_average_precision"] == pytest.approx(
        average_precision_score(said.true, scores)
    )
    flat = (said.true.ravel(), scores.ravel())
    assert found["log_loss"] == pytest.approx(
        log_loss(*flat if multilabel else (said.true, scores))
    )
    right, sure = flat if multilabel else ((said.true & said.predicted).any(1), scores.max(1))
    edges = np.linspace(0, 1, 16)
    bins = [(sure > low) & (sure <= low + 1 / 15) for low in edges[:-1]]
    gaps = [
        rows.mean() * abs(right[rows].mean() - sure[rows].mean()) for rows in bins if rows.any()
    ]
    assert found["calibration_error"] == pytest.approx(sum(gaps), abs=1e-3)


def test_a_class_that_was_never_trained_gives_finite_scores():
    said = Task(np.random.default_rng(0), 50, ["a", "b"]).answers()
    found = compute_metrics(replace(said, scores=np.tile([1, np.nan], (50, 1)), probabilities=True))
    assert found["log_loss"] == pytest.approx(said.true[:, 1].mean() * -np.log(1e-15))
    assert found["macro_average_precision"] == pytest.approx(0.5)
