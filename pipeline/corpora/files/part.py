"""Turn one file or folder into labelled documents, and account for every row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pipeline.corpora.document import Document
from pipeline.corpora.files import names
from pipeline.corpora.files.columns.layout import Layout, Side, check_texts, find_layout
from pipeline.corpora.files.columns.origins import group_key, likely_groups, times_of
from pipeline.corpora.files.formats.class_names import names_in_card
from pipeline.corpora.files.formats.detection import (
    check_mostly_sound,
    load_rows,
    naming,
    open_shards,
)
from pipeline.corpora.files.formats.folders import read_folder
from pipeline.corpora.files.formats.header import MOST_TITLE_ROWS
from pipeline.corpora.files.formats.nested import with_printed_responses
from pipeline.corpora.files.labels.columns import NoLabelsError, find_label_columns
from pipeline.corpora.files.labels.empty import with_empty_labels
from pipeline.corpora.files.labels.judgements import (
    JOINED,
    UNANSWERED,
    apply_answers,
    is_prodigy,
    join_rows,
)
from pipeline.corpora.files.labels.rows import UNLABELLED, Labels, read_labels
from pipeline.corpora.files.layouts.label_file import join_labels
from pipeline.corpora.files.layouts.sides import Piece
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile, profiles
from pipeline.corpora.files.table import FileTable, Place, Row, as_text, listing
from pipeline.corpora.files.unlabelled import pool_of
from pipeline.errors import PipelineError


@dataclass
class Part:
    documents: list[Document]
    taught: FileOptions  # for reading the other side in the same way
    likely_groups: dict[str, list[str]]
    label_separator: str | None
    unlabelled: list[Document]

    @property
    def label_hints(self) -> dict[str, Any]:
        """For reading a later file's labels in the same way."""
        kept = ("label_hint", "unused_hint", "label_form", "class_names", "empty_labels")
        hints = {name: getattr(self.taught, name) for name in kept}
        return hints | {"label_separator": self.taught.label_separator or self.label_separator}


def read_part(piece: Piece, side: Side, settings: FileOptions, notes: list[str]) -> Part:
    """What was understood goes into `notes` as it is found, so that an error does not hide it."""
    path = piece.paths[0]
    settings = replace(settings, json_key=piece.json_key, labels_apart=bool(piece.label_path))
    with naming(path, settings), ExitStack() as stack:
        if piece.root and path.is_dir():
            table = read_folder(path, settings, piece.root)
        else:
            table = open_shards(piece.paths, settings, stack)
        rows = load_rows(table)
        check_mostly_sound(table, rows, settings)
        if all(row.fault for row in rows):
            raise PipelineError(f"read as {table.description}, it holds no documents.")
        notes.append(f"{path}: {table.description}")

        layout = find_layout(table, settings)
        if piece.label_path:
            rows = join_labels(table, rows, layout, piece.label_path, settings)
        rows = with_printed_responses(rows) if table.is_grid else rows
        columns = profiles(rows)
        label_columns = _label_columns(table, columns, layout, len(rows), settings)
        label_names = tuple(column.name for column in label_columns)

        known = (names_in_card(piece.root) if piece.root else {}) | table.class_names
        settings = replace(settings, class_names=known.get(label_names[0], settings.class_names))
        every = list(columns.values())
        labelling = read_labels(rows, label_columns, every, settings)
        labelling = with_empty_labels(labelling, table, rows, label_columns, every, settings)
        if is_prodigy(every) and "answer" not in label_names:
            labelling = apply_answers(rows, labelling, settings)
        labels = labelling.labels
        if table.is_grid and not table.has_names:
            _mark_title_rows(rows, labels, layout)
        sides = _sides(rows, labels, layout) if layout.side else [side] * len(rows)
        if settings.label_separator != "none":
            join_rows(rows, labels, layout)
        documents, used, counts = _account(table, rows, labels, layout, sides)

        if table.has_columns:
            notes += _indented(_describe_columns(columns, layout, label_names, settings))
        notes += _indented([*table.notes, *labelling.notes, *counts])
        if settings.for_model and table.has_columns:
            bodies = sum(bool(document.text) for document in documents)
            titles = sum(bool(document.title) for document in documents)
            notes += _indented(check_texts(layout, len(documents), bodies, titles))
        _check_usable(documents, layout, label_names, settings)
        if layout.group:
            keys = [document.group for document in documents]
            notes.append(f"  groups: {len(set(keys) - {''}):,}{_lacking(keys.count(''))}")
        if layout.time:
            times, order, dates = times_of(used, replace(settings, time=layout.time))
            documents = [replace(one, time=at) for one, at in zip(documents, times, strict=True)]
            settings = replace(settings, date_order=order or settings.date_order)
            notes.append(f"  times: {dates}{_lacking(times.count(None))}")
    spoken_for = (*layout.text, layout.side, layout.group, layout.time, *label_names)
    others = [column for name, column in columns.items() if name not in spoken_for]
    classes = len({label for document in documents for label in document.labels})
    likely = settings.likely_groups if settings.label_hint else likely_groups(others, classes)
    taught = replace(
        settings,
        likely_groups=tuple(likely),
        text_hint=layout.text if table.has_columns else (),
        label_hint=label_names,
        unused_hint=tuple(name for name in columns if name not in (*layout.taken, *label_names)),
        label_form=labelling.form,
        class_names=labelling.class_names,
    )
    groups = {name: [group_key(row, name) for row in used] for name in likely}
    pool = pool_of(_unlabelled_rows(rows, labels, layout), layout, taught)
    return Part(documents, taught, groups, labelling.separator, pool)


