"""`dvc repro` in a copy of the project, on a small file."""

import json
import re
import shutil
from contextlib import chdir

import pandas as pd
import pytest
import yaml

import pipeline
from pipeline.utils.disk import checksums
from tests.support import ROOT, artifacts, shell, tickets, tracked, with_quick_python, write_tickets

OVERRIDES = ["model.hidden=[8]", "n_jobs=1"]
ALWAYS = {"watch@path"}  # it only hashes the file
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count
    path.write_text(text)


def repro(folder, *stages):
    """test_init.py has the stages start in the real Python."""
    said = shell("dvc", "repro", *stages, cwd=folder, env=with_quick_python()).stdout
    return set(re.findall(r"Running stage '(.+)'", said)) - ALWAYS


def stale(folder):
    return set(json.loads(shell("dvc", "status", "--json", cwd=folder).stdout)) - ALWAYS


@pytest.fixture(scope="module")
def by_hydra(new_project):
    with chdir(folder := new_project()):
        write_tickets("tickets.csv", tickets(multilabel=True))
        files = ["data=files", "data.path=tickets.csv"]
        return folder, pipeline.run("model=drn,naive_bayes", *files, *OVERRIDES)


@pytest.fixture(scope="module")
def clone(new_project, by_hydra):
    """It is copied after Hydra's run, and so with the kernels compiled."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    folder = new_project()
    for name in ("conf", "pipeline"):
        shutil.copytree(ROOT / name, folder / name)
    (folder / ".dvc").mkdir()
    for name in ("dvc.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copyfile(ROOT / name, folder / name)
    (folder / "outputs/settings/files").mkdir(parents=True)
    shutil.copy(by_hydra[0] / "tickets.csv", folder)
    config = folder / "conf/config.yaml"
    edit(config, r"models: \[.*\]", "models: [drn, naive_bayes]")
    edit(config, r"files: \{\}", "files: {path: tickets.csv}")
    edit(config, r"overrides: \[\]", f"overrides: {json.dumps(OVERRIDES)}")
    shell("git", "init", "-q", cwd=folder)
    shell("dvc", "config", "--local", "cache.type", "symlink", cwd=folder)
    assert len(repro(folder)) == 9
    shell("git", "add", ".", cwd=folder)
    shell(*GIT, "commit", "-qm", "First results", cwd=folder)
    return folder


def test_a_second_repro_runs_nothing(clone):
    assert repro(clone) == set()
    assert [run.data.params["model"] for run in tracked(clone)] == ["drn", "naive_bayes"]


def test_logged_models_do_not_depend_on_dvcs_cache(clone):
    assert (clone / "outputs/dvc/train/drn/fit.json").is_symlink()
    assert not [path for path in (clone / "mlruns").rglob("*") if path.is_symlink()]


def test_hydra_gives_the_same_numbers(clone, by_hydra):
    project, table = by_hydra
    for runs in zip(tracked(clone), tracked(project), strict=True):
        frames = (pd.read_parquet(artifacts(run) / "predictions.parquet") for run in runs)
        pd.testing.assert_frame_equal(*frames, check_exact=True)
        # The two ran in other folders, and with other hash seeds.
        ours, hydras = (checksums(artifacts(run) / "model/classifier") for run in runs)
        assert ours == hydras
    shown = json.loads(shell("dvc", "metrics", "show", "--json", cwd=clone).stdout)[""]["data"]
    assert shown["outputs/metrics/drn.json"]["data"]["micro_f1"] == table.micro_f1[0]
    shell("dvc", "plots", "show", cwd=clone)
    assert "billing" in (clone / "dvc_plots/index.html").read_text()


def test_a_second_clone_pulls_the_results_and_trains_nothing(clone, tmp_path, new_project):
    remote, second = str(tmp_path / "remote"), tmp_path / "second"
    shell("git", "clone", "-q", str(clone), str(second))
    for folder, transfer in ((clone, "push"), (second, "pull")):
        shell("dvc", "remote", "add", "--local", "--default", "shared", remote, cwd=folder)
        shell("dvc", transfer, cwd=folder)
    assert stale(second) == {"evaluate@drn", "evaluate@naive_bayes"}  # they log to the new store
    model = pipeline.load_model(second / "outputs/dvc/train/naive_bayes")
    assert model.predict("invoice") == [["billing"]]

    shutil.copyfile(new_project() / "mlflow.db", second / "mlflow.db")
    assert repro(second, "evaluate@naive_bayes") == {"evaluate@naive_bayes"}
    assert not shell("git", "status", "--porcelain", cwd=second).stdout
    (run,) = tracked(second)
    assert run.data.tags["commit"] == shell("git", "rev-parse", "HEAD", cwd=second).stdout.strip()
    assert "fit_seconds" not in run.data.metrics


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("tickets.csv", {"download"}),
        ("pipeline/report/page.py", set()),
        ("pipeline/report/figures.py", {"evaluate@drn", "evaluate@naive_bayes"}),
        ("pipeline/models/network/sgd.py", {"train@drn", "evaluate@drn"}),
    ],
)
def test_an_edit_makes_stale_only_the_stages_that_run_it(clone, file, stages):
    original = (clone / file).read_bytes()
    (clone / file).write_bytes(original + b"\n# edited\n")
    repro(clone, "settings", "watch")
    found = stale(clone)
    (clone / file).write_bytes(original)
    assert found == stages


def test_editing_a_model_reruns_only_that_model(clone):
    before = tracked(clone)[0].info.run_id
    edit(clone / "conf/model/svm.yaml", "C: auto", "C: 3.0")
    assert "conf/model/svm.yaml" in shell("dvc", "params", "diff", cwd=clone).stdout
    edit(clone / "conf/model/drn.yaml", r"max_epochs: \S+", "max_epochs: 1")
    assert "max_epochs" in shell("dvc", "params", "diff", cwd=clone).stdout
    assert repro(clone) == {"settings", "train@drn", "evaluate@drn"}
    (first,) = (run for run in tracked(clone) if run.info.run_id == before)
    assert pipeline.load_model(artifacts(first) / "model").estimator.estimator.max_epochs > 1

    edit(clone / "conf/model/drn.yaml", r"shared: \S+", "shared: true")  # so it affords more terms
    repro(clone, "settings")
    assert stale(clone) == {"tfidf@drn", "train@drn"}
    edit(clone / "conf/model/drn.yaml", "shared: true", "shared: recipe.shared")

    edit(clone / "conf/tokenizer/fitted.yaml", "ngrams: fitted", "ngrams: 2")
    repro(clone, "settings")
    assert stale(clone) == {"tokenize", "train@drn", "train@naive_bayes"}


def test_stages_depend_on_the_documents_whose_labels_they_read():
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
    for name in ("tfidf", "train", "evaluate"):
        assert "outputs/dvc/download" in stages[name]["do"]["deps"]
