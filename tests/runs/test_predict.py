import csv
import io
import json
import os
import signal
import sys
from contextlib import chdir
from itertools import count
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import requests

import pipeline
from pipeline.__main__ import main
from pipeline.errors import PipelineError
from pipeline.utils.processes import is_alive, made_ahead
from tests.support import (
    SMALL_NETWORK,
    artifacts,
    command,
    free_port,
    server,
    tickets,
    tracked,
    write_tickets,
)

PLUGIN = """
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    def fit(self, X, y):
        import my_constants

        self.C = my_constants.STRENGTH
        return super().fit(X, y)
"""
WITH_HOOKS = """
import numpy as np
from sklearn.base import BaseEstimator

class Centroids(BaseEstimator):
    def fit(self, X, y):
        self.centres_ = np.array([X[y == k].mean(axis=0) for k in np.unique(y)])
        return self
    def decision_function(self, X):
        return X @ self.centres_.T
    def predict(self, X):
        return self.decision_function(X).argmax(axis=1)
    def save(self, folder):
        np.save(folder / "centres.npy", self.centres_)
    @classmethod
    def load(cls, folder):
        model = cls()
        model.centres_ = np.load(folder / "centres.npy")
        return model
"""


@pytest.fixture(scope="module")
def trained_folder(new_project):
    with chdir(folder := new_project()):
        write_tickets("tickets.csv", tickets(multilabel=True))
        pipeline.run("data=files", "data.path=tickets.csv", *SMALL_NETWORK)
    return folder


@pytest.fixture
def run(trained_folder, monkeypatch):
    monkeypatch.chdir(trained_folder)
    return tracked()[0]


@pytest.mark.parametrize("large", [0, 10**9], ids=["read ahead", "read in turn"])
def test_predict_reproduces_evaluation_exactly(run, monkeypatch, large):
    monkeypatch.setattr("pipeline.commands.predict.LARGE_FILE", large)
    monkeypatch.setattr("pipeline.commands.predict.BATCH_DOCUMENTS", 7)
    main(["predict", f"run={run.info.run_id}", "input=tickets.csv", "output=out.jsonl"])
    answers = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [answer["id"] for answer in answers] == [f"t{k}" for k in range(150)]
    for row in pd.read_parquet(artifacts(run) / "predictions.parquet").to_dict("records"):
        answer = answers[int(row["id"][1:])]
        assert answer["labels"] == list(row["predicted"])
        assert answer["scores"] == {name: row[f"score/{name}"] for name in answer["scores"]}


def test_a_fault_late_in_a_large_file_is_named_and_leaves_no_output(run):
    rows = "".join(f"t{number},{'an invoice problem ' * 20}\n" for number in range(4000))
    Path("long.csv").write_text(f'id,text\n{rows}x,"never closed\n')
    done = command("predict", "input=long.csv", "output=long-out.csv", check=False)
    assert done.returncode == 1
    assert "Error: long.csv: a quote in the row on line 4002 is not closed" in done.stderr
    assert not Path("long-out.csv").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only there does another process read")
def test_a_reader_that_dies_is_no_end_of_the_input():
    def items():
        yield 1
        os.kill(os.getpid(), signal.SIGKILL)

    coming = made_ahead(items())
    assert next(coming) == 1
    with pytest.raises(PipelineError, match="died"):
        next(coming)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does another process read")
def test_a_reader_that_is_no_longer_needed_ends():
    coming = made_ahead(os.getpid() for _ in count())
    reader = next(coming)
    coming.close()
    assert reader != os.getpid()
    assert not is_alive(reader)


def test_lines_on_standard_input_with_explanations(run):
    done = command("predict", "explain=true", input="help my parcel today\nan invoice problem\n")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["labels"] for row in rows] == ["shipping", "billing"]
    assert rows[0]["explanation"].startswith("shipping: parcel")


