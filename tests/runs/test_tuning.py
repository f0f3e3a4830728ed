import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.corpora.demo import generate_demo
from pipeline.models.base.scores import own_threshold
from pipeline.text.features import Featurizer
from tests.classifier.families import fit_tiny
from tests.support import artifacts, tickets, tracked, write_tickets

ROWS = [(document.full_text, document.labels) for document in generate_demo(300).documents]
FILES = ["data=files", "data.path=train.csv", "data.test_path=test.csv", "model=naive_bayes"]


def test_test_labels_change_no_choice(project):
    write_tickets("train.csv", ROWS[:200])
    texts, labels = zip(*ROWS[200:], strict=True)
    for test_labels in (labels, labels[::-1]):
        write_tickets("test.csv", zip(texts, test_labels, strict=True))
        pipeline.run(
            *FILES, "tune=true", "tuning.trials=4", "tuning.thresholds=true", "tuning.folds=2"
        )

    honest, shuffled = tracked()
    assert honest.data.metrics["micro_f1"] > shuffled.data.metrics["micro_f1"] + 0.3
    outcomes = [
        (
            run.data.tags.get("chosen/alpha"),
            json.loads((artifacts(run) / "thresholds.json").read_text()),
            pd.read_parquet(artifacts(run) / "predictions.parquet").filter(like="score/").to_dict(),
            sorted(
                (
                    trial.info.run_name,
                    trial.data.params["model.alpha"],
                    trial.data.metrics["validation_micro_f1"],
                )
                for trial in tracked(kind="trial")
                if trial.data.tags["mlflow.parentRunId"] == run.info.run_id
            ),
        )
        for run in (honest, shuffled)
    ]
    assert outcomes[0] == outcomes[1]
    assert len(outcomes[0][3]) == 4
    assert set(outcomes[0][1].values()) != {0.5}


def test_the_best_trial_is_refitted_and_terms_are_chosen_per_fold(project, monkeypatch):
    sizes, fit = [], Featurizer.fit
    monkeypatch.setattr(
        Featurizer, "fit", lambda self, X, y, *rest: sizes.append(len(y)) or fit(self, X, y, *rest)
    )
    table = pipeline.run(
        "model.alpha=1e6",
        "tune=true",
        "tuning.trials=3",
        "tuning.folds=2",
        data="demo",
        model="naive_bayes",
    )
    best = max(tracked(kind="trial"), key=lambda trial: trial.data.metrics["validation_micro_f1"])
    assert (
        pipeline.load_model().estimator.estimator.alpha
        == float(best.data.params["model.alpha"])
        < 1e6
    )
    assert sizes[0] == sizes[1] + sizes[2] == table.train_documents[0]


def test_a_time_budget_ends_the_search(project):
    pipeline.run("tune=true", "tuning.seconds=1e-9", data="demo", model="naive_bayes")
    assert len(tracked(kind="trial")) == 1


def test_validation_runs_never_score_a_test_document(project):
    pipeline.run("split.validation=false,true", data="demo", model="majority")
    test, validation = (
        pd.read_parquet(artifacts(run) / "predictions.parquet").id for run in tracked()
    )
    assert len(validation) == pytest.approx(0.2 * (400 - len(test)), abs=4)
    assert not set(test) & set(validation)


def test_trials_are_ranked_by_the_metric(project, monkeypatch):
    scores = iter([(0.9, 0.1), (0.1, 0.9), (0.5, 0.5)])

    def scripted(*_):
        micro, macro = next(scores)
        return {"micro_f1": micro, "macro_f1": macro, "accuracy": 0.0}

    monkeypatch.setattr("pipeline.training.tuning.overall_scores", scripted)
    pipeline.run(
        "tune=true", "tuning.trials=3", "metric=macro_f1", data="demo", model="naive_bayes"
    )
    best = max(tracked(kind="trial"), key=lambda trial: trial.data.metrics["validation_macro_f1"])
    assert tracked()[0].data.tags["chosen/alpha"] == best.data.params["model.alpha"]


def test_tuned_thresholds_keep_the_stacks_own_rules():
    classifier = fit_tiny("stack", multilabel=True)
    texts = ["help", "invoice parcel", *(text for text, _ in tickets(40, seed=1))]
    own = classifier.predict(texts)
    classifier = replace(classifier, thresholds=np.full(3, np.nan))
    assert classifier.predict(texts) == own
    classifier = replace(classifier, thresholds=np.ones(3))
    assert classifier.predict(texts) == [[name] for name in classifier.scores(texts).idxmax(axis=1)]
    assert own_threshold(classifier.estimator) == classifier.estimator.threshold_
