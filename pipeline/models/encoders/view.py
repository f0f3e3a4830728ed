"""Texts as the vectors of a frozen encoder."""

from collections.abc import Callable
from numbers import Integral
from pathlib import Path
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from pipeline.models.base.parameters import Allowed, CheckedEstimator, integer
from pipeline.models.base.protocol import FitContext, Progress, no_progress
from pipeline.models.encoders.encoder import Encoder, Reader
from pipeline.models.encoders.frozen import frozen_encoder
from pipeline.models.encoders.hub import check_encoder
from pipeline.models.encoders.selection import choose_encoder
from pipeline.models.encoders.vector_cache import cached_vectors
from pipeline.utils.processes import count_cores
from pipeline.utils.progress import watched
from pipeline.utils.terminal import say

MOST_MEASURED = 1000  # texts, to tell how many are cut
FEWEST_CACHED = 20  # a lone request is not worth a write

_last_batch: "WeakKeyDictionary[Encoder, tuple[list[str], np.ndarray]]" = WeakKeyDictionary()


class EncoderView(CheckedEstimator):
    """`encoder` is a Hugging Face name, a folder or "auto".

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
    }

    def __init__(
        self,
        encoder: str = "auto",
        max_tokens: int = 256,
        cache: str | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.encoder = encoder
        self.max_tokens = max_tokens
        self.cache = cache
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        super().check_parameters()
        check_encoder(self.encoder)

    def choose(
        self, texts: list[str], targets: np.ndarray, context: FitContext, may_be_large: bool = True
    ) -> str:
        if self.cache:
            Path(self.cache).expanduser().mkdir(parents=True, exist_ok=True)
        if self.encoder != "auto":
            return self.encoder

        def vectors_of(encoder: Encoder, sample: list[str]) -> np.ndarray:
            return self.vectors(encoder, sample, context.progress or no_progress)

        return choose_encoder(texts, targets, self.max_tokens, vectors_of, may_be_large, context)

    def fit_transform(
        self,
        texts: list[str],
        targets: np.ndarray,
        progress: Progress = no_progress,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
    ) -> np.ndarray:
        name = self.choose(texts, targets, FitContext(groups, progress=progress, times=times))
        self.encoder_ = frozen_encoder(name, self.max_tokens)
        self.chosen_ = {"encoder": self.encoder_.name, "revision": self.encoder_.revision}
        mention_long_texts(self.encoder_.reader, texts)
        return self.vectors(self.encoder_, texts, progress)

    def transform(self, texts: list[str]) -> np.ndarray:
        return memoised(self.encoder_, texts, self._encode)

    text_vectors = transform

    def _encode(self, texts: list[str]) -> np.ndarray:
        if len(texts) < FEWEST_CACHED:
            return self.encoder_.encode(texts, threads_for(self.n_jobs))
        with watched("Encoding") as progress:
            return self.vectors(self.encoder_, texts, progress)

    def vectors(self, encoder: Encoder, texts: list[str], progress: Progress) -> np.ndarray:
        folder = Path(self.cache).expanduser() if self.cache else None
        return cached_vectors(encoder, texts, folder, threads_for(self.n_jobs), progress)


def memoised(
    encoder: Encoder, texts: list[str], encode: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """A model that abstains needs each batch's vectors twice: for its scores, and to place it."""
    last = _last_batch.get(encoder)
    if last is None or last[0] != texts:
        last = _last_batch[encoder] = list(texts), encode(texts)
    return last[1]


def threads_for(n_jobs: int | None) -> int:
    """A saved model may come from a machine with more cores."""
    return min(count_cores(n_jobs or 1), count_cores(-1))


def mention_long_texts(reader: Reader, texts: list[str]) -> None:
    sample = texts[:: len(texts) // MOST_MEASURED + 1]
    share = np.mean([len(pieces) >= reader.window for pieces in reader.pieces(sample)])
    if share >= 0.005:
        say(f"{share:.0%} of the texts are cut after their first {reader.window} word pieces.")
