"""Turn one file or folder into labelled documents, and account for every row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from pipeline.corpora.document import Document
from pipeline.corpora.files import limits
from pipeline.corpora.files.columns import Layout, Side, find_layout
from pipeline.corpora.files.folders import read_folder
from pipeline.corpora.files.formats import check_mostly_sound, naming, open_table
from pipeline.corpora.files.header import MOST_TITLE_ROWS
from pipeline.corpora.files.label_columns import find_label_columns
from pipeline.corpora.files.labels import Labels, read_labels
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile, profiles
from pipeline.corpora.files.table import FileTable, Place, Row, listing
from pipeline.errors import PipelineError


@dataclass
class Part:
    """What one file or folder gave."""

    documents: list[Document]
    text_columns: tuple[str, ...]
    label_columns: tuple[str, ...]
    notes: list[str]


def read_part(path: Path, root: Path | None, side: Side, settings: FileOptions) -> Part:
    """`root` is the folder above train/ and test/, if `path` is one of those."""
    with naming(path, settings), ExitStack() as stack:
        table = read_folder(path, settings, root) if root else open_table(path, settings, stack)
        rows = _load(table)
        check_mostly_sound(table, rows, settings)
        if all(row.fault for row in rows):
            raise PipelineError(f"read as {table.description}, it holds no documents.")
        layout = find_layout(table, settings)
        columns = profiles(rows)
        label_columns = _label_columns(table, columns, layout, len(rows), settings)
        label_names = tuple(column.name for column in label_columns)
        labels, label_notes = read_labels(rows, label_columns, settings)
        if table.is_grid and not table.has_names:
            _mark_title_rows(rows, labels, layout)
        documents, counts = _account(table, rows, labels, layout, side)
        _check_usable(documents, layout, label_names, settings)

    roles = [_describe_columns(columns, layout, label_names)] if table.has_columns else []
    details = [f"  {note}" for note in (*roles, *table.notes, *label_notes, *counts)]
    return Part(documents, layout.text, label_names, [f"{path}: {table.description}", *details])


def _account(
    table: FileTable, rows: list[Row], labels: list[Labels | str], layout: Layout, side: Side
) -> tuple[list[Document], list[str]]:
    documents = []
    left_out: defaultdict[str, list[Place]] = defaultdict(list)
    remarks: defaultdict[str, list[Place]] = defaultdict(list)
    for number, (row, found) in enumerate(zip(rows, labels, strict=True), 1):
        if row.remark:
            remarks[row.remark].append(row.place)
        if row.fault or isinstance(found, str):
            left_out[row.fault or str(found)].append(row.place)
            continue
        documents.append(layout.document(row, number, found, side))
        if not documents[-1].full_text:
            remarks["empty texts, kept"].append(row.place)

    unused = sum(map(len, left_out.values()))
    return documents, [
        f"{len(rows):,} rows read = {unused:,} left out + {len(documents):,} used",
        *(f"left out, {why}: {len(at):,} ({table.where(at)})" for why, at in left_out.items()),
        *(f"{remark}: {len(at):,} ({table.where(at)})" for remark, at in remarks.items()),
    ]


def _mark_title_rows(rows: list[Row], labels: list[Labels | str], layout: Layout) -> None:
    """With no header below it, a title looks like an empty text in a class of its own."""
    for at, row in enumerate(rows[:MOST_TITLE_ROWS]):
        if layout.document(row, at).full_text:
            return
        if not isinstance(labels[at], str) and labels.count(labels[at]) == 1:
            labels[at] = "a title above the table"


def _load(table: FileTable) -> list[Row]:
    loaded, size = [], 0
    for count, row in enumerate(table.rows, 1):
        # Parquet and xlsx store a repeated text once, so a small file can still fill the memory.
        size += row.size
        limits.check_size(size, count)
        if not (table.is_grid and row.is_blank):
            loaded.append(row)
    return loaded


def _label_columns(
    table: FileTable, columns: dict[str, Profile], layout: Layout, rows: int, settings: FileOptions
) -> list[Profile]:
    if table.has_columns:
        return find_label_columns(columns, layout, rows, settings)
    if "label" not in columns:
        raise PipelineError(
            "its lines have no labels: no separator and no __label__ was found. "
            f"If it has columns, set {settings.key('separator')}."
        )
    return [columns["label"]]


def _describe_columns(columns: Iterable[str], layout: Layout, labels: Sequence[str]) -> str:
    has_title = len(layout.text) > 1
    roles = {
        "title": layout.text[:has_title],
        "text": layout.text[has_title:],
        "label": labels,
        "id": [layout.id] if layout.id else [],
        "not used": [name for name in columns if name not in (*layout.text, *labels, layout.id)],
    }
    return "columns: " + "; ".join(f"{role} = {listing(it)}" for role, it in roles.items() if it)


def _check_usable(
    documents: list[Document], layout: Layout, labels: Sequence[str], settings: FileOptions
) -> None:
    if not documents:
        key = settings.key("label")
        raise PipelineError(f"no row has a label in {listing(labels)}. Add labels, or set {key}.")
    if not any(document.text or document.title for document in documents):
        key = settings.key("text")
        raise PipelineError(f"every text in {listing(layout.text)} is empty. Set {key}.")
