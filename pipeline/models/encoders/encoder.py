"""An encoder that is ready to use, and whole in itself: a tokenizer and an ONNX graph."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

CHARACTERS_PER_TOKEN = 16  # far above the mean, and spares tokenizing what will not be read
CHUNK = 1000  # texts that are sorted into batches together
BATCH_TOKENS = 256  # more would leave the processor's cache

_sessions: "WeakKeyDictionary[Encoder, Any]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Reader:
    """Cuts a text into word pieces, and keeps the first `window`."""

    tokenizer: str = field(repr=False)  # as JSON
    window: int
    prefix: str = ""  # which the encoder was trained to expect

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        found = _tokenizer(self).encode_batch_fast([self._opening(text) for text in texts])
        return [encoding.ids or [0] for encoding in found]

    def _opening(self, text: str) -> str:
        if len(text) > (enough := CHARACTERS_PER_TOKEN * self.window):
            text = " ".join(text[: 10 * enough].split())[:enough]
        # Lone surrogates, which JSON allows, would stop the tokenizer.
        return self.prefix + text.strip().encode(errors="replace").decode()


@dataclass(eq=False)
class Encoder:
    name: str
    revision: str
    reader: Reader
    graph: np.ndarray = field(repr=False)  # its bytes
    width: int
    fingerprint: str  # equal where the vectors are

    def encode(self, texts: Sequence[str], threads: int = 1) -> np.ndarray:
        """A vector of unit length per text."""
        return np.vstack([np.empty((0, self.width), np.float32), *self.chunks(texts, threads)])

    def chunks(self, texts: Sequence[str], threads: int = 1) -> Iterator[np.ndarray]:
        """The vectors in order, some at a time. None depends on another text, nor on `threads`."""
        encode, pool = partial(_unit_means, self._session()), ThreadPoolExecutor(threads)
        try:
            for start in range(0, len(texts), CHUNK):
                every = self.reader.pieces(texts[start : start + CHUNK])
                batches = list(_batches(every))
                vectors = np.empty((len(every), self.width), np.float32)
                inputs = ([every[row] for row in rows] for rows in batches)
                for rows, found in zip(batches, pool.map(encode, inputs), strict=True):
                    vectors[rows] = found
                yield vectors
        finally:
            pool.shutdown(cancel_futures=True)

    def _session(self) -> Any:
        if self not in _sessions:
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 3
            options.enable_mem_pattern = False  # which would be planned anew for each length
            providers = ["CPUExecutionProvider"]
            _sessions[self] = onnxruntime.InferenceSession(self.graph.tobytes(), options, providers)
        return _sessions[self]


def _batches(pieces: list[list[int]]) -> Iterator[np.ndarray]:
    """Rows of equal length, so that there is no padding. The longest go first."""
    lengths = np.array(list(map(len, pieces)))
    for length in np.unique(lengths)[::-1]:
        rows = np.flatnonzero(lengths == length)
        yield from np.array_split(rows, -(-len(rows) // max(1, BATCH_TOKENS // length)))


def _unit_means(session: Any, pieces: list[list[int]]) -> np.ndarray:
    # Averaged here, since the runtime adds in an order that depends on the batch's size.
    vectors = session.run(None, {"pieces": pieces})[0].mean(axis=1)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


@lru_cache(maxsize=8)
def _tokenizer(reader: Reader) -> Any:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # our own threads fill the cores
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(reader.tokenizer)
    tokenizer.no_padding()
    tokenizer.enable_truncation(reader.window)
    return tokenizer
