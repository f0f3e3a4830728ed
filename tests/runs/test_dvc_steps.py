"""The steps that dvc.yaml calls, in this process."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import pipeline
from pipeline import repro
from pipeline.config.compose import Composer
from pipeline.config.dvc_jobs import dvc_jobs
from pipeline.stages import record
from pipeline.utils.digests import files_digest
from pipeline.utils.disk import checksums
from tests.documents import CLASSES, answered, naming_their_class, noisy_tickets, table_of
from tests.support import shell, tickets, tracked, write_tickets

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def configure(**values):
    """As `dvc exp run -S` edits the file."""
    file = Path("conf/config.yaml")
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | values, sort_keys=False))
    repro._jobs.cache_clear()


def dvc(models=("svm",), files=None, overrides=()):
    return {"models": list(models), "files": files or {}, "overrides": list(overrides)}


@pytest.fixture
def initialised(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipeline.init()
    yield
    repro._jobs.cache_clear()


def test_every_output_has_the_same_bytes_in_another_home(new_project, monkeypatch):
    written = []
    for folder in (new_project(), new_project()):
        monkeypatch.chdir(folder)
        monkeypatch.setenv("HOME", str(folder))
        pipeline.init()
        write_tickets("tickets.csv", tickets(60))
        tuned = ["tune=true", "tuning.trials=2", "tokenizer=words"]
        configure(dvc=dvc(files={"path": "~/tickets.csv"}, overrides=tuned))
        for step in ("settings", "watch path", "download", "tokenize"):
            repro.main(step.split())
        for step in ("tfidf", "train", "evaluate"):
            repro.main([step, "svm"])
        repro.main(["table"])
        assert tracked()[0].data.metrics["fit_seconds"] > 0
        assert all(run.data.metrics["trial_seconds"] > 0 for run in tracked(kind="trial"))
        shutil.rmtree("outputs/dvc/local")
        written.append(checksums(Path("outputs")))
    assert written[0] == written[1]

    write_tickets("tickets.csv", tickets(61))
    repro.main(["watch", "path"])
    watched = "settings/files/path.json"
    assert checksums(Path("outputs"))[watched] != written[1][watched]
    repro._jobs.cache_clear()


@pytest.mark.parametrize(
    ("values", "remedy"),
    [
        ({"data": "trec"}, 'dvc.overrides=["data=trec"]'),
        ({"model": "svm"}, "dvc.models=[svm]"),
        ({"split": "kfold"}, 'dvc.overrides=["split=kfold"]'),
        ({"recipe": "paper"}, 'dvc.overrides=["recipe=paper"]'),
        ({"experiment": "auto"}, 'dvc.overrides=["experiment=auto"]'),
        ({"model": {"C": 3}}, 'dvc.overrides=["model.C=3"]'),
        ({"tokenizer": {"ngrams": 3}}, 'dvc.overrides=["tokenizer.ngrams=3"]'),
        ({"features": {"max_features": None}}, 'dvc.overrides=["features.max_features=null"]'),
        ({"dvc": dvc(overrides=["model=j48"])}, "Set dvc.models"),
        ({"dvc": dvc() | {"data": "trec"}}, "no setting dvc.data"),
        ({"dvc": dvc() | {"overrides": "data=trec"}}, "dvc.overrides=data=trec is not allowed"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(initialised, values, remedy):
    configure(**{"dvc": dvc()} | values)
    with pytest.raises(pipeline.PipelineError) as refusal:
        dvc_jobs(Composer())
    assert remedy in str(refusal.value)


def test_the_stages_start_from_class_names_and_score_a_column_of_answers(project, capsys):
    def reproduce(path, *overrides):
        files = {"path": path, "classes": "classes.csv"}
        configure(dvc=dvc(["bayes_semi"], files, ["tokenizer=words", *overrides]))
        for step in ("settings", "watch path", "watch classes", "download", "tokenize"):
            repro.main(step.split())
        for step in ("tfidf", "train", "evaluate"):
            repro.main([step, "bayes_semi"])
        repro.main(["table"])
        repro._jobs.cache_clear()
        return " ".join(capsys.readouterr().out.split())

    pipeline.init()
    table = table_of(answered(naming_their_class(noisy_tickets(200)), 0.8))
    Path("classes.csv").write_text("\n".join(CLASSES))
    table[["text"]].to_csv("inbox.csv")
    table[:90].to_csv("round 1.csv")
    assert "no score is claimed" in reproduce("inbox.csv")
    assert "answers/gpt" in reproduce(["inbox.csv", "round 1.csv"], "data.answers=gpt")
    models = [run.data.params["model"] for run in tracked()]
    assert models == ["bayes_semi", "bayes_semi", "answers/gpt"]


def test_settings_that_take_effect_are_taken(initialised):
    configure(seed=3, data={"name": "mine"}, model={"tol": 0.1}, dvc=dvc(overrides=["data=trec"]))
    settings = dvc_jobs(Composer())["svm"].settings
    assert (settings.seed, settings.data_name, settings.model["tol"]) == (3, "mine", 0.1)
    assert settings.choices.data == "trec"


@pytest.mark.parametrize(
    ("step", "warns"),
    [("always_changed: true", False), ("deps: [conf]", True), ("deps: [conf, watched.py]", False)],
)
def test_a_plug_in_that_dvc_does_not_watch_is_named(initialised, step, warns, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    stages = Path("dvc.yaml")
    stages.write_text(stages.read_text().replace("always_changed: true", step, 1))
    Path("watched.py").write_text("from sklearn.svm import SVC\nclass Mine(SVC): pass\n")
    Path("conf/model/svm.yaml").write_text("_target_: watched.Mine\n")
    configure(dvc=dvc())
    repro.main(["settings"])
    del sys.modules["watched"]
    assert ("DVC will miss edits" in capsys.readouterr().err) == warns


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_runs_own_outputs_do_not_make_its_commit_dirty(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "PACKAGE", tmp_path / "pipeline")
    files = [tmp_path / name for name in ("dvc.lock", "outputs/metrics/a.json", "conf/a.yaml")]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("first")
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        shell(*GIT, *command, cwd=tmp_path)
    head = subprocess.check_output(["git", "log", "--format=%H"], cwd=tmp_path, text=True).strip()
    named = []
    for file in files:
        file.write_text("second")
        named.append(record._commit.__wrapped__())
    assert named == [head, head, f"{head}-dirty"]


def test_line_endings_change_the_digest_of_data_but_not_of_code(tmp_path):
    def digests(name):
        for content in (b"a = 1\nb = 2\n", b"a = 1\r\nb = 2\r\n", b"a = 1\nb = 3\n"):
            (tmp_path / name).write_bytes(content)
            yield files_digest([tmp_path / name])

    unix, windows, edited = digests("model.py")
    assert unix == windows != edited
    assert len(set(digests("data.csv"))) == 3
