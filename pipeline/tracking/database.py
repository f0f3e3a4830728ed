"""All that we know of MLflow's private tables, and the reason that its version has a ceiling."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow.store.db.utils import _initialize_tables
from sqlalchemy import create_engine, event

from pipeline.disk import whole_file
from pipeline.tracking.view import VIEW_TAG


def create_database(file: Path) -> None:
    """Under another name at first: a store whose creation was cut short can't be opened."""
    with whole_file(file) as scratch:
        engine = create_engine(f"sqlite:///{scratch}")
        # Nothing needs to reach the disk until the file is whole, and that is most of the time.
        event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=OFF"))
        _initialize_tables(engine)
        engine.dispose()


def follow_move(file: Path) -> None:
    """MLflow stores absolute paths, which point elsewhere once a project is moved or copied."""
    here = file.parent / "mlruns"
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        moved = database.execute(
            "SELECT experiment_id FROM experiments JOIN experiment_tags USING (experiment_id) "
            "WHERE key = ? AND artifact_location LIKE 'file:%/mlruns' AND artifact_location != ?",
            (VIEW_TAG, here.as_uri()),
        )
        for (experiment,) in moved.fetchall():
            database.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                (here.as_uri(), experiment),
            )
            database.executemany(
                "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?",
                [(path.as_uri(), path.parent.name) for path in here.glob("*/artifacts")],
            )
