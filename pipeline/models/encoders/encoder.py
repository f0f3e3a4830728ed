"""An encoder that is ready to use, and whole in itself: a tokenizer and an ONNX graph."""

import os
import re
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
    trims: bool = False  # white space, which some tokenizers would read

    @property
    def room(self) -> int:
        """How many of a window's pieces are left for the text."""
        return max(self.window - _added_pieces(self), 1)

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        openings = [self.prefix + self._opening(text) for text in texts]
        return [found.ids or [0] for found in _tokenizer(self, True).encode_batch_fast(openings)]

    def places(self, text: str, windows: int) -> tuple[list[int], list[int], int]:
        """For about that many windows: where each piece starts, its word, and where they end."""
        start = _start_of(text, CHARACTERS_PER_TOKEN * self.window * windows)
        found = _tokenizer(self, False).encode(start, add_special_tokens=False)
        return [first for first, _ in found.offsets], found.word_ids, len(start)

    def _opening(self, text: str) -> str:
        enough = CHARACTERS_PER_TOKEN * self.window
        if self.trims:
            text = " ".join(text[: 10 * enough].split()) if len(text) > enough else text.strip()
        return _start_of(text, enough)


def _start_of(text: str, characters: int) -> str:
    """A run of white space counts as one character."""
    if len(text) > characters:
        text = re.match(rf"(?:\S|\s+){{,{characters}}}", text[: 10 * characters])[0]  # type: ignore[index]
    # A lone surrogate, which JSON allows, would stop the tokenizer.
    return text.encode(errors="replace").decode()


@dataclass(eq=False)
class Encoder:
    name: str
    revision: str
    reader: Reader
    graph: np.ndarray = field(repr=False)  # its bytes
    width: int
    fingerprint: str  # equal where the vectors are
    one_by_one: bool = False  # for a graph that adds pieces up itself; see `unit_means`

    def encode(self, texts: Sequence[str], threads: int = 1) -> np.ndarray:
        """A vector of unit length per text."""
        return np.vstack([np.empty((0, self.width), np.float32), *self.chunks(texts, threads)])

    def chunks(self, texts: Sequence[str], threads: int = 1) -> Iterator[np.ndarray]:
        """The vectors in order, some at a time. None depends on another text, nor on `threads`."""
        encode, pool = partial(unit_means, self._session()), ThreadPoolExecutor(threads)
        try:
            for start in range(0, len(texts), CHUNK):
                every = self.reader.pieces(texts[start : start + CHUNK])
                batches = list(_batches(every, 1 if self.one_by_one else BATCH_TOKENS))
                vectors = np.empty((len(every), self.width), np.float32)
                inputs = ([every[row] for row in rows] for rows in batches)
                for rows, found in zip(batches, pool.map(encode, inputs), strict=True):
                    vectors[rows] = found
                yield vectors
        finally:
            pool.shutdown(cancel_futures=True)

    def _session(self) -> Any:
        if self not in _sessions:
            _sessions[self] = session_of(self.graph.tobytes())
        return _sessions[self]


def session_of(graph: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.enable_mem_pattern = False  # which would be planned anew for each length
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _batches(pieces: list[list[int]], tokens: int) -> Iterator[np.ndarray]:
    """Rows of equal length, so that there is no padding. The longest go first."""
    lengths = np.array(list(map(len, pieces)))
    for length in np.unique(lengths)[::-1]:
        rows = np.flatnonzero(lengths == length)
        yield from np.array_split(rows, -(-len(rows) // max(1, tokens // length)))


def unit_means(
    session: Any, pieces: list[list[int]], more: dict[str, Any] | None = None
) -> np.ndarray:
    # Averaged here, since the runtime adds in an order that depends on the batch's size.
    vectors = session.run(None, {"pieces": pieces} | (more or {}))[0].mean(axis=1)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


@lru_cache(maxsize=8)
def _added_pieces(reader: Reader) -> int:
    return len(_tokenizer(reader, True).encode(reader.prefix).ids)


@lru_cache(maxsize=8)
def _tokenizer(reader: Reader, truncates: bool) -> Any:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # our own threads fill the cores
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(reader.tokenizer)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if truncates:
        tokenizer.enable_truncation(reader.window)
    return tokenizer
