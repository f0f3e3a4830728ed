"""What a saved model remembers of its training data, so that it can be checked on new data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np

from pipeline.corpora.document import Corpus
from pipeline.splitting.groups import text_key


@dataclass(eq=False)
class Provenance:
    model: str  # its name in conf/
    documents: int
    class_sizes: dict[str, int]
    text_hashes: np.ndarray
    label_hints: dict[str, Any]  # how the training file's labels were read
    expected: dict[str, Any] | None = None  # of a shipped model; see `evaluation.drift.Expected`

    @classmethod
    def of(cls, corpus: Corpus, model: str) -> "Provenance":
        sizes = Counter(label for document in corpus.documents for label in document.labels)
        hashes = np.unique(text_hashes(document.full_text for document in corpus.documents))
        return cls(model, len(corpus.documents), dict(sizes), hashes, corpus.label_hints)

    def trained_on(self, texts: Iterable[str]) -> np.ndarray:
        """Which of the texts were in training, apart from case and white space."""
        return np.isin(text_hashes(texts), self.text_hashes)


def text_hashes(texts: Iterable[str]) -> np.ndarray:
    keys = (text_key(text).encode(errors="replace") for text in texts)
    return np.frombuffer(b"".join(blake2b(key, digest_size=8).digest() for key in keys), "<i8")
