"""An installed wheel, in a folder of the user's own."""

import re
import sys
from pathlib import Path

import pytest

import pipeline
from pipeline.config.compose import Composer
from tests.support import command, quick_python, shell, tickets, tracked, write_tickets


def rerun(*stages):
    return set(re.findall(r"Running stage '(.+)'", shell("dvc", "repro", *stages).stdout))


def test_init_then_dvc_repro_on_the_users_conf(project, installed):
    for python in (sys.executable, quick_python()):
        assert str(installed) in shell(python, "-c", "import pipeline; print(pipeline)").stdout
    command("init", cold=True)

    write_tickets("tickets.csv", tickets())
    config = Path("conf/config.yaml").read_text().replace("files: {}", "files: {path: tickets.csv}")
    Path("conf/config.yaml").write_text(config.replace("[drn, ann, bayes]", "[mine]"))
    Path("conf/model/mine.yaml").write_text("defaults: [svm, _self_]\n")
    Path("conf/model/svm.yaml").write_text("_target_: own_model.Mine\nC: 3.0\n")
    Path("own_model.py").write_text("from sklearn.svm import LinearSVC\nclass Mine(LinearSVC): 0\n")
    Path("pipeline.py").write_text("raise SystemExit('the user\\'s own script ran')")
    shell("dvc", "repro")
    assert rerun() == {"settings", "watch@path"}  # which only look for changes
    (run,) = tracked()
    assert (run.data.params["model.C"], run.data.params["data.name"]) == ("3.0", "tickets.csv")

    with Path("own_model.py").open("a") as source:
        source.write("EDITED = True\n")
    rerun("settings")
    assert "train@mine" in shell("dvc", "status").stdout

    Path("pipeline.py").unlink()
    assert "Wrote shipped" in command("ship").stdout


def test_a_projects_settings_come_first_and_ours_fill_the_gaps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".gitignore").write_text("secret")
    pipeline.init()
    Path("conf/model/svm.yaml").write_text("_target_: sklearn.svm.SVC\n")
    Path("conf/model/maxent.yaml").unlink()
    ignored = Path(".gitignore").read_text()
    pipeline.init()
    assert Path(".gitignore").read_text() == ignored
    assert {"secret", "/mlruns/"} <= set(ignored.splitlines())
    for composer in (Composer(), Composer("conf")):
        assert composer.settings(["model=svm"]).model["_target_"] == "sklearn.svm.SVC"
        assert composer.settings(["model=maxent"]).choices.data == "demo"


def test_another_programs_conf_is_neither_read_nor_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conf").mkdir()
    Path("conf/config.yaml").write_text("port: 80\n")
    assert Composer().settings([]).choices.data == "reuters_top10"
    with pytest.raises(pipeline.PipelineError, match="exists already"):
        pipeline.init()
    assert [path.name for path in tmp_path.rglob("*")] == ["conf", "config.yaml"]
