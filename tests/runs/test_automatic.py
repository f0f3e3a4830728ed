import pandas as pd
import pytest

from pipeline.config.compose import Composer
from pipeline.models.encoders import hub
from pipeline.sweep import automatic
from pipeline.sweep import preflight as opening
from pipeline.sweep.worker import InProcess
from tests.support import tickets, write_tickets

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
