"""Give each row its labels: from names, from a 0/1 column per class, or from a vector."""

import re
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from pipeline.corpora.files import names
from pipeline.corpora.files.formats.annotations import DISAGREE
from pipeline.corpora.files.labels.cells import split_cells, split_list
from pipeline.corpora.files.labels.judgements import apply_answers, is_prodigy
from pipeline.corpora.files.labels.vectors import Vector, find_vectors, position_names
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import FLAGS, OFF, ON, Profile
from pipeline.corpora.files.table import Cell, FileTable, Row, as_text, listing, trimmed
from pipeline.errors import PipelineError


class LabelStyle(NamedTuple):
    """How a file writes its labels, so that another can be read alike."""

    form: str = "plain"
    class_names: tuple[str, ...] = ()  # what numbers or positions stood for
    separator: str | None = None  # between the labels in a cell


def read_labels(
    table: FileTable,
    rows: list[Row],
    columns: list[Profile],
    every: dict[str, Profile],
    settings: FileOptions,
) -> LabelStyle:
    """`columns` are those that hold the labels, and `every` has all the table's columns."""
    answers = _our_answers(columns, every)
    if answers and _may_be_ours(columns[0], settings.label_separator):
        settings = replace(settings, label_separator="|", label_form="plain")
    # A model of several labels that gives none leaves its cell empty.
    if answers and columns[0].values and _gives_any_number(answers, rows):
        settings = replace(settings, empty_labels=settings.empty_labels or "no_class")

    if len(columns) > 1 and any(column.is_mostly_flag for column in columns):
        style = _from_flags(table, rows, columns, settings)
    elif len(columns) == 1 and (vectors := find_vectors(columns[0], settings)):
        flags = [column for column in every.values() if column.is_flag]
        named = position_names(rows, columns[0], vectors, flags) or settings.class_names
        style = _from_vectors(table, rows, columns[0], vectors, named)
    else:
        style = _from_names(table, rows, columns, settings)

    # Hugging Face marks a missing label with -1, and Prodigy has the answer "ignore".
    has_answers = is_prodigy(every.values())
    marks_missing = has_answers or (bool(style.class_names) and style.form == "plain")
    _settle_empty_labels(table, rows, columns, marks_missing, settings)
    if has_answers and every["answer"] not in columns:
        return style._replace(form=apply_answers(rows, style.form, settings))
    return style


def _from_names(
    table: FileTable, rows: list[Row], columns: list[Profile], settings: FileOptions
) -> LabelStyle:
    cells = dict.fromkeys(cell for column in columns for cell in column.counts)
    parts, separator = split_cells(cells, columns[0].name, settings, table.notes)
    named = settings.class_names
    if named and all(re.fullmatch(r"-1|\d+", one) for labels in parts.values() for one in labels):
        name_of = {str(number): name for number, name in enumerate(named)}
        for cell, numbers in parts.items():
            parts[cell] = tuple(name_of.get(number, number) for number in numbers if number != "-1")
        table.notes.append(f"class numbers stand for {listing(named)}")

    def labels_in(cell: Cell) -> tuple[str, ...]:
        found = parts.get(trimmed(cell), ())
        # A lone label keeps its outer spaces until merging, which reports them.
        return (cell,) if isinstance(cell, str) and found == (cell.strip(),) else found

    for row in rows:
        row.labels = sum((labels_in(row.cells.get(one.name, "")) for one in columns), ()) or None
    return LabelStyle("plain", named, separator)


