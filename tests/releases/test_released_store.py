"""A released commit writes a whole store, and today's code uses all of it."""

import os
import re
import shutil
import sys
from pathlib import Path
from pkgutil import resolve_name

import mlflow
import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.utils.disk import read_json
from tests.support import ROOT, artifacts, shell, tickets, tracked, write_tickets

RELEASES = ["b110825"]


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    export = ["git", "archive", "-o", str(folder / "source.tar"), request.param]
    if not shutil.which("git") or shell(*export, cwd=ROOT, check=False).returncode:
        pytest.skip(f"needs git, and a checkout whose history holds the release {request.param}")
    shell("tar", "xf", "source.tar", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def written(release, new_project):
    folder = new_project()
    write_tickets(folder / "tickets.csv", tickets())
    script, environment = Path(__file__).with_name("write_store.py"), {"PYTHONPATH": str(release)}
    said = shell(sys.executable, str(script), cwd=folder, env=os.environ | environment).stdout
    assert str(release / "pipeline") in said
    shutil.rmtree(folder / "own")
    return folder


@pytest.fixture
def expected(written, monkeypatch):
    monkeypatch.chdir(written)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return read_json(written / "expected.json")


def assert_answers_as_before(model, expected, key):
    labels, scores = expected["answers"][key]
    assert model.predict(expected["texts"]) == labels
    np.testing.assert_allclose(model.scores(expected["texts"]), scores, atol=1e-9)


def test_every_model_predicts_explains_and_serves_as_it_did(expected):
    assert len(tracked()) == 20
    for run in tracked():
        model = pipeline.load_model(run.info.run_id)
        assert_answers_as_before(model, expected, run.info.run_id)
        assert type(model.estimator).__name__ in repr(model)
        assert list(model.explain(expected["texts"][0])) == model.predict(expected["texts"])[0]
        served = mlflow.pyfunc.load_model(str(artifacts(run) / "model")).predict(expected["texts"])
        assert served.labels.tolist() == expected["answers"][run.info.run_id][0]


def test_its_runs_are_reported_beside_new_ones(expected, project, written):
    shutil.copytree(written, project, dirs_exist_ok=True)
    old = {run.data.params["model"]: run.data.metrics["accuracy"] for run in tracked()[:18]}
    pipeline.run("data.path=tickets.csv", data="files", model="libsvm")
    for name in ("report.html", "report.csv"):
        main(["report", "data=files", f"output={name}"])
    table = pd.read_csv("report.csv").query("metric == 'accuracy'")
    assert table.comparison.nunique() == 1
    assert table["mean"].tolist() == pytest.approx([old[name.split()[0]] for name in table.model])
    assert len(table) == len(old) + 1


def test_its_unlogged_results_are_synced(expected, project, written):
    shutil.copytree(written, project, dirs_exist_ok=True)
    before = {run.info.run_id for run in tracked()}
    main(["sync"])
    (run,) = (run for run in tracked() if run.info.run_id not in before)
    assert (run.data.params["model"], run.info.status) == ("maxent", "FINISHED")
    assert_answers_as_before(pipeline.load_model(run.info.run_id), expected, "unlogged")


def test_what_its_configs_and_docs_name_still_imports(release):
    configs = "".join(file.read_text() for file in release.glob("conf/**/*.yaml"))
    names = set(re.findall(r"_target_: (\S+)", configs))
    assert len(names) > 25
    models = (release / "docs/reference.md").read_text().split("## Models")[1].split("##")[0]
    names |= {f"pipeline.models.{name}" for name in re.findall(r"`([A-Z]\w+)`", models)}
    assert all(callable(resolve_name(name)) for name in names)


def test_its_runs_serve_the_later_commands(expected, project, written):
    shutil.copytree(written, project, dirs_exist_ok=True)
    run = next(run.info.run_id for run in tracked() if run.data.params["model"] == "svm")
    model = pipeline.ship(run, precision=0.9)
    assert model.tokenizer == pipeline.load_model(run).tokenizer
    found = pipeline.evaluate(run, write_tickets("new.csv", tickets(seed=9)))
    assert (found.outcome, found.accuracy) == ("within chance", 1)
    known = pd.read_csv("tickets.csv")
    assert len(pipeline.audit(run)) == len(known)
    inbox = pd.DataFrame({"text": [*known.text, "a new parcel"]})
    assert pipeline.suggest(inbox, 10, run).text.tolist() == ["a new parcel"]
