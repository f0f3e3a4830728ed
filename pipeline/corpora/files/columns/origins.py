"""Whose a document is and when it was written: its group, its time, and likely groups."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from pipeline.corpora.document import Document
from pipeline.corpora.files import names
from pipeline.corpora.files.columns.dates import read_times
from pipeline.corpora.files.columns.layout import Layout
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import DATE, Profile
from pipeline.corpora.files.table import Row, as_text
from pipeline.errors import PipelineError

FEWEST_GROUPS = 5
_BLANKS = frozenset({"nan", "nat", "null", "none", "n/a", "#n/a", "-", "unknown", "[deleted]"})
_KEY = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w-]+|\S+@\S+")


def with_origins(
    documents: list[Document], rows: Sequence[Row], layout: Layout, settings: FileOptions
) -> tuple[list[Document], str | None, list[str]]:
    """Also the order in which the dates were read, and notes."""
    order, notes = settings.date_order, []
    if layout.group:
        groups = group_keys(rows, layout.group)
        documents = [replace(one, group=key) for one, key in zip(documents, groups, strict=True)]
        notes.append(f"groups: {len(set(groups) - {''}):,}{_lacking(groups)}")
    if layout.time:
        cells = [_cell(row, layout.time) for row in rows]
        times, found, understood = read_times(cells, replace(settings, time=layout.time))
        documents = [replace(one, time=time) for one, time in zip(documents, times, strict=True)]
        order = found or order
        notes.append(f"times: {understood}{_lacking(cells)}")
    return documents, order, notes


def with_readable_origins(
    documents: list[Document], rows: Sequence[Row], layout: Layout, settings: FileOptions
) -> list[Document]:
    """For documents that most models ignore, a date that can't be read is no reason to stop."""
    with suppress(PipelineError):
        return with_origins(documents, rows, layout, settings)[0]
    documents = with_origins(documents, rows, replace(layout, time=None), settings)[0]
    for at, row in enumerate(rows):
        with suppress(PipelineError):
            documents[at] = with_origins([documents[at]], [row], layout, settings)[0][0]
    return documents


def group_keys(rows: Sequence[Row], column: str) -> list[str]:
    """Equal for Ann and ann, and for 12 and the 12.0 that pandas writes in a column with gaps."""
    return [re.sub(r"^(\d+)\.0$", r"\1", _cell(row, column).casefold()) for row in rows]


def likely_groups(columns: Iterable[Profile], classes: int) -> list[str]:
    """Those that look like a customer, a thread or the like, and not like a second label."""

    def is_likely(column: Profile) -> bool:
        distinct, name = len(column.counts), column.name
        if distinct < FEWEST_GROUPS or column.is_nested or column.words > 4:
            return False
        if names.mentions(name, names.LABEL | names.ANNOTATOR | names.REPLY | names.MEASURE):
            return False
        if names.mentions(name, names.GROUP):
            is_key = names.is_id(name) or names.words(name)[-1] in names.GROUP | {"name"}
            if is_key or column.variety > 0.1:
                return not column.looks_like(DATE)
        # Ids that never repeat within a file are its row numbers, whatever the test file holds.
        is_coded = names.is_id(name) or (column.variety > 0.1 and column.looks_like(_KEY))
        return is_coded and classes < distinct < len(column.values)

    return [column.name for column in columns if is_likely(column)]


def _cell(row: Row, column: str) -> str:
    text = as_text(row.cells.get(column, ""))
    return "" if text.casefold() in _BLANKS else text


def _lacking(cells: list[str]) -> str:
    return f"; rows without one: {count:,}" if (count := cells.count("")) else ""