def _from_flags(
    table: FileTable, rows: list[Row], columns: list[Profile], settings: FileOptions
) -> LabelStyle:
    for column in columns:
        if column.non_flags and not column.is_mostly_flag:
            raise PipelineError(
                f"column {column.name} holds {column.non_flags[0][:40]!r}, which is neither 0 nor "
                f"1. Leave it out of the list, or set {settings.key('label', column.name)}."
            )
    # Where zeros are written out, a row of blanks was never labelled.
    has_zeros = any(as_text(value).lower() in OFF for one in columns for value in one.counts)
    prefixes = {names.flag_set(column.name) for column in columns}
    prefix = prefixes.pop() if len(prefixes) == 1 else ""
    for row in rows:
        marks = {column.name: row.text(column.name).lower() for column in columns}
        if any(mark and mark not in FLAGS for mark in marks.values()):
            row.fault = "with a label that is neither 0 nor 1"
        elif any(marks.values()) or not has_zeros:
            row.labels = tuple(name.removeprefix(prefix) for name in marks if marks[name] in ON)
    has_blanks = len({len(column.values) for column in columns}) > 1
    blanks = "; a blank cell counts as 0" if has_blanks else ""
    table.notes.append(f"each 0/1 column is a label{blanks}")
    return LabelStyle()


def _from_vectors(
    table: FileTable,
    rows: list[Row],
    column: Profile,
    vectors: dict[Cell, Vector],
    named: tuple[str, ...],
) -> LabelStyle:
    length = len(next(iter(vectors.values())))
    classes = named if len(named) == length else tuple(map(str, range(length)))
    for row in rows:
        cell = row.value(column.name)
        if cell in vectors:
            row.labels = tuple(compress(classes, vectors[cell]))
        elif cell and cell != "[]":
            row.fault = f"with a label that is no vector of {length}"
    table.notes.append(f"each position in a 0/1 vector is a class: {listing(classes)}")
    return LabelStyle("vectors", classes)


def _settle_empty_labels(
    table: FileTable,
    rows: list[Row],
    columns: list[Profile],
    marks_missing: bool,
    settings: FileOptions,
) -> None:
    """Whether `[]` or an empty cell is in no class, or not labelled yet.

    The setting decides. Without it, `[]` is in no class if the format `marks_missing` labels in
    another way, and otherwise we ask.
    """

    def cells(row: Row) -> list[Cell]:
        return [cell for column in columns if (cell := row.value(column.name)) != ""]

    if table.unit == "file":  # a folder's name says whether its documents are unlabelled
        return
    empty = [row for row in rows if not (row.labels or row.fault or row.remark == DISAGREE)]
    empty = [row for row in empty if all(split_list(cell) == () for cell in cells(row))]
    if not settings.empty_labels:
        empty = list(filter(cells, empty))
        is_annotation = columns[0].name.startswith(names.ANNOTATED)
        is_fasttext = not (table.has_columns or settings.labels_apart)
        is_held_back = not any(row.labels for row in rows)  # as some test sets' labels are
        if is_annotation or is_fasttext or is_held_back:
            return
        if empty and not marks_missing:
            raise PipelineError(
                f"column {columns[0].name} holds an empty list in {len(empty):,} of {len(rows):,} "
                f"rows ({table.where([row.place for row in empty])}). If those documents belong to "
                f"none of the classes, set {settings.key('empty_labels', 'no_class')}. If they are "
                f"not labelled yet, set {settings.key('empty_labels', 'unlabelled')}."
            )
    for row in empty:
        row.labels = None if settings.empty_labels == "unlabelled" else ()
    if empty and settings.empty_labels != "unlabelled":
        table.notes.append(f"empty labels mean no class: {len(empty):,} rows")


def _our_answers(columns: list[Profile], every: dict[str, Profile]) -> Profile | None:
    """The model's answers, if the labels stand in a table of `predict`, `audit` or a run."""
    if len(columns) > 1 or "id" not in every:
        return None
    has_scores = any(name.startswith(("score/", "scores.")) or name == "class_1" for name in every)
    if columns[0].name == "labels" and has_scores:
        return columns[0]
    if columns[0].name in ("label", "suggested") and "score" in every:
        return every.get("suggested")
    if columns[0].name in ("true", "predicted") and "true" in every:
        return every.get("predicted")
    return None


def _may_be_ours(column: Profile, separator: str | None) -> bool:
    """We join labels by | alone, whatever parted them in the training file."""
    return not separator or (separator != "none" and any("|" in cell for cell in column.counts))


def _gives_any_number(answers: Profile, rows: list[Row]) -> bool:
    return len(answers.values) < len(rows) or any("|" in cell for cell in answers.counts)
