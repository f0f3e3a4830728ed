"""Each row's labels, and one spelling for each label."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Literal, NamedTuple

from pipeline.corpora.files import names
from pipeline.corpora.files.labels.cells import split_cells
from pipeline.corpora.files.labels.vectors import Vector, find_vectors, position_names
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import FLAGS, OFF, ON, Profile
from pipeline.corpora.files.table import Cell, Row, as_text, listing, trimmed
from pipeline.errors import PipelineError

Labels = tuple[str, ...]
UNLABELLED = "without a label"


class Labelling(NamedTuple):
    labels: list[Labels | str]  # for each row, or else the reason why it has none
    notes: list[str]
    class_names: tuple[str, ...] = ()  # what numbers or positions stood for
    form: str = "plain"
    separator: str | None = None  # between the labels in a cell


def read_labels(
    rows: list[Row], columns: list[Profile], others: list[Profile], settings: FileOptions
) -> Labelling:
    if our_answers(columns, others) and _may_be_ours(columns[0], settings.label_separator):
        settings = replace(settings, label_separator="|", label_form="plain")
    if len(columns) > 1 and any(column.is_mostly_flag for column in columns):
        has_blanks = len({len(column.values) for column in columns}) > 1
        blanks = "; a blank cell counts as 0" if has_blanks else ""
        return Labelling(
            _from_flags(rows, columns, settings), [f"each 0/1 column is a label{blanks}"]
        )
    if len(columns) == 1 and (vectors := find_vectors(columns[0], settings)):
        flags = [column for column in others if column.is_flag]
        named = position_names(rows, columns[0], vectors, flags) or settings.class_names
        return _from_vectors(rows, columns[0], vectors, named)

    cells = dict.fromkeys(cell for column in columns for cell in column.counts)
    parts, notes, separator = split_cells(cells, columns[0].name, settings)
    named = settings.class_names
    if named and all(
        re.fullmatch(r"-1|\d+", label) for labels in parts.values() for label in labels
    ):
        name_of = {str(number): name for number, name in enumerate(named)}
        for cell, numbers in parts.items():
            parts[cell] = tuple(name_of.get(number, number) for number in numbers if number != "-1")
        notes.append(f"class numbers stand for {listing(named)}")

    def labels_in(cell: Cell) -> Labels:
        found = parts.get(trimmed(cell), ())
        # A lone label keeps its outer spaces until merging, which reports them.
        return (cell,) if isinstance(cell, str) and found == (cell.strip(),) else found

    labels = (sum((labels_in(row.cells.get(one.name, "")) for one in columns), ()) for row in rows)
    return Labelling([found or UNLABELLED for found in labels], notes, named, separator=separator)


def our_answers(columns: list[Profile], others: list[Profile]) -> Profile | None:
    """The model's answers, if the labels stand in a table of `predict`, `audit` or a run."""
    by_name = {column.name: column for column in others}
    has_scores = any(
        name.startswith(("score/", "scores.")) or name == "class_1" for name in by_name
    )
    if len(columns) > 1 or "id" not in by_name:
        return None
    if columns[0].name == "labels" and has_scores:
        return columns[0]
    if columns[0].name in ("label", "suggested") and "score" in by_name:
        return by_name.get("suggested")
    if columns[0].name in ("true", "predicted") and "true" in by_name:
        return by_name.get("predicted")
    return None


def _may_be_ours(column: Profile, separator: str | None) -> bool:
    """We join labels by | alone, whatever parted them in the training file."""
    return not separator or (separator != "none" and any("|" in cell for cell in column.counts))


def merge_spellings(labels: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Map labels that differ only in case, spaces or Unicode form to their commonest spelling."""
    counts = Counter(labels)
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for label, _ in counts.most_common():
        groups[spelling_key(label)].append(label)
    spelling: dict[str, str] = {}
    notes = []
    for group in groups.values():
        kept = _tidy(group[0], "NFC")
        spelling |= dict.fromkeys(group, kept)
        if len(group) > 1:
            others = listing(repr(label) for label in group if label != kept)
            notes.append(f"merged labels: {others} into {kept!r}")
    for key, group in groups.items():
        if (twin := re.sub(r"\.$|(?<=\d)[.,]0+$", "", key)) != key and twin in groups:
            notes.append(f"{group[0]!r} and {groups[twin][0]!r} are kept as two labels")
    return spelling, notes


def spelling_key(label: str) -> str:
    return " ".join(_tidy(label, "NFKC").casefold().split())


def _tidy(label: str, form: Literal["NFC", "NFKC"]) -> str:
    """Without outer spaces, or the invisible padding of fixed-width exports and web pages."""
    return unicodedata.normalize(form, label).strip("\0\u200b\ufeff ").strip() or label


def _from_vectors(
    rows: list[Row], column: Profile, vectors: dict[Cell, Vector], named: tuple[str, ...]
) -> Labelling:
    length = len(next(iter(vectors.values())))
    classes = named if len(named) == length else tuple(map(str, range(length)))

    def labels_in(cell: Cell) -> Labels | str:
        if cell in vectors:
            return tuple(compress(classes, vectors[cell]))
        return (
            f"with a label that is no vector of {length}" if cell and cell != "[]" else UNLABELLED
        )

    labels = [labels_in(trimmed(row.cells.get(column.name, ""))) for row in rows]
    return Labelling(
        labels,
        [f"each position in a 0/1 vector is a class: {listing(classes)}"],
        classes,
        "vectors",
    )


def _from_flags(
    rows: list[Row], columns: list[Profile], settings: FileOptions
) -> list[Labels | str]:
    for column in columns:
        if column.non_flags and not column.is_mostly_flag:
            raise PipelineError(
                f"column {column.name} holds {column.non_flags[0][:40]!r}, which is neither 0 nor "
                f"1. Leave it out of the list, or set {settings.key('label', column.name)}."
            )
    # Where zeros are written out, a row of blanks was never labelled.
    has_zeros = any(as_text(value).lower() in OFF for one in columns for value in one.counts)

    sets = {names.flag_set(column.name) for column in columns}
    shared = sets.pop() if len(sets) == 1 else ""

    def labels_of(row: Row) -> Labels | str:
        marks = {one.name: as_text(row.cells.get(one.name, "")).lower() for one in columns}
        if any(mark and mark not in FLAGS for mark in marks.values()):
            return "with a label that is neither 0 nor 1"
        if has_zeros and not any(marks.values()):
            return UNLABELLED
        return tuple(name.removeprefix(shared) for name, mark in marks.items() if mark in ON)

    return [labels_of(row) for row in rows]
