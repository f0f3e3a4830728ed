"""All that we know of MLflow's private tables, and the reason that its version has a ceiling."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from pipeline.tracking.address import sqlite_uri
from pipeline.utils.disk import whole_file

VIEWS = "mlflow.sharedViewState."  # the tags in which the UI keeps saved views
VIEW_TAG = f"{VIEWS}leaderboard"
_IN_A_RUN = re.compile(r"(?:file:|/).*/mlruns/((?:models/m-)?[0-9a-f]{32})/artifacts(/.*)?")
_PATH_COLUMNS = [
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]


def create_database(file: Path) -> None:
    """Under another name at first: a store whose creation was cut short can't be opened."""
    from mlflow.store.db.utils import _initialize_tables
    from sqlalchemy import create_engine, event

    with whole_file(file) as scratch:
        engine = create_engine(sqlite_uri(scratch))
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
        database.executemany(
            "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
            [(here.as_uri(), experiment) for (experiment,) in moved.fetchall()],
        )
        for table, column in _PATH_COLUMNS:
            rows = database.execute(f"SELECT rowid, {column} FROM {table} WHERE {column} NOT NULL")
            changes = [(new, row) for row, old in rows if (new := address_now(old, file)) != old]
            database.executemany(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", changes)


def address_now(address: str, file: Path) -> str:
    """Of a run's or a model's artifacts, which move with the store's file."""
    if (parts := _IN_A_RUN.fullmatch(address)) is None:
        return address
    folder = file.parent / "mlruns" / parts[1] / "artifacts"
    now = folder.as_uri() + (parts[2] or "")
    return now if now == address or folder.exists() else address


def logged_values(file: Path, keys: list[str]) -> list[tuple[str, str]]:
    """The distinct values of these params and tags, without waiting for MLflow to load."""
    marks = ", ".join("?" * len(keys))
    query = " UNION ".join(
        f"SELECT key, value FROM {table} WHERE key IN ({marks})" for table in ("params", "tags")
    )
    try:
        # By its path, since SQLite refuses a URI with a host, which a network share has.
        with closing(sqlite3.connect(file, timeout=60)) as database:
            return database.execute(query, keys * 2).fetchall()
    except sqlite3.DatabaseError:
        return []
