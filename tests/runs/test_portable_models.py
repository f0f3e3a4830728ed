"""A logged model works wherever it is taken, on whatever shape its texts come in."""

import json
import os
import shutil
import sys
from contextlib import chdir
from importlib.metadata import packages_distributions, requires

import mlflow
import numpy as np
import pandas as pd
import psutil
import pytest
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import pipeline
from tests.support import (
    SMALL_NETWORK,
    artifacts,
    free_port,
    read_only,
    server,
    shell,
    tickets,
    tracked,
)

FIRST, SECOND = "hello\nmy parcel", "invoice\nplease help"
SHAPES = [
    [FIRST, SECOND],
    [[FIRST], [SECOND]],
    [["hello", "my parcel"], ["invoice", "please help"]],
    [{"text": FIRST}, {"id": 7, "text": SECOND}],
    [
        {"Body": "my parcel", "id": 1, "subject": "hello"},
        {"title": "invoice", "text": "please help"},
    ],
    {"text": [FIRST, SECOND]},
    {"id": [1, 2], "Body": ["my parcel", "please help"], "Subject": ["hello", "invoice"]},
]
REFUSED = [
    ([["a", "b", "c"]], "3 cells"),
    ([{"id": 1, "words": "parcel"}], "Name the text column 'text' or 'Body'"),
    ([{"text": [{"a": "b"}]}], "holds objects"),
    ({"text": ["a", "b"], "id": [1]}, "differ in length"),
]
# Imports only what the model's requirements would install, and takes topicbench from the model.
IN_A_BARE_ENVIRONMENT = """
import json, sys
from importlib.machinery import PathFinder

absent, find_spec = json.loads(sys.argv[1]), PathFinder.find_spec
PathFinder.find_spec = lambda name, *where: None if name in absent else find_spec(name, *where)
sys.path[:] = [folder for folder in sys.path if folder != sys.argv[2]]
import mlflow, pipeline

for folder in sys.argv[3:]:
    print(mlflow.pyfunc.load_model(folder).predict(["my parcel"]).labels[0])
import pipeline
print(pipeline.MINE, "pipeline.models" in sys.modules)
"""


@pytest.fixture(scope="module")
def trained(new_project):
    with chdir(folder := new_project()):
        rows = [(*text.split(" ", 1), label) for text, (label,) in tickets()]
        pd.DataFrame(rows, columns=["Subject", "Body", "label"]).to_csv("titled.csv", index=False)
        models = ["drn", "stack", "svm"]
        overrides = [
            "data.path=titled.csv",
            "data.text=[Subject,Body]",
            "tokenizer=all_words",
            *SMALL_NETWORK,
        ]
        pipeline.run(*overrides, data="files", model=models)
    return folder


@pytest.fixture(scope="module")
def folders(trained):
    return [artifacts(run) / "model" for run in tracked(trained)]


@pytest.fixture(scope="module")
def model(folders):
    return pipeline.load_model(folders[-1])


@pytest.fixture(scope="module")
def served(folders):
    port = free_port()
    serve = f"mlflow models serve --env-manager local --host 127.0.0.1 --port {port} -m".split()
    with server([*serve, folders[-1]], f"http://127.0.0.1:{port}/ping") as process:

        def post(**request):
            return requests.post(f"http://127.0.0.1:{port}/invocations", timeout=60, **request)

        post.processes = psutil.Process(process.pid).children(recursive=True)
        yield post


def scores_in(answer):
    assert answer.ok, answer.text
    return pd.DataFrame(answer.json()["predictions"]).filter(like="score/").to_numpy()


@pytest.mark.parametrize("shape", SHAPES)
def test_every_usual_shape_scores_the_same_texts(model, served, shape):
    expected = model.scores([FIRST, SECOND]).to_numpy()
    assert not np.array_equal(expected, model.scores(["my parcel", "please help"]))
    np.testing.assert_array_equal(model.scores(shape), expected)
    for key in ("inputs", "instances"):
        np.testing.assert_allclose(scores_in(served(json={key: shape})), expected)


