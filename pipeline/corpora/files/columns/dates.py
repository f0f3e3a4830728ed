"""Dates as people write them. The whole column decides which number is the day."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pipeline.corpora.files.options import DATE_ORDERS, FileOptions
from pipeline.corpora.files.table import Row
from pipeline.errors import PipelineError

if TYPE_CHECKING:
    from pandas import DatetimeIndex

NUMBERS = "numbers, of which the largest is the latest"
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE]\+?\d+)?")
# Such as 311224 or 25122026, whose order as a number is not its order in time. A spreadsheet
# drops the zero in front, and pandas adds .0 in a column with gaps.
_PACKED = re.compile(r"^(\d?\d)([0-3]\d)((?:19|20)?\d\d)(?:\.0)?(?= |$)")
# Three numbers of which the first is no full year, so that their order is open.
_OPEN = re.compile(r"(?<![\d:])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])\.?")
_CLOCK = re.compile(r"\d+:[\d:.]+( ?[-+][\d:]+)?")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "BST": 1, "CET": 1, "CEST": 2, "JST": 9}


def read_times(rows: Sequence[Row], settings: FileOptions) -> tuple[list[float | None], str, str]:
    """Each row's time, the order of day and month if it mattered, and what was understood."""
    cells = [row.known(settings.time) for row in rows]
    written = [cell for cell in dict.fromkeys(cells) if cell]
    if not written:
        raise PipelineError(f"its column {settings.time} is empty. Set {settings.key('time')}.")
    if all(map(_NUMBER.fullmatch, written)) and not _are_packed_dates(written):
        numbers = [float(cell) if cell else None for cell in cells]
        return numbers, "", NUMBERS

    texts = list(map(_respelled, written))
    is_open = any(map(_OPEN.search, texts))
    orders = DATE_ORDERS if is_open else DATE_ORDERS[:1]
    tried = {
        order: _dates(texts, order)
        for order in ([settings.date_order] if settings.date_order else orders)
    }
    if _is_year_first_by_chance(tried):
        del tried["ymd"]
    readings = {order: dates for order, dates in tried.items() if not dates.hasnans}
    if not readings:
        raise _unreadable([written[dates.isna().argmax()] for dates in tried.values()], settings)
    order = _only_order(readings, written, settings)
    dates = readings[order]
    times = {cell: date.timestamp() for cell, date in zip(written, dates, strict=True)}
    span = f"{dates.min().date()} to {dates.max().date()}"
    if not is_open:
        return list(map(times.get, cells)), "", span
    return list(map(times.get, cells)), order, f"{span}, read as {order}"


def readable_times(rows: Sequence[Row], settings: FileOptions) -> list[float | None]:
    """For documents that most models ignore, a date that can't be read is no reason to stop."""
    try:
        return read_times(rows, settings)[0]
    except PipelineError:
        return [None] if len(rows) == 1 else [readable_times([row], settings)[0] for row in rows]


def _are_packed_dates(numbers: list[str]) -> bool:
    """As against ids, serial days such as 45123, and months such as 201203."""
    digits = [number.removesuffix(".0") for number in numbers]
    if not all(map(_PACKED.match, digits)) or max(map(len, digits)) < 6:
        return False
    if all(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])", number) for number in digits):
        return False
    if len({number[-2:] for number in digits if len(number) <= 6}) > 40:  # no days, nor years
        return False
    texts = list(map(_respelled, digits))
    return any(_nearly_fits(_dates(texts, order)) for order in DATE_ORDERS)


def _respelled(cell: str) -> str:
    """In a form that pandas knows. Nothing if it has no year, for pandas would supply one."""
    text = _PACKED.sub(r"\1/\2/\3", re.sub(r" \([^()]*\)$", "", cell))
    text = re.sub(r"(\d{4}) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]", r"\1-\2-\3 ", text)
    text = re.sub(r"(?i)^(Q[1-4])[- ]?(\d{4})$", r"\2\1", text)
    text = re.sub(r"\b(GMT|UTC)(?=[-+]\d)", "", text)  # which pandas would turn round
    text = re.sub(r"(?:(?<=:\d\d )|(?<=[AP]M ))(?!SAT|SEPT|OCT)[A-Z]{2,3}T\b", _offset, text)
    return text if re.search(r"\d{4}|\d\D+\d\d", _CLOCK.sub("", text)) else ""


def _offset(zone: re.Match[str]) -> str:
    return f"{_ZONE_HOURS.get(zone[0], 0):+03}00"


def _dates(texts: list[str], order: str) -> DatetimeIndex:
    """NaT for what is no date. One without a zone counts as UTC."""
    import pandas as pd

    # To pandas `dayfirst` is only a preference, which it drops for any cell that does not fit.
    def year_first(text: str) -> str:
        if not (found := _OPEN.search(text)):
            return text
        year, month, day = (found.group(1, 3, 4)[order.index(part)] for part in "ymd")
        if len(year) <= 2:
            year = str(int(year) + (2000 if int(year) < 69 else 1900))
        rest = f"{text[: found.start()]} {text[found.end() :]}".strip(" ,T")
        return f"{year}-{month:0>2}-{day:0>2} {rest}".strip() if int(month) <= 12 else ""

    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime([*map(year_first, texts)], format="mixed", utc=True, errors="coerce")
    return dates.where((dates.year > 1) & (dates.year < 9999))


def _nearly_fits(dates: DatetimeIndex) -> bool:
    """A few impossible dates are slips, to be named, and no sign of another way of writing."""
    return dates.isna().mean() <= 0.1


def _is_year_first_by_chance(tried: dict[str, DatetimeIndex]) -> bool:
    """Almost any 13/05/24 can be read year first too, but then it spreads over decades."""
    spans = {order: one.max() - one.min() for order, one in tried.items() if _nearly_fits(one)}
    return "ymd" in spans and spans["ymd"] > min(spans.values())


def _only_order(
    readings: dict[str, DatetimeIndex], written: list[str], settings: FileOptions
) -> str:
    first, *others = readings
    for other in others:
        if (differs := readings[first] != readings[other]).any():
            at = differs.argmax()
            one, two = readings[first][at], readings[other][at]
            raise PipelineError(
                f"{written[at]!r} in column {settings.time} may be {one.day} {one:%B %Y} or "
                f"{two.day} {two:%B %Y}. Set {settings.key('date_order', first)} for the first, "
                f"or {settings.key('date_order', other)} for the second."
            )
    return first


def _unreadable(faults: list[str], settings: FileOptions) -> PipelineError:
    """`faults` holds the first cell that is no date, for each order that was tried."""
    first, column = faults[0][:60], f"column {settings.time}"
    are_open = all(_OPEN.search(_respelled(cell)) for cell in faults)
    if are_open and len(set(faults[:2])) > 1:
        return PipelineError(
            f"{column} mixes dates such as {faults[1]!r} and {first!r}. Write them all alike."
        )
    how = f" in the order {settings.date_order}" if settings.date_order else ""
    return PipelineError(
        f"{first!r} in {column} is not a date{how}. Write it like 2025-03-31, or set "
        f"{settings.key('date_order' if how and are_open else 'time')}."
    )
