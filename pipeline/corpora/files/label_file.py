"""Labels in a file of their own, joined to the texts line for line, or by id if both have ids."""

from __future__ import annotations

import re
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from pipeline.corpora.files import names
from pipeline.corpora.files.formats import load_rows, naming, open_table
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.source import Source
from pipeline.corpora.files.table import Cell, FileTable, Row, as_text
from pipeline.errors import PipelineError

LABEL_FILE = re.compile(r"(?<![a-z])(labels?|targets?|y)(?![a-z])", re.IGNORECASE)


def join_labels(
    table: FileTable, rows: list[Row], id_column: str | None, path: Path, settings: FileOptions
) -> list[Row]:
    """The rows, with the label file's cells added."""
    with naming(path, settings), ExitStack() as stack:
        source = _open(path, settings, stack)
        labels = load_rows(source)
    cells = [row.cells if source.has_columns else {"label": row.cells["text"]} for row in labels]
    if id_column and (key := names.match(id_column, list(cells[0] if cells else ()))):
        by_id = {as_text(one.get(key, "")): one for one in cells}
        if len(by_id) < len(cells):
            raise PipelineError(f"{path} repeats an id. Give each document's labels in one row.")
        table.notes.append(f"labels from {path}, by {key}")
        return [_with(row, by_id.get(as_text(row.cells.get(id_column, "")), {})) for row in rows]

    if (
        not source.has_columns
        and cells
        and names.is_called(as_text(cells[0]["label"]), names.LABEL)
    ):
        has_heading = not table.has_columns and len(rows) == len(cells)
        cells, rows = cells[1:], rows[has_heading:]
    while len(rows) > len(cells) and rows[-1].is_blank:
        rows = rows[:-1]
    while len(cells) > len(rows) and not any(cells[-1].values()):
        cells = cells[:-1]
    if len(rows) != len(cells):
        raise PipelineError(
            f"read as {table.description}, it has {len(rows):,} texts, but {path} has labels for "
            f"{len(cells):,}. Give one line of labels for each text."
        )
    table.notes.append(f"labels from {path}, line for line")
    return list(map(_with, rows, cells))


def label_file_beside(path: Path) -> Path | None:
    """A file to offer as a remedy: named like labels, with as many lines, which repeat."""
    with suppress(OSError, PipelineError):
        for other in sorted(path.parent.iterdir()) if path.is_file() else ():
            if other != path and other.is_file() and LABEL_FILE.search(other.name):
                labels = _lines(other)
                if 2 * len(set(labels)) <= len(labels) == len(_lines(path)):
                    return other
    return None


def _lines(path: Path) -> list[int]:
    lines = Source(path, FileOptions(encoding="latin-1")).lines()
    return [hash(line.strip()) for line in lines if line.strip()]


def _open(path: Path, settings: FileOptions, stack: ExitStack) -> FileTable:
    """Without a header, a comma in a line parts labels and no columns."""
    own = FileOptions(label=settings.label, labels_apart=True)
    with suppress(PipelineError):
        if (table := open_table(path, own, stack)).has_columns and table.has_names:
            return table
    return open_table(path, replace(own, format="lines"), stack)


def _with(row: Row, labels: dict[str, Cell]) -> Row:
    return row._replace(cells=labels | row.cells)
