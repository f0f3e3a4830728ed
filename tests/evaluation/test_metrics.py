import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_metric_name
from sklearn import metrics as reference

from pipeline.evaluation import metrics
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.thresholds import best_threshold
from pipeline.utils.csv_cells import csv_writer


def made_up(seed, multilabel):
    random = np.random.default_rng(seed)
    if multilabel:
        true, predicted = random.random((2, 60, 4)) < 0.3
    else:
        true, predicted = np.eye(4, dtype=bool)[random.integers(4, size=(2, 60))]
    names = [f"d{k}" for k in range(60)]
    scores = random.random((60, 4)).round(1)
    return Predictions(names, list("abcd"), true, predicted, scores, names, multilabel, True)


@pytest.mark.parametrize("multilabel", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_metrics_equal_scikit_learn(seed, multilabel):
    predictions = made_up(seed, multilabel)
    ours, pair = metrics.compute_metrics(predictions), (predictions.true, predictions.predicted)
    per_class = reference.precision_recall_fscore_support(*pair)
    pooled = reference.precision_recall_fscore_support(*pair, average="micro")
    expected = {
        f"{kind}/{name}": values[k]
        for kind, values in zip(("precision", "recall", "f1", "support"), per_class, strict=True)
        for k, name in enumerate("abcd")
    }
    expected |= dict(zip(("micro_precision", "micro_recall", "micro_f1"), pooled, strict=False))
    expected["macro_f1"] = reference.f1_score(*pair, average="macro")
    expected["accuracy"] = reference.accuracy_score(*pair)
    assert ours.keys() - expected.keys() == metrics.SCORE_METRICS.keys()
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_no_threshold_beats_the_best(seed):
    random = np.random.default_rng(seed)
    true = random.random(80) < 0.3
    scores = random.normal(true - 1.0).round(1)
    best = reference.f1_score(true, scores > best_threshold(true, scores, scores > 9))
    assert best == pytest.approx(max(reference.f1_score(true, scores > cut) for cut in set(scores)))


@pytest.mark.slow
@settings(derandomize=True, deadline=None, database=None)
@given(st.text(min_size=1, max_size=300) | st.sampled_from(["C++", "R&D", "खेल", "..", "a/", "a:"]))
def test_every_label_gets_its_own_valid_metric_name(label):
    _validate_metric_name(f"f1/{metrics.metric_name(label)}")
    assert metrics.metric_name(label) != metrics.metric_name(label + "+")


def test_predictions_survive_saving(tmp_path):
    saved = made_up(0, multilabel=True)
    saved.save(tmp_path / "predictions.parquet")
    np.testing.assert_equal(vars(Predictions.load(tmp_path / "predictions.parquet")), vars(saved))


def test_formulas_stay_text():
    file = io.StringIO()
    csv_writer(file)(["=1+1", " @SUM(A1)", "+x", "-2+3", "-1", "a=b", -0.5])
    assert next(csv.reader([file.getvalue()])) == [
        *["'=1+1", "' @SUM(A1)", "'+x", "'-2+3"],
        *["-1", "a=b", "-0.5"],
    ]
