"""A view of the text as the vector that a frozen sentence encoder gives it."""

import hashlib
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pipeline.models.parameters import (
    Allowed,
    CheckedEstimator,
)
from pipeline.progress import counted
from pipeline.terminal import say

BATCH = 32
MAX_CHARACTERS = 20_000  # far beyond what an encoder reads, and spares tokenizing the rest


class EmbeddingView(CheckedEstimator):
    """Unit-length vectors from `encoder`, a Hugging Face name or a folder.

    Vectors are kept per text in the folder `cache`. Only fitting creates it, so a model that is
    served on another machine writes nothing there.
    """

    uses_labels = False
    needs_libraries = ("sentence-transformers", "torch", "transformers")
    allowed: ClassVar[Allowed] = {
        "encoder": [str],
        "cache": [str, None],
    }

    def __init__(
        self, encoder: str = "sentence-transformers/all-MiniLM-L6-v2", cache: str | None = None
    ) -> None:
        self.encoder = encoder
        self.cache = cache

    def check_parameters(self) -> None:
        super().check_parameters()
        _require_extra()

    def fit_transform(self, texts: list[str], targets: object = None) -> np.ndarray:
        folder = Path(self.encoder).expanduser()
        self.source_ = str(folder.resolve()) if folder.is_dir() else self.encoder
        self.fingerprint_ = load_encoder(self.source_)[1]
        if self.cache:
            Path(self.cache).expanduser().mkdir(parents=True, exist_ok=True)
        return self.transform(texts)

    def transform(self, texts: list[str]) -> np.ndarray:
        encoder, fingerprint = load_encoder(self.source_)
        if fingerprint != self.fingerprint_:
            raise ValueError(
                f"The encoder {self.source_} has changed since training. Restore it, or retrain."
            )
        # Lone surrogates, which JSON allows, would stop the tokenizer.
        texts = [text[:MAX_CHARACTERS].encode(errors="replace").decode() for text in texts]
        file = Path(self.cache or "").expanduser() / f"{self.fingerprint_}.sqlite"
        try:
            return _embed(encoder, texts, file if self.cache and file.parent.is_dir() else None)
        except sqlite3.OperationalError as error:  # such as a read-only folder
            say(f"Not using the embedding cache {file} ({error}).")
            return _embed(encoder, texts, None)
        except sqlite3.DatabaseError:
            say(f"{file} is damaged, so its embeddings will be computed again.")
            with suppress(OSError):
                file.unlink()
            return _embed(encoder, texts, None if file.exists() else file)


def _embed(encoder: Any, texts: list[str], cache: Path | None) -> np.ndarray:
    """SQLite lets parallel runs share the cache, and a killed run keep its finished batches."""
    with closing(_open(cache or ":memory:")) as store:
        vectors = {text: _look_up(store, text) for text in texts}
        # Texts of like length share a batch, which saves padding.
        missing = sorted((text for text in vectors if vectors[text] is None), key=len)
        batches = [missing[start : start + BATCH] for start in range(0, len(missing), BATCH)]
        for batch in counted(batches, "Embedding") if len(batches) > 1 else batches:
            encoded = encoder.encode(batch, normalize_embeddings=True, show_progress_bar=False)
            fresh = dict(zip(batch, encoded.astype("<f4"), strict=True))
            _keep(store, fresh)
            vectors |= fresh
    return np.array([vectors[text] for text in texts], dtype=np.float32)


@lru_cache(maxsize=2)
def load_encoder(source: str) -> tuple[Any, str]:
    """The encoder, and a digest of what decides its vectors."""
    _require_extra()
    from sentence_transformers import SentenceTransformer

    try:
        encoder = SentenceTransformer(source, device="cpu", model_kwargs={"use_safetensors": True})
    except (OSError, ValueError) as error:
        raise ValueError(
            f"Can't load the encoder {source} ({str(error).splitlines()[0]}). Give a Hugging Face "
            "name, or a folder with a sentence-transformers model in safetensors format."
        ) from error
    vocabulary = sorted(encoder.tokenizer.get_vocab().items())
    digest = hashlib.sha256(repr((encoder.max_seq_length, vocabulary)).encode())
    for weights in encoder.state_dict().values():
        digest.update(weights.float().numpy().tobytes())
    # A probe stands for the pooling and the tokenizer's rules, whose settings have no fixed form.
    digest.update(np.signbit(encoder.encode("Café No. 1", show_progress_bar=False)[:8]).tobytes())
    return encoder, digest.hexdigest()[:16]


def _require_extra() -> None:
    if not find_spec("sentence_transformers"):
        raise ValueError("Sentence embeddings need an extra: pip install 'topicbench[embeddings]'")


def _open(file: Path | str) -> sqlite3.Connection:
    store = sqlite3.connect(file, timeout=60)
    try:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
        store.execute("PRAGMA user_version = 1")  # the format; also fails if the file is read-only
    except sqlite3.DatabaseError:
        store.close()
        raise
    return store


def _look_up(store: sqlite3.Connection, text: str) -> np.ndarray | None:
    row = store.execute("SELECT vector FROM vectors WHERE text = ?", [_key(text)]).fetchone()
    return np.frombuffer(row[0], "<f4") if row else None


def _keep(store: sqlite3.Connection, vectors: dict[str, np.ndarray]) -> None:
    with store:
        rows = [(_key(text), vector.tobytes()) for text, vector in vectors.items()]
        store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
