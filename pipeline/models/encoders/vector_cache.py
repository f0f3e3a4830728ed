"""Vectors kept per encoder and text. With SQLite, runs share them and a killed one loses little."""

import hashlib
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from pipeline.models.base.protocol import Progress
from pipeline.models.encoders.encoder import Encoder
from pipeline.utils.terminal import say


def cached_vectors(
    encoder: Encoder, texts: list[str], folder: Path | None, threads: int, progress: Progress
) -> np.ndarray:
    """Nothing is kept unless the folder exists."""
    if not folder or not folder.is_dir():
        return _vectors(encoder, texts, ":memory:", threads, progress)
    file: Path | str = folder / f"{encoder.fingerprint}.sqlite"
    try:
        return _vectors(encoder, texts, file, threads, progress)
    except sqlite3.OperationalError as error:  # such as a read-only folder
        say(f"Not using the embedding cache {file} ({error}).")
    except sqlite3.DatabaseError:
        say(f"{file} is damaged, so its embeddings will be computed again.")
        with suppress(OSError):
            Path(file).unlink()
    return _vectors(encoder, texts, ":memory:" if Path(file).exists() else file, threads, progress)


def _vectors(
    encoder: Encoder, texts: list[str], file: Path | str, threads: int, progress: Progress
) -> np.ndarray:
    with closing(_open(file)) as store:
        vectors = {text: _look_up(store, text, encoder.width) for text in dict.fromkeys(texts)}
        missing, done = [text for text in vectors if vectors[text] is None], 0
        if missing:
            for chunk in encoder.chunks(missing, threads):
                fresh = dict(zip(missing[done:], chunk, strict=False))
                _keep(store, fresh)
                vectors.update(fresh)
                done += len(chunk)
                progress(done, len(missing), "texts encoded")
    return np.array([vectors[text] for text in texts], np.float32).reshape(-1, encoder.width)


def _open(file: Path | str) -> sqlite3.Connection:
    store = sqlite3.connect(file, timeout=60)
    try:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
        store.execute("PRAGMA user_version = 1")  # the format; also fails if the file is read-only
    except sqlite3.DatabaseError:
        store.close()
        raise
    return store


def _look_up(store: sqlite3.Connection, text: str, width: int) -> np.ndarray | None:
    row = store.execute("SELECT vector FROM vectors WHERE text = ?", [_key(text)]).fetchone()
    return np.frombuffer(row[0], "<f4") if row and len(row[0]) == 4 * width else None


def _keep(store: sqlite3.Connection, vectors: dict[str, np.ndarray]) -> None:
    with store:
        rows = [(_key(text), vector.tobytes()) for text, vector in vectors.items()]
        store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