def test_ids_that_look_like_formulas_stay_text(run):
    Path("new.jsonl").write_text('{"id": "=HYPERLINK(1)", "text": "invoice"}\n')
    main(["predict", "input=new.jsonl", "output=out.csv"])
    assert pd.read_csv("out.csv").id.tolist() == ["'=HYPERLINK(1)"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("input=missing.csv", "does not exist"),
        ("input=tickets.csv output=tickets.csv", "or the input"),
        ("input=tickets.csv output=x.pdf", "must end in"),
        (f"run={'0' * 32}", "No finished run"),
        ("run=x'y", "not a run's id"),
        ("inptu=x", "not an option"),
        ("explain=maybe", "explain=maybe is not allowed"),
        ("input=tickets.csv text=nope output=never.csv", "nope"),
    ],
)
def test_mistakes(run, line, message):
    with pytest.raises(pipeline.PipelineError, match=message):
        main(["predict", *line.split()])
    assert not list(Path().glob("*never*"))


def test_the_logged_model_loads_and_registers(run, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path.cwd()}/mlflow.db")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    mlflow.register_model(f"runs:/{run.info.run_id}/model", "tickets")
    model = mlflow.pyfunc.load_model("models:/tickets/1")
    texts = ["help my parcel today", "an invoice problem"]
    for given in (texts, pd.DataFrame({"text": texts})):
        assert model.predict(given).labels.tolist() == [["shipping"], ["billing"]]
    assert list(model.predict(texts)) == model.metadata.signature.outputs.input_names()
    with pytest.raises(mlflow.MlflowException, match="Name the text column 'text'"):
        model.predict(pd.DataFrame({"id": ["a", "b"], "words": texts}))


def test_a_plugin_trains_then_serves_from_another_folder(project, tmp_path):
    own = project / "own"
    (own / "model").mkdir(parents=True)
    sources = {"mine": PLUGIN, "my_constants": "STRENGTH = 10.0", "hooked": WITH_HOOKS}
    for name, source in sources.items():
        (own / f"{name}.py").write_text(source)
    targets = {"mine": "mine.Mine", "hooked": "hooked.Centroids", "stock": "sklearn.svm.LinearSVC"}
    for name, target in targets.items():
        (own / f"model/{name}.yaml").write_text(f"_target_: {target}\n")
    write_tickets("tickets.csv", tickets())
    command("--config-dir", "own", "model=mine,hooked,stock", "data=files", "data.path=tickets.csv")
    own.rename(project / "gone")

    mine, hooked, stock = (str(artifacts(run) / "model") for run in tracked())
    assert Path(mine, "classifier/code/my_constants.py").exists()
    assert pipeline.load_model(stock).predict("invoice") == [["billing"]]
    assert ",billing," in command("predict", f"run={hooked}", input="invoice", cwd=tmp_path).stdout
    port = free_port()
    serve = f"mlflow models serve --env-manager local --host 127.0.0.1 --port {port} -m".split()
    with server([*serve, mine], f"http://127.0.0.1:{port}/ping", cwd=tmp_path):
        for body in ({"inputs": ["my invoice"]}, {"dataframe_records": [{"text": "my invoice"}]}):
            answer = requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=30)
            assert answer.json()["predictions"][0]["labels"] == ["billing"], answer.text


def test_hooks_serve_many_labels_and_an_edit_needs_a_restart(project, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (project / "model").mkdir()
    (project / "model/edited.yaml").write_text("_target_: edited_later.Centroids\n")
    (project / "edited_later.py").write_text(WITH_HOOKS)
    pipeline.run(data="demo", model="edited", n_jobs=1, config_dir=project)
    assert "energy" in pipeline.load_model().predict("oil barrel refinery")[0]
    (project / "edited_later.py").write_text(WITH_HOOKS.replace("argmax", "argmin"))
    with pytest.raises(pipeline.PipelineError, match="Restart Python"):
        pipeline.run(data="demo", model="edited", config_dir=project)
