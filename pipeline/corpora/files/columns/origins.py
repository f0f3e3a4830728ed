"""Whose a document is and when it was written: its group, its time, and likely groups."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from pipeline.corpora.files import names
from pipeline.corpora.files.columns.dates import read_times
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import DATE, Profile
from pipeline.corpora.files.table import Row, as_text
from pipeline.errors import PipelineError

FEWEST_GROUPS = 5
_BLANKS = frozenset({"nan", "nat", "null", "none", "n/a", "#n/a", "-", "unknown", "[deleted]"})
_KEY = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w-]+|\S+@\S+")


def group_key(row: Row, column: str) -> str:
    """Equal for Ann and ann, and for 12 and the 12.0 that pandas writes in a column with gaps."""
    return re.sub(r"^(\d+)\.0$", r"\1", _cell(row, column).casefold())


def times_of(
    rows: Sequence[Row], settings: FileOptions
) -> tuple[Sequence[float | None], str | None, str]:
    """From the column `settings.time`; also the order in which the dates were read, and how."""
    return read_times([_cell(row, settings.time or "") for row in rows], settings)


def readable_times(rows: Sequence[Row], settings: FileOptions) -> Sequence[float | None]:
    """For documents that most models ignore, a date that can't be read is no reason to stop."""
    with suppress(PipelineError):
        return times_of(rows, settings)[0]
    return [readable_times([row], settings)[0] for row in rows] if len(rows) != 1 else [None]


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
