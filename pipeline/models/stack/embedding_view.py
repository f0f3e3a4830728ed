"""The view that release 0.1.0 saved in `stack_embeddings`. It can only predict."""

import hashlib
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

MAX_CHARACTERS = 20_000


class EmbeddingView(BaseEstimator):
    needs_libraries = ("sentence-transformers", "torch", "transformers")
    source_: str
    fingerprint_: str

    def __init__(self, encoder: str = "", cache: str | None = None) -> None:
        self.encoder = encoder
        self.cache = cache

    def transform(self, texts: list[str]) -> np.ndarray:
        encoder, fingerprint = load_encoder(self.source_)
        if fingerprint != self.fingerprint_:
            raise ValueError(
                f"The encoder {self.source_} has changed since training. Restore it, or retrain."
            )
        texts = [text[:MAX_CHARACTERS].encode(errors="replace").decode() for text in texts]
        return encoder.encode(texts, normalize_embeddings=True, show_progress_bar=False)


@lru_cache(maxsize=2)
def load_encoder(source: str) -> tuple[Any, str]:
    """The encoder, and a digest of what decides its vectors."""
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