def test_tables_are_served_with_every_cell_as_sent(model, served):
    table = pd.DataFrame({"id": [1, 2], "Subject": ["NA", "007"], "Body": ["parcel, now", "null"]})
    expected = model.scores(["NA\nparcel, now", "007\nnull"])
    for request in (
        {"json": {"dataframe_split": table.to_dict("split")}},
        {"json": {"dataframe_records": table.to_dict("records")}},
        {"data": table.to_csv(), "headers": {"Content-Type": "text/csv"}},
    ):
        np.testing.assert_allclose(scores_in(served(**request)), expected)
    unquoted = served(data="text\nparcel, now\n", headers={"Content-Type": "text/csv"})
    assert unquoted.status_code == 400
    np.testing.assert_allclose(scores_in(served(json={"inputs": [None]})), model.scores(""))


@pytest.mark.parametrize(("shape", "message"), REFUSED)
def test_what_would_lose_a_cell_is_refused_with_a_sentence(model, served, shape, message):
    with pytest.raises(pipeline.PipelineError, match=message):
        model.predict(shape)
    answer = served(json={"inputs": shape})
    assert answer.status_code == 400
    assert message in answer.json()["message"]
    assert "Traceback" not in answer.text


@pytest.mark.skipif(sys.platform != "linux", reason="reads a process's peak memory from /proc")
def test_one_long_text_does_not_pad_the_others(served):
    def peak_kilobytes():
        reports = (shell("grep", "VmHWM", f"/proc/{each.pid}/status") for each in served.processes)
        return sum(int(report.stdout.split()[1]) for report in reports)

    texts, before = ["parcel " * 30_000, *["invoice"] * 1000], peak_kilobytes()
    for request in ({"inputs": texts}, {"instances": [{"text": text} for text in texts]}):
        assert len(scores_in(served(json=request))) == 1001
    assert peak_kilobytes() - before < 100_000  # padded, they are 840 MB


def test_pandas_indexes_are_kept(model, folders, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    table = pd.DataFrame({"id": "x", "text": ["parcel", "invoice", "password"]}, index=[7, 5, 5])
    logged = mlflow.pyfunc.load_model(folders[-1])
    for given in (table, table.text, {"text": table.text}):
        assert model.scores(given).idxmax(axis=1).to_dict() == {7: "shipping", 5: "login"}
        assert logged.predict(given).index.tolist() == [7, 5, 5]


def not_installed_by(folder):
    waiting = list(map(Requirement, (folder / "requirements.txt").read_text().split()))
    installed = set()
    while waiting:
        if (name := canonicalize_name(waiting.pop().name)) not in installed:
            installed.add(name)
            needs = map(Requirement, requires(name) or [])
            waiting += (need for need in needs if not need.marker or need.marker.evaluate())
    return {
        module
        for module, names in packages_distributions().items()
        if installed.isdisjoint(map(canonicalize_name, names))
    } - {"pipeline", *sys.stdlib_module_names}


def test_bare_and_read_only_beside_a_users_own_pipeline(folders, tmp_path):
    copies = [shutil.copytree(folder, tmp_path / str(k)) for k, folder in enumerate(folders)]
    (tmp_path / "pipeline.py").write_text("MINE = 'mine'")
    absent = not_installed_by(folders[0]) | not_installed_by(folders[1])
    assert {"torch", "hydra", "dvc"} <= absent
    ours = os.path.dirname(pipeline.__path__[0])  # noqa: PTH120
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    with read_only(tmp_path) as prefix:
        script = [sys.executable, "-c", IN_A_BARE_ENVIRONMENT, json.dumps(sorted(absent)), ours]
        done = shell(*prefix, *script, *copies, cwd=tmp_path, env=os.environ | home)
    assert done.stdout.splitlines() == ["['shipping']"] * 3 + ["mine False"]


def test_a_moved_project_keeps_its_registry_and_predicts_read_only(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "first"))
    run = pipeline.run(data="demo", model="naive_bayes").run_id[0]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/first/mlflow.db")
    mlflow.register_model(f"runs:/{run}/model", "news")
    mlflow.MlflowClient().set_registered_model_alias("news", "live", "1")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/moved/mlflow.db")
    monkeypatch.chdir((tmp_path / "first").rename(tmp_path / "moved"))

    with read_only(tmp_path / "moved") as prefix:
        predict = [*prefix, "topicbench", "predict", "run=models:/news@live"]
        assert ",energy," in shell(*predict, input="oil barrel refinery").stdout
    pipeline.load_model()
    answer = mlflow.pyfunc.load_model("models:/news@live").predict(["oil barrel refinery"])
    assert answer.labels[0] == ["energy"]
