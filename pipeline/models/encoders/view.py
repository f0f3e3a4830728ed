"""Texts as the vectors of a frozen encoder."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from pipeline.models.base.parameters import Allowed, CheckedEstimator, integer, one_of
from pipeline.models.base.protocol import FitContext, Progress, no_progress
from pipeline.models.encoders.encoder import Encoder, Reader
from pipeline.models.encoders.frozen import frozen_encoder
from pipeline.models.encoders.hub import check_encoder
from pipeline.models.encoders.selection import choose_encoder, choose_windows
from pipeline.models.encoders.vector_cache import cached_vectors
from pipeline.models.encoders.windows import Windows
from pipeline.utils.processes import count_cores
from pipeline.utils.progress import watched
from pipeline.utils.terminal import say

MOST_MEASURED = 1000  # texts, to tell how much goes unread
FEWEST_CACHED = 20  # a lone request is not worth a write

_last_batch: "WeakKeyDictionary[Encoder, tuple[object, np.ndarray]]" = WeakKeyDictionary()


class EncoderView(CheckedEstimator):
    """`encoder` is a Hugging Face name, a folder or "auto". It reads a text in up to `windows`
    parts of `max_tokens` word pieces. With `fade`, the later ones count for less.

    Vectors are kept in the folder `cache`. Only fitting creates it, so a model that is served on
    another machine writes nothing there.
    """

    uses_labels = False  # only to choose among a few encoders, which is not worth a refit per fold
    needs_libraries = ("onnxruntime", "tokenizers")
    allowed: ClassVar[Allowed] = {
        "encoder": [str],
        "max_tokens": [integer(8)],
        "cache": [str, None],
        "n_jobs": [Integral, None],
        "windows": [integer(1), one_of("auto")],
        "fade": [bool, one_of("auto")],
    }

    def __init__(
        self,
        encoder: str = "auto",
        max_tokens: int = 256,
        cache: str | None = None,
        n_jobs: int | None = 1,
        windows: int | str = "auto",
        fade: bool | str = "auto",
    ) -> None:
        self.encoder = encoder
        self.max_tokens = max_tokens
        self.cache = cache
        self.n_jobs = n_jobs
        self.windows = windows
        self.fade = fade

    def check_parameters(self) -> None:
        super().check_parameters()
        check_encoder(self.encoder)

    def settle(
        self, texts: list[str], targets: np.ndarray, context: FitContext, may_be_large: bool = True
    ) -> str:
        """Finds the encoder, whose name or folder it returns, and how much of a text to read."""
        if self.cache:
            Path(self.cache).expanduser().mkdir(parents=True, exist_ok=True)
        vectors_of = partial(self._cached, progress=context.progress or no_progress)
        name = self.encoder
        if name == "auto":
            name = choose_encoder(
                texts, targets, self.max_tokens, vectors_of, may_be_large, context
            )
        self.encoder_ = encoder = frozen_encoder(name, self.max_tokens)
        self.windows_, self.fade_ = choose_windows(
            texts, targets, encoder, partial(vectors_of, encoder), context, self.windows, self.fade
        )
        self.chosen_ = {"encoder": encoder.name, "revision": encoder.revision, "fade": self.fade_}
        self.chosen_ |= _reading(encoder.reader, texts, self.windows_)
        return name

    def fit_transform(
        self,
        texts: list[str],
        targets: np.ndarray,
        progress: Progress = no_progress,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
    ) -> np.ndarray:
        self.settle(texts, targets, FitContext(groups, progress=progress, times=times))
        return self.vectors(texts, progress)

    def vectors(self, texts: list[str], progress: Progress) -> np.ndarray:
        windows = Windows.of(self.encoder_.reader, texts, self.windows_, self.fade_)
        return windows.vectors(partial(self._cached, self.encoder_, progress=progress))

    def transform(self, texts: list[str]) -> np.ndarray:
        return text_vectors(self.encoder_, texts, self.windows_, self.fade_, self._encode)

    text_vectors = transform

    def _encode(self, texts: list[str]) -> np.ndarray:
        if len(texts) < FEWEST_CACHED:
            return self.encoder_.encode(texts, threads_for(self.n_jobs))
        with watched("Encoding") as progress:
            return self._cached(self.encoder_, texts, progress)

    def _cached(self, encoder: Encoder, texts: list[str], progress: Progress) -> np.ndarray:
        folder = Path(self.cache).expanduser() if self.cache else None
        return cached_vectors(encoder, texts, folder, threads_for(self.n_jobs), progress)


def text_vectors(
    encoder: Encoder,
    texts: list[str],
    windows: int,
    fade: bool,
    encode: Callable[[list[str]], np.ndarray],
) -> np.ndarray:
    """A model that abstains needs each batch's vectors twice: for its scores, and to place it."""
    last = _last_batch.get(encoder)
    if last is None or last[0] != (texts, windows, fade):
        vectors = Windows.of(encoder.reader, texts, windows, fade).vectors(encode)
        last = _last_batch[encoder] = (list(texts), windows, fade), vectors
    return last[1]


def threads_for(n_jobs: int | None) -> int:
    """A saved model may come from a machine with more cores."""
    return min(count_cores(n_jobs or 1), count_cores(-1))


def _reading(reader: Reader, texts: list[str], most: int) -> dict[str, Any]:
    """How much is read, and the share of the characters that is not. Long texts get a word."""
    sample = texts[:: len(texts) // MOST_MEASURED + 1]
    windows = Windows.of(reader, sample, most)
    unread = 1 - windows.characters / max(sum(map(len, sample)), 1) if any(sample) else 0.0
    if unread or windows.most > 1:
        say(
            f"The encoder reads up to {most * reader.window:,} word pieces of a text, "
            f"{reader.window} at a time, which leaves {unread:.1%} of the training text unread."
        )
    return {"windows": most, "unread": round(unread, 3)}
