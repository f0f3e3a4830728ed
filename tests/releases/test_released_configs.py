"""The settings and the stages that a user copied from an earlier release still work."""

import json
import runpy
import signal
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest
import yaml

import pipeline
from pipeline.__main__ import main
from tests.releases.archives import SAVED, unpack
from tests.support import tickets, tracked, write_tickets

pytestmark = pytest.mark.slow


@pytest.fixture
def initialised(project):
    """A project that `init` made in release 0.2.0."""
    unpack("c733e4c/project", project)


@pytest.fixture
def repro(monkeypatch):
    """Does as `dvc repro` does, but in this process: starting one per stage takes a minute."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.delitem(sys.modules, "pipeline.repro", raising=False)  # or runpy warns

    def run():
        for stage in dvc_stages():
            python, _, arguments = stage["cmd"].partition(" -m ")
            assert python == "python -P"
            assert_exist(stage.get("deps", []) + stage.get("params", []))
            monkeypatch.setattr(sys, "argv", arguments.split())
            runpy.run_module(sys.argv[0], run_name="__main__")
            assert_exist(stage["outs"] + stage.get("metrics", []) + stage.get("plots", []))

    return run


def dvc_stages():
    chosen = yaml.safe_load(Path("conf/config.yaml").read_text())["dvc"]
    items = {
        "${dvc.files}": chosen["files"],
        "${dvc.models}": {model: model for model in chosen["models"]},
    }
    for stage in yaml.safe_load(Path("dvc.yaml").read_text())["stages"].values():
        if "foreach" not in stage:
            yield stage
            continue
        for key, item in items[stage["foreach"]].items():
            yield json.loads(
                json.dumps(stage["do"]).replace("${key}", key).replace("${item}", item)
            )


def assert_exist(entries):
    paths = [entry if isinstance(entry, str) else next(iter(entry)) for entry in entries]
    assert [path for path in paths if not Path(path).exists()] == []


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


@pytest.mark.parametrize("release", ["b110825", "c733e4c"])
def test_what_its_configs_and_docs_name_still_imports(release):
    names = json.loads((SAVED / release / "names.json").read_text())
    assert len(names) > 25
    assert all(callable(resolve_name(name)) for name in names)


def test_its_dvc_stages_run_on_the_demo(initialised, repro):
    edit("conf/config.yaml", "overrides: []", 'overrides: ["model.hidden=[24]"]')
    repro()
    assert [run.data.params["model"] for run in tracked()] == ["drn", "ann", "bayes"]
    for run in tracked():
        metrics = json.loads(Path(f"outputs/metrics/{run.data.params['model']}.json").read_text())
        assert metrics["micro_f1"] == run.data.metrics["micro_f1"]
        assert metrics["micro_f1"] > run.data.metrics["majority_micro_f1"] + 0.2
        assert run.data.params["data"] == "demo"


def test_its_dvc_stages_run_on_a_users_file(initialised, repro):
    write_tickets("tickets.csv", tickets())
    edit("conf/config.yaml", "files: {}", "files: {path: tickets.csv}")
    edit("conf/config.yaml", "[drn, ann, bayes]", "[svm]")
    repro()
    assert [run.data.params["data.name"] for run in tracked()] == ["tickets.csv"]
    assert pipeline.ship().predict(["where is my parcel"]) == [["shipping"]]


def test_a_sweep_reads_its_conf(initialised):
    edit("conf/model/svm.yaml", "C: auto", "C: 3.0")
    main(["model=svm,bayes_semi", "n_jobs=1"])
    runs = {run.data.params["model"]: run.data for run in tracked()}
    assert runs.keys() == {"svm", "bayes_semi"}
    assert (runs["svm"].params["data"], runs["svm"].params["model.C"]) == ("demo", "3.0")
    for run in runs.values():
        assert run.metrics["micro_f1"] > run.metrics["majority_micro_f1"] + 0.2


def test_a_setting_that_came_later_can_be_typed(initialised):
    rows = [{"text": text, "labels": labels[1:]} for text, labels in tickets(90, multilabel=True)]
    Path("all.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = ["data=files", "data.path=all.jsonl", "model=naive_bayes"]
    found = pipeline.run(*data, "data.empty_labels=no_class").iloc[0]
    assert found.train_documents + found.test_documents == 90
    with pytest.raises(pipeline.PipelineError, match=r"no setting data\.empty_label\."):
        pipeline.run(*data, "data.empty_label=no_class")
