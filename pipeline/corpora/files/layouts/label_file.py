"""Labels in a file of their own, joined to the texts line for line, or by id if both have ids."""

import re
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from pipeline.corpora.files import names
from pipeline.corpora.files.columns.layout import Layout
from pipeline.corpora.files.formats.detection import load_rows, naming, open_table
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import profiles
from pipeline.corpora.files.table import Cell, FileTable, Row, as_text
from pipeline.errors import PipelineError

Cells = dict[str, Cell]

LABEL_FILE = re.compile(r"(?<![a-z])(labels?|targets?|y)(?![a-z])", re.IGNORECASE)


def join_labels(
    table: FileTable, rows: list[Row], layout: Layout, path: Path, settings: FileOptions
) -> list[Row]:
    """The rows with their text, id and side, and the label file's cells in place of the rest."""
    with naming(path, settings), ExitStack() as stack:
        source = _open(path, FileOptions(label=settings.label, labels_apart=True), stack)
        labels = load_rows(source)
        keys = _shared_key(rows, labels) if table.has_columns and source.has_columns else None
        # Without a header or ids, a comma in a line parts labels and no columns.
        if source.is_grid and not (source.has_names or keys):
            source = open_table(path, FileOptions(format="lines"), stack)
            labels = load_rows(source)
    cells = [row.cells if source.has_columns else {"label": row.cells["text"]} for row in labels]
    if keys:
        by_id = {as_text(one.pop(keys[1], "")): one for one in cells}
        if len(by_id) < len(cells):
            raise PipelineError(f"{path} repeats an id. Give each document's labels in one row.")
        cells = [by_id.get(row.text(keys[0]), {}) for row in rows]
    else:
        rows, cells = _lined_up(rows, cells, table)
    if len(rows) != len(cells):
        raise PipelineError(
            f"read as {table.description}, it has {len(rows):,} texts, but {path} has labels for "
            f"{len(cells):,}. Give one line of labels for each text."
        )
    table.notes.append(f"labels from {path}, {f'by {keys[0]}' if keys else 'line for line'}")
    return [_with(row, one, layout) for row, one in zip(rows, cells, strict=True)]


def _shared_key(rows: list[Row], labels: list[Row]) -> tuple[str, str] | None:
    """A column of each file, whatever they are called, that hold the same ids."""
    ours = [one for one in profiles(rows).values() if one.variety > 0.95]
    theirs = [one for one in profiles(labels).values() if one.is_varied]
    shares = {
        (one.name, other.name): len(one.counts.keys() & other.counts) / len(other.counts)
        for one, other in product(ours, theirs)
    }
    best = max(shares, key=lambda pair: (shares[pair], names.is_id(pair[0])), default=None)
    return best if best and shares[best] > 0.5 else None


def _lined_up(
    rows: list[Row], cells: list[Cells], table: FileTable
) -> tuple[list[Row], list[Cells]]:
    """Without blank lines at the end, or a heading above bare lines."""
    while len(cells) > len(rows) and not any(cells[-1].values()):
        cells = cells[:-1]
    while len(rows) > len(cells) and rows[-1].is_blank:
        rows = rows[:-1]
    first = as_text(cells[0].get("label", "")) if cells else ""
    is_named = names.is_called(first, names.LABEL) and cells[0] not in cells[1:]
    if len(cells) == len(rows) + 1 and (is_named or first == "0"):  # as pandas heads a series
        return rows, cells[1:]
    return (rows[1:], cells[1:]) if is_named and not table.has_columns else (rows, cells)


def label_file_beside(path: Path) -> Path | None:
    """A file to offer as a remedy: named like labels, with as many lines, which repeat."""
    if not path.is_file():
        return None
    with suppress(OSError, PipelineError):
        for other in sorted(path.parent.iterdir()):
            if other != path and other.is_file() and LABEL_FILE.search(other.name):
                labels = _lines(other)
                if 2 * len(set(labels)) <= len(labels) == len(_lines(path)):
                    return other
    return None


def _lines(path: Path) -> list[int]:
    lines = Source(path, FileOptions(encoding="latin-1")).lines()
    return [hash(line.strip()) for line in lines if line.strip()]


def _open(path: Path, settings: FileOptions, stack: ExitStack) -> FileTable:
    with suppress(PipelineError):
        return open_table(path, settings, stack)
    return open_table(path, replace(settings, format="lines"), stack)


def _with(row: Row, labels: Cells, layout: Layout) -> Row:
    kept = {name: cell for name, cell in row.cells.items() if name in layout.taken}
    # Columns without names have the same numbers in both files.
    added = {f"label {name}" if name.isdecimal() else name: cell for name, cell in labels.items()}
    return replace(row, cells=added | kept)
