"""Dates as people write them. The whole column decides which number is the day."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from pipeline.corpora.files.options import DATE_ORDERS, FileOptions
from pipeline.errors import PipelineError

_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE]\+?\d+)?")
_THREE_NUMBERS = re.compile(
    r"(?<![\d:])(\d{1,4})([-/. ]) ?(\d{1,2})\2 ?(\d{4}|\d{1,2})(?![\d:])\.?"
)
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]")
_NO_YEAR = datetime(4, 1, 1)
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "BST": 1, "CET": 1, "CEST": 2, "JST": 9}
_ZONES = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}


def read_times(cells: Sequence[str], settings: FileOptions) -> tuple[list[float | None], str, str]:
    """Each cell's time, the order of day and month if it mattered, and what was understood."""
    written = [cell for cell in dict.fromkeys(cells) if cell]
    if not written:
        raise PipelineError(f"its column {settings.time} is empty. Set {settings.key('time')}.")
    if all(map(_NUMBER.fullmatch, written)) and not _are_packed_dates(written):
        numbers = [float(cell) if cell else None for cell in cells]
        return numbers, "", "numbers, of which the largest is the latest"

    readings, faults = {}, []
    is_open = any(_open_date(cell) for cell in written)
    for order in [settings.date_order] if settings.date_order else DATE_ORDERS[: 1 + 2 * is_open]:
        try:
            readings[order] = [_date(cell, order) for cell in written]
        except _NotADateError as fault:
            faults.append(str(fault))
    if not readings:
        raise _unreadable(faults, settings)
    order = _only_order(readings, written, settings)
    dates = readings[order]
    times = {cell: date.timestamp() for cell, date in zip(written, dates, strict=True)}
    span = f"{min(dates).date()} to {max(dates).date()}" + f", read as {order}" * is_open
    return list(map(times.get, cells)), order * is_open, span


class _NotADateError(Exception):
    pass


def _are_packed_dates(cells: list[str]) -> bool:
    """Such as 25122026, whose order as numbers is not their order in time."""
    return all(re.fullmatch(r"[0-3]?\d[0-3]\d(19|20)\d\d", cell) for cell in cells)


def _plain(cell: str) -> str:
    if _are_packed_dates([cell]):
        return f"{cell[:-6]}/{cell[-6:-4]}/{cell[-4:]}"
    cell = re.sub(r"\b(GMT|UTC)(?=[-+]\d)", "", cell)  # which dateutil would turn round
    cell = re.sub(r"(?i)(\d{4})[- ]?Q([1-4])|Q([1-4])[- ]?(\d{4})", _quarter, cell)
    return _EAST_ASIAN.sub(r"\1-\2-\3 ", re.sub(r" \([^()]*\)$", "", cell))


def _quarter(found: re.Match[str]) -> str:
    return f"{found[1] or found[4]}-{3 * int(found[2] or found[3]) - 2}-1"


def _open_date(cell: str) -> bool:
    found = _THREE_NUMBERS.search(_plain(cell))
    return bool(found and len(found[1]) <= 2)


def _date(cell: str, order: str) -> datetime:
    """One without a zone counts as UTC."""
    date = None
    with suppress(ValueError):
        date = datetime.fromisoformat(cell)
    with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
        date = date or _written_date(_plain(cell), order)
    if date is None or date.year == _NO_YEAR.year or not 1 < date.year < 9999:
        raise _NotADateError(cell)
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _written_date(text: str, order: str) -> datetime | None:
    if found := _THREE_NUMBERS.search(text):
        parts = dict(zip("ymd" if len(found[1]) > 2 else order, found.group(1, 3, 4), strict=True))
        year = int(parts["y"])
        year += 0 if len(parts["y"]) > 2 else 2000 if year < 69 else 1900
        day = datetime(year, int(parts["m"]), int(parts["d"]))
        rest = f"{text[: found.start()]} {text[found.end() :]}".strip(" ,T")
        if not rest:
            return day
        text = f"{day.date()} {rest}"
    elif not re.search(r"[^\W\d]{3}|\d{4}", text) or _NUMBER.fullmatch(text):
        return None
    return parser.parse(text, default=_NO_YEAR, tzinfos=_ZONES, dayfirst=not found)


def _only_order(
    readings: dict[str, list[datetime]], written: list[str], settings: FileOptions
) -> str:
    # Almost any 13/05/24 can be read year first too, but then it spreads over decades.
    spans = {order: max(dates) - min(dates) for order, dates in readings.items()}
    orders = [order for order in readings if order != "ymd" or spans[order] == min(spans.values())]
    first = readings[orders[0]]
    for other in orders[1:]:
        for cell, one, two in zip(written, first, readings[other], strict=True):
            if one != two:
                raise PipelineError(
                    f"{cell!r} in column {settings.time} may be {_spelled(one)} or "
                    f"{_spelled(two)}. Set {settings.key('date_order', orders[0])} for the first, "
                    f"or {settings.key('date_order', other)} for the second."
                )
    return orders[0]


def _unreadable(faults: list[str], settings: FileOptions) -> PipelineError:
    first, column = faults[0][:60], f"column {settings.time}"
    if all(map(_open_date, faults)) and len(set(faults[:2])) > 1:
        return PipelineError(
            f"{column} mixes dates such as {faults[1]!r} and {first!r}. Write them all alike."
        )
    how = f" in the order {settings.date_order}" if settings.date_order else ""
    return PipelineError(
        f"{first!r} in {column} is not a date{how}. Write it like 2025-03-31, or set "
        f"{settings.key('date_order' if how and _open_date(first) else 'time')}."
    )


def _spelled(date: datetime) -> str:
    return f"{date.day} {parser.parserinfo.MONTHS[date.month - 1][-1]} {date.year}"
