"""What a saved model remembers of its training, so that it can be checked on new data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any
from zlib import crc32

import numpy as np

from pipeline.classifier.word_profile import WordProfile
from pipeline.corpora.document import Corpus
from pipeline.evaluation.metrics import metric_name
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
    labelled_by: str = ""  # the column whose answers stood in for labels, if no person gave any
    # For each column of answers, the share of the labelled documents that it got exactly right.
    answers: dict[str, float | None] = field(default_factory=dict)
    words: WordProfile | None = None  # format 2 has none
    confusions: tuple[np.ndarray, np.ndarray] | None = None  # see `evaluation.shares.Confusions`

    @classmethod
    def of(cls, corpus: Corpus, model: str, fingerprints: Fingerprints | None) -> "Provenance":
        """A text that only had another system's answer is still new to a person who labels it."""
        sizes = dict(Counter(label for document in corpus.documents for label in document.labels))
        labelled = corpus if corpus.has_labels else corpus.subset([])
        answers, true = {}, labelled.targets(corpus.all_classes)
        for number, column in enumerate(corpus.answer_columns):
            said = labelled.answers(number, corpus.all_classes)
            right = said.is_valid & (said.chosen == true).all(axis=1)
            answers[column] = float(right[said.is_given].mean()) if said.is_given.any() else None
        return cls(
            model,
            len(corpus.documents),
            sizes,
            np.unique(text_hashes(labelled.contents)),
            corpus.label_hints,
            fingerprints,
            labelled_by=corpus.labelled_by,
            answers=answers,
        )

    @property
    def has_labels(self) -> bool:
        """Whether the model learned from any that a person gave."""
        return bool(self.documents) and not self.labelled_by

    def are_new(self, corpus: Corpus) -> np.ndarray:
        """Which documents are no copy of a training document. With no text, columns differ."""
        is_only_cells = [bool(one.cells and not one.full_text) for one in corpus.documents]
        return ~self.trained_on(corpus.contents) | np.array(is_only_cells, bool)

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
    labels: int | None = None  # that it had besides
    starts_from_names: bool = False
    unnamed: list[str] = field(default_factory=list)  # classes with no label and no usable name
    answers: dict[str, float] = field(default_factory=dict)  # each column's skill, from 0 to 1
    params: dict[str, Any] = field(default_factory=dict)  # settled before the pool was read

    @property
    def chosen(self) -> dict[str, str]:
        figures = ("documents", "read", "used", "trust", "gain", "held_out", "class_names")
        chosen = {f"pool_{name}": getattr(self, name) for name in figures}
        chosen |= {f"answer_skill/{metric_name(name)}": it for name, it in self.answers.items()}
        return {key: f"{round(value, 3)}" for key, value in chosen.items()}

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
        if self.unnamed:
            pool += (
                " The names of these classes say nothing of the texts, so give each a description "
                f"or a label: {', '.join(self.unnamed[:12])}."
            )
        if self.labels == 0:
            sources = [f"{self.class_names:,} class names"] if self.starts_from_names else []
            sources += [f"the answers in {column}" for column in self.answers]
            return (
                f"{pool} With no labels, it guesses their classes from {' and '.join(sources)}, "
                f"and learns from the surest {self.used:,}."
            )
        for column, skill in self.answers.items():
            pool += (
                f" The answers in {column} count as evidence, with a skill of {skill:.0%}."
                if skill
                else f" The answers in {column} are no better than chance, and are not used."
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
