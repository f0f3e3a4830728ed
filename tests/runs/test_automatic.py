from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import pipeline
from pipeline.__main__ import main
from pipeline.config.compose import Composer
from pipeline.corpora.document import label_matrix
from pipeline.evaluation.statistics.planning import gain_from_doubling
from pipeline.models.encoders import hub
from pipeline.sweep import automatic
from pipeline.sweep import preflight as opening
from pipeline.sweep.worker import InProcess
from pipeline.training import learning_curve
from tests.support import tickets, wordy_tickets, write_tickets

PLAIN = ["svm", "naive_bayes", "stack"]

pytestmark = pytest.mark.slow


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(opening, "why_no_encoders", lambda: "None here.")
    table = pd.read_csv(write_tickets("tickets.csv", tickets(60)))
    table.assign(day=pd.date_range("2025-01-01", periods=60)).to_csv("tickets.csv", index=False)

    def make(*typed, data=("data=files", "data.path=tickets.csv")):
        jobs = automatic.plan_sweep(
            Composer(), ["experiment=auto", *data, *typed], InProcess()
        ).jobs
        models = list(dict.fromkeys(job.settings.choices.model for job in jobs))
        return models, jobs[0].settings.choices.split, len(jobs)

    return make


def test_small_data_gets_folds_and_the_time_is_said_first(plan, capsys):
    assert plan() == (PLAIN, "kfold", 15)
    said = capsys.readouterr().err
    assert "15 fits will take about" in said
    assert "encoders are left out. None here." in said


def test_larger_data_gets_one_split(plan, monkeypatch):
    monkeypatch.setattr(automatic, "FEWEST_WITHOUT_FOLDS", 60)
    assert plan() == (PLAIN, "holdout", 3)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("split=holdout", (PLAIN, "holdout", 3)),
        ("split.test_size=0.5", (PLAIN, "holdout", 3)),
        ("split.folds=2 model.C=2.0", (PLAIN, "kfold", 6)),
        ("model=drn,svm", (["drn", "svm"], "kfold", 10)),
        ("data.test_path=tickets.csv", (PLAIN, "official", 3)),
        ("data.time=day", (PLAIN, "time", 3)),
    ],
)
def test_what_is_typed_wins(plan, typed, expected):
    assert plan(*typed.split()) == expected


def test_points_get_models_that_read_them(plan):
    assert plan(data=["data=xor"])[0] == automatic.FOR_POINTS


def test_encoders_join_where_they_are_at_hand_and_affordable(plan, monkeypatch):
    monkeypatch.setattr("pipeline.sweep.costs.count_cores", lambda _: 2)
    monkeypatch.setattr(opening, "why_no_encoders", lambda: None)
    assert plan()[0] == [*PLAIN, "embed", "stack_embeddings", "finetune"]
    monkeypatch.setattr(automatic, "MOST_SECONDS_TO_FINETUNE", 30)
    assert plan()[0] == [*PLAIN, "embed", "stack_embeddings"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    assert "topicbench[embeddings]" in opening.why_no_encoders()


def test_a_large_pool_brings_the_models_that_use_it(plan, monkeypatch):
    write_tickets("few.csv", tickets(59, seed=1))
    write_tickets("many.csv", tickets(60, seed=1))
    assert plan("data.unlabelled_path=few.csv")[0] == PLAIN
    assert plan("data.unlabelled_path=many.csv")[0] == [*PLAIN, "bayes_semi"]
    monkeypatch.setattr(opening, "why_no_encoders", lambda: None)
    assert plan("data.unlabelled_path=many.csv")[0][-2:] == ["bayes_semi", "embed_semi"]


@pytest.mark.parametrize("multilabel", [False, True])
def test_it_says_what_twice_the_labels_gain_for_under_one_fit(project, monkeypatch, multilabel):
    smaller, fit = [], learning_curve.fit

    def watched(spec, part, pool):
        smaller.append((len(part), fit(spec, part, pool)))
        return smaller[-1][1]

    monkeypatch.setattr(learning_curve, "fit", watched)
    rows = [
        (" ".join(text.split()[::5]), labels) for text, labels in wordy_tickets(3300, multilabel)
    ]
    for name, part in {"few": rows[:150], "more": rows[:300], "test": rows[300:]}.items():
        write_tickets(f"{name}.csv", part)
    given = ["data=files", "data.test_path=test.csv", "model=naive_bayes", "tokenizer=words"]
    (few,) = pipeline.run(*given, "data.path=few.csv", "experiment=auto").to_dict("records")
    main(["report", "output=report.md"])
    (more,) = pipeline.run(*given, "data.path=more.csv").to_dict("records")

    metric = "micro_f1" if multilabel else "accuracy"
    gain, low, high = (few[f"doubling_gain{end}/{metric}"] for end in ("", "_low", "_high"))
    [(size, model)], (texts, labels) = smaller, zip(*rows[300:], strict=True)
    true = label_matrix(labels, model.classes)
    quarter = f1_score(true, model.answer(list(texts)).chosen, average="micro")
    assert size == pytest.approx(150 / 4, abs=3)
    assert gain == pytest.approx(gain_from_doubling(few[metric], quarter, 0.014, 2)[0], abs=0.004)
    assert 0 <= low < gain < high
    assert more[metric] - few[metric] > low
    assert f"gain naive_bayes {100 * low:.1f} to {100 * high:.1f}" in Path("report.md").read_text()
    assert f"doubling_gain/{metric}" not in more
