"""A user's named data sets, groups and times, from the command to the store."""

import json
import random
import shutil

import mlflow
import pandas as pd
import pytest

import pipeline
from pipeline.config.compose import Composer
from pipeline.config.plan import make_plan
from pipeline.evaluation.predictions import Predictions
from pipeline.tracking import view
from tests.support import (
    BAYES,
    artifacts,
    command,
    quick_python,
    shell,
    tickets,
    tracked,
    write_tickets,
)

FILES = ["data=files", "n_jobs=1"]


def client(folder):
    return mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")


def test_named_data_sets_each_meet_their_own_test_file(project, capsys):
    for seed, name in enumerate(["a", "a_test", "b", "b_test", "c"]):
        write_tickets(f"{name}.csv", tickets(40 + seed, seed=seed))
    paths = ["data.path=a.csv,b.csv,c.csv", "data.test_path=a_test.csv,b_test.csv,null"]
    table = pipeline.run(*FILES, *paths, "data.name=one,two,three", "model=naive_bayes,majority")
    assert table.name[::2].tolist() == [
        "naive_bayes one official seed=0",
        "naive_bayes two official seed=0",
        "naive_bayes three holdout seed=0",
    ]
    assert table.test_documents[:4].tolist() == [41, 41, 43, 43]
    assert set(table.data) == {"files"}
    assert [run.inputs.dataset_inputs[0].dataset.name for run in tracked()[::2]] == [
        "one",
        "two",
        "three",
    ]
    lines = capsys.readouterr().out.splitlines()
    assert any(line.split() == ["model", "one", "two", "three", "mean", "rank"] for line in lines)
    assert table.run_id[4] in lines[-3]
    assert "python -m pipeline report" in lines[-2]
    assert next(project.glob("outputs/sweeps/*/critical-difference.png"))


@pytest.mark.parametrize(
    ("overrides", "names"),
    [
        (["data.path=in/a.csv,in/b.csv"], ["a.csv", "b.csv"]),
        (["data.path=x/train.csv,y/train.csv"], ["x/train.csv", "y/train.csv"]),
        (["data.path=x/a.csv,y/a.csv"], ["data.path=x/a.csv a.csv", "data.path=y/a.csv a.csv"]),
        (["data.path=a.csv", "data.name=2024_01"], ["2024_01"]),
    ],
)
def test_a_run_is_named_after_its_data(overrides, names):
    jobs = make_plan(Composer(), ["data=files", *overrides]).jobs
    assert [job.name for job in jobs] == [f"drn {name} holdout seed=0" for name in names]


def test_lists_that_do_not_match_the_names_are_refused():
    with pytest.raises(pipeline.PipelineError, match=r"2 data sets, and data\.path 3"):
        make_plan(Composer(), ["data=files", "data.name=a,b", "data.path=a,b,c"])


def test_groups_reach_the_split_the_warnings_and_the_predictions(project, capsys):
    rows = pd.DataFrame(
        [(text, labels[0]) for text, labels in tickets(120)], columns=["text", "label"]
    )
    rows["customer"] = [f"c{k}" for k in random.Random(0).choices(range(50), k=120)]
    rows["created"] = pd.date_range("2025-01-01", periods=120).strftime("%d/%m/%Y")
    rows.to_csv("tickets.csv", index=False)
    overrides = [*FILES, "data.path=tickets.csv", *BAYES]

    pipeline.run(*overrides)
    assert "share their customer with a training document" in capsys.readouterr().err
    pipeline.run(*overrides, "data.group=customer")
    assert "share their" not in capsys.readouterr().err
    pipeline.run(*overrides, "data.time=created", "split=time")
    pipeline.run(*overrides, "data.time=created", "split=time", "split.validation=true")

    _, grouped, timed, validated = (
        Predictions.load(artifacts(run) / "predictions.parquet") for run in tracked()
    )
    customers = rows.customer[[int(name) - 1 for name in grouped.ids]]
    assert rows.customer.isin(customers).sum() == len(customers)
    assert (pd.Series(grouped.groups).groupby(customers.to_numpy()).nunique() == 1).all()
    assert timed.ids == list(map(str, range(85, 121)))
    assert validated.ids == list(map(str, range(68, 85)))


def test_repeats_nest_and_the_link_opens_on_this_sweep(project, capsys, monkeypatch):
    monkeypatch.setattr(view, "SWEEP_VIEWS", 2)
    overrides = ["data=demo", "n_jobs=1", *BAYES, "resume=true"]
    pipeline.run(data="demo", model="majority")
    pipeline.run(*overrides, "seed=0,1")
    capsys.readouterr()
    table = pipeline.run(*overrides, "seed=0,1,2")
    key = capsys.readouterr().out.partition("viewStateShareKey=")[2].split()[0]

    experiment = client(project).get_experiment_by_name("topicbench")
    state = json.loads(json.loads(experiment.tags[f"mlflow.sharedViewState.{key}"])["state"])
    shown = client(project).search_runs([experiment.experiment_id], state["searchFilter"])
    [summary] = [run for run in shown if run.data.tags["kind"] == "summary"]
    children = [run for run in shown if run is not summary]
    assert {run.info.run_id for run in children} == set(table.run_id)
    assert {run.data.tags["mlflow.parentRunId"] for run in children} == {summary.info.run_id}
    assert summary.data.metrics["log_loss"] == pytest.approx(table.log_loss.mean())
    assert sum(".sweep-" in tag for tag in experiment.tags) == 2


def test_a_kept_model_is_a_logged_model_also_after_a_move(project, tmp_path, monkeypatch):
    write_tickets("tickets.csv", tickets(60))
    table = pipeline.run(*FILES, "data.path=tickets.csv", "model=naive_bayes")
    [model] = client(project).search_logged_models([tracked()[0].info.experiment_id])
    assert (model.source_run_id, model.status) == (table.run_id[0], "READY")
    assert {one.key: one.value for one in model.metrics}["accuracy"] == table.accuracy[0]

    monkeypatch.chdir(shutil.move(project, tmp_path / "moved"))
    said = command("predict", f"run=models:/{model.model_id}", "input=tickets.csv").stdout
    assert len(said.splitlines()) == 61
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/moved/mlflow.db")
    load = f"mlflow.pyfunc.load_model('models:/{model.model_id}')"
    script = f"import mlflow; print({load}.predict(['my parcel']).labels[0])"
    assert "shipping" in shell(quick_python(), "-c", script).stdout
