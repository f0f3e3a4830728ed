"""The parts of an input that `evaluate by=` names: its months, its years or a column's values."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.corpora.files import names
from pipeline.corpora.files.columns.dates import NUMBERS, read_times
from pipeline.corpora.files.columns.groups import group_key
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import Row, listing
from pipeline.errors import PipelineError

PERIODS = {"month": "datetime64[M]", "year": "datetime64[Y]"}
MOST_PARTS = 500
NO_VALUE = "(empty)"
# Short, with a digit, and no amount such as 1 037,75, which pandas would read as a year.
_MAY_BE_DATE = re.compile(r"(?!\W*\d+([\s.,']\d{3})*([.,]\d+)?\W*$)(?=.*\d).{1,80}")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {  # in full or cut short
    name[:end]: month for month, name in enumerate(_MONTHS.split()) for end in range(3, 10)
}
TRIED = 20  # cells, to see whether a column holds dates


class Parts(NamedTuple):
    times: np.ndarray  # of every row; NaN where it is not known
    by: str
    rows: dict[str, np.ndarray]  # of each part, in order
    is_over_time: bool = False


def find_parts(
    rows: Sequence[Row], free: Sequence[str], by: str | None, settings: FileOptions
) -> Parts:
    """`free` are the columns that hold no text and no label.

    If only some rows are labelled, dates are read unasked: they show whether those are random.
    """
    column, times = names.match(by, free) if by else None, np.full(len(rows), np.nan)
    if by and by.lower() in PERIODS and (settings.time or not column):
        times = _dates(rows, free, settings)
        known = np.nan_to_num(times).astype("datetime64[s]").astype(PERIODS[by := by.lower()])
        keys = np.where(np.isnan(times), "", known.astype(str)).tolist()
        return _parts(times, by, keys, keys, sorted({*keys} - {""}), is_over_time=True)

    if settings.time:
        times = np.array(_read(rows, _named(settings.time, "time", free), settings)[0], float)
    elif len({row.is_labelled for row in rows}) > 1:
        with suppress(PipelineError):
            times = _dates(rows, free, settings)
    if not by:
        return Parts(times, "", {})
    column = _named(by, "by", free)
    keys, cells = [group_key(row, column) for row in rows], [row.text(column) for row in rows]
    order, is_over_time = sorted({*keys} - {""}, key=_naturally), False
    if all(key in _MONTH_OF for key in order):
        order, is_over_time = sorted(order, key=lambda key: _MONTH_OF[key]), True
    elif len(order) <= MOST_PARTS:
        with suppress(PipelineError):
            read, _, how = _read(rows, column, settings)
            order = sorted(order, key=dict(zip(keys, read, strict=True)).get)  # type: ignore[arg-type]
            is_over_time = how != NUMBERS or names.mentions(column, names.DATE_PART | {"week"})
    return _parts(times, column, keys, cells, order, is_over_time)


def _parts(
    times: np.ndarray,
    by: str,
    keys: list[str],
    cells: list[str],
    order: list[str],
    is_over_time: bool,
) -> Parts:
    if len(order) > MOST_PARTS:
        raise PipelineError(
            f"by={by} gives {len(order):,} parts, and the limit is {MOST_PARTS}. Use by=year or "
            "by=month for dates, or a column with fewer values."
        )
    members = defaultdict(list)
    for row, key in enumerate(keys):
        members[key].append(row)
    found = {cells[members[key][0]]: np.array(members[key]) for key in order}
    if "" in members:
        found[NO_VALUE] = np.array(members[""])
    return Parts(times, by, found, is_over_time)


def _dates(rows: Sequence[Row], free: Sequence[str], settings: FileOptions) -> np.ndarray:
    if settings.time:
        found = [_named(settings.time, "time", free)]
    else:
        found = [name for name in free if _holds_dates(rows, name)]
    if len(found) != 1:
        what = f"dates in {listing(found)}" if found else "no column of dates"
        raise PipelineError(f"it has {what}. Name the one to use with {settings.key('time')}.")
    times, _, how = _read(rows, found[0], settings)
    if how == NUMBERS:
        raise PipelineError(
            f"column {found[0]} holds numbers, and no dates. Write them like 2025-03-31, or set "
            f"{settings.key('by', found[0])}."
        )
    return np.array(times, float)


def _holds_dates(rows: Sequence[Row], column: str) -> bool:
    """In any order of day and month, for the whole column has to settle that."""
    filled = [row for row in rows if row.known(column)]
    readable = 0
    for row in (tried := filled[:: len(filled) // TRIED + 1]):
        for order in ("dmy", "mdy") if _MAY_BE_DATE.fullmatch(row.known(column)) else ():
            with suppress(PipelineError):
                readable += _read([row], column, FileOptions(date_order=order))[2] != NUMBERS
                break
    return 2 * readable > len(tried)


def _read(
    rows: Sequence[Row], column: str, settings: FileOptions
) -> tuple[list[float | None], str, str]:
    return read_times(rows, replace(settings, time=column))


def _named(wanted: str, key: str, free: Sequence[str]) -> str:
    if column := names.match(wanted, free):
        return column
    periods = "month, year or " if key == "by" else ""
    raise PipelineError(
        f"{key}={wanted} must be {periods}a column that holds no text and no label. It has "
        f"{listing(free, 30) or 'none'}."
    )


def _naturally(text: str) -> list[tuple[int, str]]:
    """So that week 9 comes before week 10."""
    pieces = re.findall(r"[0-9]{1,18}|[^0-9]+", text)
    return [(int(it), "") if it.isascii() and it.isdigit() else (-1, it) for it in pieces]
