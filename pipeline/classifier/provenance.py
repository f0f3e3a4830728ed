"""What a saved model remembers of its training, so that it can be checked on new data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any
from zlib import crc32

import numpy as np

from pipeline.corpora.document import Corpus
from pipeline.splitting.fingerprints import Fingerprints
from pipeline.splitting.groups import text_key


@dataclass(frozen=True, eq=False)
class Provenance:
    model: str  # its name in conf/
    documents: int
    class_sizes: dict[str, int]
    text_hashes: np.ndarray
    label_hints: dict[str, Any]  # how the training file's labels were read
    fingerprints: Fingerprints | None = None  # format 2 has none
    expected: dict[str, Any] | None = None  # of a shipped model; see `evaluation.drift.Expected`
    hashed_by_word: bool = True  # format 2 hashed each text whole

    @classmethod
    def of(cls, corpus: Corpus, model: str, fingerprints: Fingerprints) -> "Provenance":
        sizes = dict(Counter(label for document in corpus.documents for label in document.labels))
        hashes = np.unique(text_hashes(corpus.contents))
        return cls(model, len(corpus.documents), sizes, hashes, corpus.label_hints, fingerprints)

    def new_among(self, corpus: Corpus) -> Corpus:
        """The documents that are no copy of a training document."""
        return corpus.subset(np.flatnonzero(~self.trained_on(corpus.contents)))

    def trained_on(self, texts: Iterable[str]) -> np.ndarray:
        """Which of the texts were in training, apart from case and white space."""
        return np.isin(text_hashes(texts, self.hashed_by_word), self.text_hashes)

    def has_near_copy(self, texts: Sequence[str]) -> np.ndarray:
        """Which of the texts were not in training, but nearly so."""
        if not self.fingerprints:
            return np.zeros(len(texts), dtype=bool)
        return self.fingerprints.recognise(texts) & ~self.trained_on(texts)


def text_hashes(texts: Iterable[str], by_word: bool = True) -> np.ndarray:
    """64 bits each. Made from the words' 32-bit hashes, they tell no more of a word than those."""
    digests = []
    for text in texts:
        key = text_key(text).encode(errors="replace")
        if by_word:
            key = np.fromiter(map(crc32, key.split()), "<u4").tobytes()
        digests.append(blake2b(key, digest_size=8).digest())
    return np.frombuffer(b"".join(digests), "<i8")


@dataclass(frozen=True)
class SelfTrainingReport:
    """What a model took from the unlabelled documents that it was offered."""

    documents: int = 0  # distinct unlabelled texts
    read: int = 0  # a slow encoder reads only some
    used: int = 0  # trained on, with pseudo-labels
    trust: float = 0.0  # from 0 to 1
    gain: float = 0.0  # of the pseudo-labels over the plain model's answers, on held-out labels
    held_out: int = 0  # labels
    class_names: int = 0  # that served as examples

    @property
    def chosen(self) -> dict[str, str]:
        return {f"pool_{name}": f"{round(value, 3)}" for name, value in vars(self).items()}

    def in_words(self) -> str:
        if not self.documents:
            return (
                "There are no unlabelled texts, so it learns from the labels alone. Give some with "
                "data.unlabelled_path, or hide labels with split.per_class."
            )
        pool = f"Unlabelled documents: {self.documents:,}."
        if self.read < self.documents:
            pool += (
                f" This encoder is slow, so it read {self.read:,}; set model.encoder to read all."
            )
        names = f", helped by {self.class_names:,} class names," if self.class_names else ""
        evidence = (
            f"On {self.held_out:,} held-out labels, their guesses{names} scored "
            f"{100 * self.gain:+.1f} points against the plain model."
            if self.held_out
            else "No label could be held out to compare their guesses with the plain model."
        )
        outcome = f"the surest {self.used:,}" if self.used else "none of them"
        return f"{pool} {evidence} Trust in them is {self.trust:.0%}, so it learns from {outcome}."
