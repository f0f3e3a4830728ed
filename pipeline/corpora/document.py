"""The one record that every source of documents produces."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from pipeline.corpora.class_list import ClassList
from pipeline.splitting.groups import Ties, equal_keys, joined, text_code

BATCH_DOCUMENTS, BATCH_CHARACTERS = 2000, 4_000_000


class Answer(NamedTuple):
    """What another system, such as a language model, said of a document."""

    text: str = ""  # empty if it is missing
    labels: tuple[str, ...] | None = None  # None if it is missing, names no class or is ambiguous


class Record(str):
    """A document's text, for a model that also reads the `cells` of `data.columns`."""

    cells: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    labels: tuple[str, ...] = ()
    title: str = ""
    features: tuple[float, ...] = ()
    side: Literal["train", "test"] | None = None  # the publisher's split, where there is one
    group: str = ""  # such as a customer, whose documents must stay together
    time: float | None = None  # when it was written; only the order matters
    answers: tuple[Answer, ...] = ()  # one for each of the corpus's `answer_columns`
    cells: tuple[str, ...] = ()  # one for each of the corpus's `columns`

    @property
    def full_text(self) -> str:
        return f"{self.title}\n{self.text}" if self.title else self.text

    @property
    def record(self) -> str:
        """What a classifier takes."""
        if not self.cells:
            return self.full_text
        record = Record(self.full_text)
        record.cells = self.cells
        return record


@dataclass
class Corpus:
    documents: list[Document]
    multilabel: bool
    notes: list[str] = field(default_factory=list)  # what the reader understood, for the user
    text_columns: list[str] = field(default_factory=list)  # where a user's file kept its text
    # Columns that look like groups but were not named as one: each document's value, as read.
    likely_groups: dict[str, list[str]] = field(default_factory=dict, compare=False)
    # How a user's file kept its labels, as fields of FileOptions, for reading a later file alike.
    label_hints: dict[str, Any] = field(default_factory=dict, compare=False)
    # Not labelled yet. They are on no side of a split, and only some models learn from them.
    unlabelled: list[Document] = field(default_factory=list, compare=False)
    class_list: ClassList = field(default_factory=ClassList)
    answer_columns: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # of numbers or categories, beside the text
    labelled_by: str = ""  # the column whose answers stand in, where no person gave a label

    @property
    def classes(self) -> list[str]:
        return sorted({label for document in self.documents for label in document.labels})

    @property
    def all_classes(self) -> list[str]:
        """With those that are listed, and have no document yet."""
        return sorted({*self.classes, *self.class_list.names})

    @property
    def has_labels(self) -> bool:
        """Whether it has any that a person gave."""
        return bool(self.documents) and not self.labelled_by

    @property
    def numeric(self) -> bool:
        return bool(self.documents and self.documents[0].features)

    @property
    def texts(self) -> list[str]:
        return [document.full_text for document in self.documents]

    @property
    def inputs(self) -> list[str] | np.ndarray:
        """What a classifier takes: the texts, or the numbers."""
        if self.numeric:
            return np.array([one.features for one in self.documents])
        return [document.record for document in self.documents]

    @property
    def cells(self) -> list[Sequence[str | None]]:
        """None for a document that stands in for a class, and so has no columns."""
        return [one.cells or [None] * len(self.columns) for one in self.documents]

    @property
    def contents(self) -> list[str]:
        """What tells the documents apart: their texts, or their numbers written out."""
        return [one.full_text or " ".join(map(str, one.features)) for one in self.documents]

    def times(self) -> np.ndarray:
        """NaN for a document with none."""
        return np.array([document.time for document in self.documents], dtype=float)

    def targets(self, classes: Sequence[str] | None = None) -> np.ndarray:
        """Which document has which class, as booleans of shape (documents, classes)."""
        labels = [document.labels for document in self.documents]
        return label_matrix(labels, self.classes if classes is None else classes)

    def answers(self, column: int, classes: Sequence[str]) -> "Said":
        given = [document.answers[column] for document in self.documents]
        known = set(classes)
        return Said(
            label_matrix([answer.labels or () for answer in given], classes),
            np.array([bool(answer.text) for answer in given], bool),
            np.array([it.labels is not None and known.issuperset(it.labels) for it in given], bool),
        )

    def copies(self) -> np.ndarray:
        """A number per document, shared by those with the same text."""
        return equal_keys(text_code(each.full_text) or each.features for each in self.documents)

    def ties(self, near_copies: np.ndarray | None = None) -> Ties:
        texts = self.copies() if near_copies is None else joined(self.copies(), near_copies)
        return Ties([document.group for document in self.documents], texts)

    def groups(self, near_copies: np.ndarray | None = None) -> np.ndarray:
        """A number per document, equal for copies and within a named group.

        The copies of a text that several groups share are a group of their own.
        """
        return self.ties(near_copies).units

    def subset(self, rows: Iterable[int]) -> "Corpus":
        documents = [self.documents[row] for row in rows]
        return replace(self, documents=documents, likely_groups={}, unlabelled=[])


class Said(NamedTuple):
    """One column of answers, with a row for each document."""

    chosen: np.ndarray  # bool, (documents, classes)
    is_given: np.ndarray
    is_valid: np.ndarray


def column_cells(
    columns: Sequence[str], documents: Sequence[Document], taken: Container[str]
) -> dict[str, list[str]]:
    """For a table that already has the columns `taken`."""
    return {
        f"column.{name}" if name in taken else name: [one.cells[at] for one in documents]
        for at, name in enumerate(columns)
    }


def label_matrix(label_lists: Sequence[Iterable[str]], classes: Sequence[str]) -> np.ndarray:
    """Label lists as a boolean matrix. Labels outside `classes` are left out."""
    column = {name: index for index, name in enumerate(classes)}
    matrix = np.zeros((len(label_lists), len(classes)), dtype=bool)
    for row, labels in enumerate(label_lists):
        for label in labels:
            if label in column:
                matrix[row, column[label]] = True
    return matrix


def label_lists(matrix: np.ndarray, classes: Sequence[str]) -> list[list[str]]:
    labels: list[list[str]] = [[] for _ in range(len(matrix))]
    for row, column in zip(*(found.tolist() for found in np.nonzero(matrix)), strict=True):
        labels[row].append(classes[column])
    return labels


def batches(documents: Iterable[Document], size: int = BATCH_DOCUMENTS) -> Iterator[list[Document]]:
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) >= size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
