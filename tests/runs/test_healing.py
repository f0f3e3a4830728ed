"""What can be computed again is, and one damaged run costs that run."""

import shutil
from pathlib import Path

import mlflow
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.errors import TrackingError
from pipeline.persistence.checkpoints import Checkpoints, FitClock
from pipeline.tracking import store
from pipeline.utils.disk import link_tree
from tests.support import BAYES, artifacts, tracked


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def run(*overrides):
    return pipeline.run("data=demo", *BAYES, "n_jobs=1", *overrides)


def test_every_cached_file_heals(project, capsys):
    expected = run().micro_f1[0]
    files = [file for file in project.glob("outputs/cache/*/[!.]*/**/*") if file.is_file()]
    assert len(files) > 10
    for number, file in enumerate(files):
        [truncate, flip_a_bit, Path.unlink][number % 3](file)
        assert run("keep_model=false").micro_f1[0] == expected
        assert capsys.readouterr().err.count("will be computed again") == 1, file


def test_a_damaged_checkpoint_is_as_none(tmp_path):
    (tmp_path / "seconds.json").write_text("")
    checkpoints = Checkpoints(tmp_path, FitClock(tmp_path / "seconds.json"))
    checkpoints.keep("epoch", [3] * 9)
    assert checkpoints.get("epoch") == [3] * 9
    flip_a_bit(tmp_path / "epoch/state.json")
    assert checkpoints.get("epoch") is None


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model", shutil.rmtree),
        ("model/classifier/classes/0/arrays.safetensors", flip_a_bit),
        ("predictions.parquet", truncate),
    ],
)
def test_a_damaged_run_is_not_resumed(project, name, damage, capsys):
    first = run().run_id[0]
    damage(artifacts(tracked()[0]) / name)
    again = run("resume=true").run_id[0]
    assert again != first
    assert first in capsys.readouterr().err
    assert pipeline.load_model(again).predict("oil barrel refinery") == [["energy"]]
    assert run("resume=true").run_id[0] == again


def test_a_report_names_damaged_runs_and_goes_on(project, capsys):
    run("seed=0,1,2,3,4")
    runs = tracked()
    truncate(artifacts(runs[0]) / "predictions.parquet")
    truncate(artifacts(runs[1]) / "data_check.json")
    mlflow.MlflowClient(f"sqlite:///{project}/mlflow.db").delete_tag(runs[2].info.run_id, "variant")
    capsys.readouterr()
    main(["report", "sweep=all"])
    said = capsys.readouterr().err
    assert [each.info.run_id in said for each in runs] == [True, True, True, False, False]
    assert "from 2 runs" in said


def leave_unlogged(*overrides):
    def refuse(*_):
        raise TrackingError("The store went away.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pipeline.tracking.writing.log_fit", refuse)
        with pytest.raises(pipeline.PipelineError, match="pipeline sync"):
            run(*overrides)


def test_sync_logs_to_the_store_of_the_sweep_and_passes_damaged_results(
    project, new_project, monkeypatch
):
    elsewhere = f"sqlite:///{new_project()}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", elsewhere)
    leave_unlogged("seed=0,1", "keep_model=true")
    truncate(min(project.glob("outputs/runs/*/train/classifier/main/state.json")))
    with monkeypatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI")
        with pytest.raises(pipeline.PipelineError, match=r"is damaged.*resume=true"):
            main(["sync"])
    assert (len(tracked(uri=elsewhere)), len(tracked())) == (1, 0)
    table = run("seed=0,1", "keep_model=true", "resume=true")
    assert all(pipeline.load_model(run_id).classes for run_id in table.run_id)


def test_a_link_into_a_cache_is_copied_as_its_content(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "object").write_text("weights")
    (tmp_path / "source/file").symlink_to(tmp_path / "object")
    link_tree(tmp_path / "source", tmp_path / "copy")
    (tmp_path / "object").unlink()
    assert (tmp_path / "copy/file").read_text() == "weights"


def test_links_that_were_logged_earlier_become_files(project):
    run()
    folder = artifacts(tracked()[0]) / "model/classifier"
    cache = folder.rename(project / "cache")
    shutil.copytree(cache, folder, copy_function=lambda file, link: Path(link).symlink_to(file))
    store._open_store.cache_clear()
    main(["sync"])
    shutil.rmtree(cache)
    assert pipeline.load_model().predict("oil barrel refinery") == [["energy"]]


@pytest.mark.parametrize(
    ("name", "uri"),
    [("My%20Project", None), ("what? #1 ${x} é", None), ("a", "sqlite:///mlflow.db?timeout=60")],
)
def test_any_folder_holds_a_store(project, name, uri, monkeypatch):
    (folder := project / name).mkdir()
    (project / "mlflow.db").rename(folder / "mlflow.db")
    monkeypatch.chdir(folder)
    if uri:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    run()
    main(["report", "output=report.md"])
    assert pipeline.load_model().predict("oil barrel refinery") == [["energy"]]
    assert [path.name for path in project.iterdir()] == [name]
    names = {"mlflow.db", "mlflow.db.lock", "mlruns", "outputs", "report.md"}
    assert {path.name for path in folder.iterdir()} <= names