def _unlabelled_rows(
    rows: list[Row], labels: list[Labels | str], layout: Layout
) -> list[tuple[int, Row]]:
    """With their numbers, and apart from those that a side column keeps for testing."""
    return [
        (number, row)
        for number, (row, found) in enumerate(zip(rows, labels, strict=True), 1)
        if found in (UNLABELLED, UNANSWERED)
        and names.side_called(as_text(row.cells.get(layout.side or "", ""))) in ("train", None)
    ]


def _indented(notes: list[str]) -> list[str]:
    return [f"  {note}" for note in notes]


def _lacking(count: int) -> str:
    return f"; rows without one: {count:,}" if count else ""


def _sides(rows: list[Row], labels: list[Labels | str], layout: Layout) -> list[Side]:
    """From a column. Validation rows are the test side if no row says test, and else left out."""
    cells = [as_text(row.cells.get(layout.side or "", "")) for row in rows]
    called = list(map(names.side_called, cells))
    labelled = {side for side, found in zip(called, labels, strict=True) if type(found) is tuple}
    tested = "test" if "test" in labelled else "validation"
    if not {"train", tested} <= labelled:
        raise PipelineError(
            f"column {layout.side} must say train or test, and some of each. It holds "
            f"{listing(map(repr, dict.fromkeys(cells)))}."
        )
    for at, side in enumerate(called):
        if side not in ("train", tested) and not isinstance(labels[at], str):
            labels[at] = "neither train nor test"
    return ["test" if side == tested else "train" for side in called]


def _account(
    table: FileTable, rows: list[Row], labels: list[Labels | str], layout: Layout, sides: list[Side]
) -> tuple[list[Document], list[Row], list[str]]:
    documents, used = [], []
    left_out: defaultdict[str, list[Place]] = defaultdict(list)
    remarks: defaultdict[str, list[Place]] = defaultdict(list)
    for number, (row, found, side) in enumerate(zip(rows, labels, sides, strict=True), 1):
        if row.remark:
            remarks[row.remark].append(row.place)
        if found == JOINED:
            remarks[JOINED].append(row.place)
        elif row.fault or isinstance(found, str):
            left_out[row.fault or str(found)].append(row.place)
        else:
            documents.append(layout.document(row, number, found, side))
            used.append(row)
            if not documents[-1].full_text:
                remarks["empty texts, kept"].append(row.place)

    unused = sum(map(len, left_out.values()))
    counts = [
        f"{len(rows):,} rows read = {unused:,} left out + {len(rows) - unused:,} used",
        *(f"left out, {why}: {len(at):,} ({table.where(at)})" for why, at in left_out.items()),
        *(f"{remark}: {len(at):,} ({table.where(at)})" for remark, at in remarks.items()),
    ]
    return documents, used, counts


def _mark_title_rows(rows: list[Row], labels: list[Labels | str], layout: Layout) -> None:
    """With no header below it, a title looks like an empty text in a class of its own."""
    for at, row in enumerate(rows[:MOST_TITLE_ROWS]):
        if layout.document(row, at).full_text:
            return
        if not isinstance(labels[at], str) and labels.count(labels[at]) == 1:
            labels[at] = "a title above the table"


def _label_columns(
    table: FileTable, columns: dict[str, Profile], layout: Layout, rows: int, settings: FileOptions
) -> list[Profile]:
    if table.has_columns or settings.labels_apart:
        return find_label_columns(columns, layout, rows, settings)
    if "label" not in columns:
        raise PipelineError(
            "its lines have no labels: no separator and no __label__ was found. "
            f"If it has columns, set {settings.key('separator')}."
        )
    return [columns["label"]]


def _describe_columns(
    columns: dict[str, Profile], layout: Layout, labels: Sequence[str], settings: FileOptions
) -> list[str]:
    roles = {
        "title": layout.title,
        "text": layout.body,
        "label": labels,
        **{role: [it] for role in ("id", "side", "group", "time") if (it := getattr(layout, role))},
        "not used": [name for name in columns if name not in (*layout.taken, *labels)],
    }
    splits = [name for name in roles["not used"] if _names_sides(columns[name])]
    return [
        "columns: " + "; ".join(f"{role} = {listing(it)}" for role, it in roles.items() if it),
        *(f"{settings.key('side', name)} would keep the file's own split" for name in splits),
    ]


def _names_sides(column: Profile) -> bool:
    sides = {names.side_called(as_text(cell)) for cell in islice(column.counts, 10)}
    return "train" in sides and len(sides - {None}) > 1


def _check_usable(
    documents: list[Document], layout: Layout, labels: Sequence[str], settings: FileOptions
) -> None:
    if not documents or (settings.label_hint and {one.labels for one in documents} == {("-1",)}):
        key = settings.key("label")
        raise NoLabelsError(f"no row has a label in {listing(labels)}. Add labels, or set {key}.")
    if not any(document.text or document.title for document in documents):
        key = settings.key("text")
        raise PipelineError(f"every text in {listing(layout.text)} is empty. Set {key}.")
