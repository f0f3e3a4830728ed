"""Which experiment a store logs to, and where its files lie."""

import json
import nturl2path
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from pipeline.errors import PipelineError
from pipeline.tracking.address import Destination, Experiment, sqlite_file, sqlite_uri, tracking_uri
from pipeline.tracking.database import logged_values
from pipeline.tracking.store import Store, open_store


def test_an_experiments_id_is_obeyed(project, monkeypatch):
    ours = open_store(tracking_uri())
    theirs = ours.client.create_experiment("theirs")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", theirs)
    assert open_store(tracking_uri()).experiment_id == theirs != ours.experiment_id

    waiting = json.dumps(Destination.current()._asdict())
    monkeypatch.delenv("MLFLOW_EXPERIMENT_ID")
    later = Destination(**json.loads(waiting)).experiment_now()
    assert open_store(tracking_uri(), later).experiment_id == theirs

    ours.client.delete_experiment(deleted := ours.client.create_experiment("old"))
    for wanted, message in [
        (Experiment("topicbench", theirs), "Unset one"),
        (Experiment(id="99"), "no experiment 99"),
        (Experiment(id="theirs"), "no experiment theirs"),
        (Experiment(id=deleted), "old was deleted"),
    ]:
        with pytest.raises(PipelineError, match=message):
            open_store(tracking_uri(), wanted)


@pytest.mark.parametrize("address", ["file://nas/team/a%20b", "//nas/team/a b", r"\\nas\team\a b"])
def test_a_network_share_keeps_its_host(address, monkeypatch):
    monkeypatch.setattr("mlflow.utils.file_utils.is_windows", lambda: True)
    monkeypatch.setattr("urllib.request.url2pathname", nturl2path.url2pathname)
    folder = Store("http://127.0.0.1", None, "1").local_folder(address)
    assert PureWindowsPath(str(folder)) == PureWindowsPath(r"\\nas\team\a b")


def test_a_database_on_a_share_is_read(tmp_path, monkeypatch):
    shared = Path("//nas/team/mlflow.db")
    assert sqlite_file(sqlite_uri(shared)) == shared
    with closing(sqlite3.connect(file := tmp_path / "mlflow.db")) as database:
        for table in ("params", "tags"):
            database.execute(f"CREATE TABLE {table} AS SELECT 'data.path' key, 'a.csv' value")
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file://nas{path}")  # as on Windows
    assert logged_values(file, ["data.path"]) == [("data.path", "a.csv")]
