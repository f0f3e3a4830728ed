"""A column of 0/1 vectors, such as [1, 0, 0], in which each position is a class."""

import re
from collections import Counter

from pipeline.corpora.files.labels.cells import without_numpy
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import ON, Profile
from pipeline.corpora.files.table import Cell, Row
from pipeline.errors import PipelineError

Vector = tuple[bool, ...]

_BIT = re.compile(r"[01](\.0*)?(e\+0+)?|true|false")
_SHARE = re.compile(r"0?\.\d+|[01](\.0*)?|\d(\.\d+)?e-\d+")
_WRAPPED = re.compile(r"(?:array\(|tensor\()?[\[({]([^\])}]*)[\])}](?:(?:, dtype=[\w.]+)?\))?")


def find_vectors(column: Profile, settings: FileOptions) -> dict[Cell, Vector]:
    """Each distinct cell that is a vector of the usual length, if the column holds vectors."""
    if settings.label_separator == "none" or settings.label_form == "plain":
        return {}
    items = {cell: _items(cell) for cell in column.counts}
    numeric = {cell: row for cell, row in items.items() if all(map(_is_share, row))}
    lengths = Counter(len(numeric[cell]) for cell in column.values if cell in numeric)
    length, count = next(iter(lengths.most_common(1)), (0, 0))
    if length < 2 or count < 0.8 * len(column.values):
        return {}
    usual = {cell: row for cell, row in numeric.items() if len(row) == length}
    if soft := [row for row in usual.values() if not all(map(_BIT.fullmatch, row))]:
        raise PipelineError(
            f"column {column.name} holds a score for each class, as in [{', '.join(soft[0][:5])}]. "
            "Turn them into 0 and 1, or into names."
        )
    if len(usual) < len(numeric) and all(len(set(row)) == length for row in usual.values()):
        return {}  # lists of class numbers
    if all(isinstance(cell, str) and re.fullmatch(r"\d,0", cell) for cell in usual):
        return {}  # numbers with a decimal comma
    return {cell: tuple(item[0] in "1t" for item in row) for cell, row in usual.items()}


def position_names(
    rows: list[Row], column: Profile, vectors: dict[Cell, Vector], flags: list[Profile]
) -> tuple[str, ...]:
    """The names of the 0/1 columns that say the same as the positions do, if each has one."""
    rows = [row for row in rows if row.value(column.name) in vectors]
    marks = {flag.name: tuple(row.text(flag.name).lower() in ON for row in rows) for flag in flags}
    found = []
    for position in zip(*(vectors[row.value(column.name)] for row in rows), strict=True):
        if not (twins := [name for name in marks if marks[name] == position]):
            return ()
        found.append(twins[0])
        del marks[twins[0]]
    return tuple(found)


def _items(cell: Cell) -> list[str]:
    if isinstance(cell, str):
        cell = without_numpy(cell)
        inside = wrapped[1] if (wrapped := _WRAPPED.fullmatch(cell)) else cell
        return re.findall(r"[^\s,;|'\"]+", inside.lower())
    return [item.lower() for item in cell]


def _is_share(item: str) -> bool:
    return bool(_BIT.fullmatch(item) or _SHARE.fullmatch(item))
