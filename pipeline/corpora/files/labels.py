"""Each row's labels, and one spelling for each label."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from pipeline.corpora.files.label_cells import split_cells
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import FLAGS, OFF, ON, Profile
from pipeline.corpora.files.table import Cell, Row, as_text, listing, trimmed
from pipeline.errors import PipelineError

Labels = tuple[str, ...]
UNLABELLED = "without a label"


def read_labels(
    rows: list[Row], columns: list[Profile], settings: FileOptions
) -> tuple[list[Labels | str], list[str]]:
    """Each row's labels, or the reason why it has none, and notes for the user."""
    if len(columns) > 1 and any(column.is_mostly_flag for column in columns):
        has_blanks = len({len(column.values) for column in columns}) > 1
        note = "each 0/1 column is a label" + "; a blank cell counts as 0" * has_blanks
        return _from_flags(rows, columns, settings), [note]
    cells = dict.fromkeys(cell for column in columns for cell in column.counts)
    parts, notes = split_cells(cells, columns[0].name, settings)

    def labels_in(cell: Cell) -> Labels:
        found = parts.get(trimmed(cell), ())
        # A lone label keeps its outer spaces until merging, which reports them.
        return (cell,) if isinstance(cell, str) and found == (cell.strip(),) else found

    labels = (sum((labels_in(row.cells.get(one.name, "")) for one in columns), ()) for row in rows)
    return [found or UNLABELLED for found in labels], notes


def merge_spellings(labels: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Map labels that differ only in case, spaces or Unicode form to their commonest spelling."""
    counts = Counter(labels)
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for label, _ in counts.most_common():
        groups[" ".join(_tidy(label, "NFKC").casefold().split())].append(label)
    spelling: dict[str, str] = {}
    notes = []
    for group in groups.values():
        kept = _tidy(group[0], "NFC")
        spelling |= dict.fromkeys(group, kept)
        if len(group) > 1:
            others = listing(repr(label) for label in group if label != kept)
            notes.append(f"merged labels: {others} into {kept!r}")
    for key, group in groups.items():
        if key.endswith(".") and key[:-1] in groups:
            notes.append(f"{group[0]!r} and {groups[key[:-1]][0]!r} are kept as two labels")
    return spelling, notes


def _tidy(label: str, form: Literal["NFC", "NFKC"]) -> str:
    """Without outer spaces, or the invisible padding of fixed-width exports and web pages."""
    return unicodedata.normalize(form, label).strip("\0\u200b\ufeff ").strip() or label


def _from_flags(
    rows: list[Row], columns: list[Profile], settings: FileOptions
) -> list[Labels | str]:
    for column in columns:
        if column.non_flags and not column.is_mostly_flag:
            raise PipelineError(
                f"column {column.name} holds {column.non_flags[0][:40]!r}, which is neither 0 nor "
                f"1. Leave it out of {settings.key('label')}, or name it alone."
            )
    # Where zeros are written out, a row of blanks was never labelled.
    has_zeros = any(as_text(value).lower() in OFF for one in columns for value in one.counts)

    def labels_of(row: Row) -> Labels | str:
        marks = {one.name: as_text(row.cells.get(one.name, "")).lower() for one in columns}
        if any(mark and mark not in FLAGS for mark in marks.values()):
            return "with a label that is neither 0 nor 1"
        if has_zeros and not any(marks.values()):
            return UNLABELLED
        return tuple(name for name, mark in marks.items() if mark in ON)

    return [labels_of(row) for row in rows]
