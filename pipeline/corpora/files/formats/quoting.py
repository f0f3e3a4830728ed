"""Split lines into cells, so that a stray quote costs one line at most."""

from __future__ import annotations

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat, tee
from operator import countOf
from typing import Any, Literal

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.grid import GridLine
from pipeline.errors import PipelineError

STRAY_QUOTES = "stray quotes kept as text"
ROWS_IN_A_TEXT = "texts whose lines look like rows, so check for stray quotes"
LONGEST_LABEL = 80
MOST_LINES_READ_AGAIN = 1_000_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    backslash_escapes: bool = False
    space_before_quotes: bool = False
    width: int = 0  # cells in a usual row; 0 while unknown
    spans_lines: bool = False  # whether quoted texts are known to hold line breaks


class _Records:
    """The csv module's reader, with the lines of each record, which it can take back."""

    def __init__(self, lines: Iterator[str], dialect: Dialect) -> None:
        self.lines, self.dialect = lines, dialect
        self.returned: deque[str] = deque()
        self.total_returned = 0
        self._restart()

    def read(self) -> tuple[list[str] | None, list[str]]:
        """The next record's cells, or None if its quotes are wrong; and its lines, if any."""
        start = self.reader.line_num
        try:
            cells = next(self.reader, None)
        except csv.Error as error:
            if "field limit" in str(error):
                raise limits.too_long() from None
            cells = None
        return cells, list(islice(self.echo, self.reader.line_num - start))

    def take_back(self, lines: list[str]) -> None:
        self.total_returned += len(lines)
        if self.total_returned > MOST_LINES_READ_AGAIN:
            raise PipelineError("too many quotes are never closed. Export it again as CSV.")
        self.returned.extendleft(reversed(lines))
        self._restart()

    def _restart(self) -> None:
        again = (self.returned.popleft() for _ in range(len(self.returned)))
        fed, self.echo = tee(chain(again, self.lines))
        self.reader = _reader(fed, self.dialect)


def read_records(lines: Iterator[str], dialect: Dialect) -> Iterator[GridLine]:
    if dialect.quote is None:
        for number, line in enumerate(lines, 1):
            yield _record(number, line, line.rstrip("\n").split(dialect.separator))
        return
    if dialect.backslash_escapes:
        escape = re.compile(rf"\\([\\{dialect.quote}])")
        lines = (escape.sub(lambda m: "\\" if m[1] == "\\" else m[1] * 2, line) for line in lines)

    records, number = _Records(lines, dialect), 1
    recent: deque[list[str]] = deque(maxlen=limits.SAMPLE_ROWS)
    while True:
        cells, taken = records.read()
        if not taken:
            return
        likeness = _row_likeness(taken, recent, dialect) if cells else None
        if cells is None or likeness == "sure" or _swallowed_rows(cells, taken, dialect):
            records.take_back(taken[1:])
            yield _record(number, taken[0], _split_loosely(taken[0], dialect), STRAY_QUOTES)
            number += 1
        else:
            recent.append([cell[:LONGEST_LABEL] for cell in cells])
            yield _record(number, taken[0], cells, ROWS_IN_A_TEXT if likeness else "")
            number += len(taken)


def rough_rows(lines: Iterator[str], dialect: Dialect) -> Iterator[object]:
    """One item for each row, at the csv module's own speed."""
    reader = _reader(lines, dialect)
    while True:
        start = reader.line_num
        try:
            for cells in reader:
                start = reader.line_num
                if cells:
                    yield cells
            return
        except csv.Error:  # a stray quote, so each of these lines is a row
            yield from range(start, reader.line_num)


def _reader(lines: Iterator[str], dialect: Dialect) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD))
    return csv.reader(
        lines,
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        skipinitialspace=dialect.space_before_quotes,
        strict=True,
    )


def _record(number: int, line: str, cells: list[str], remark: str = "") -> GridLine:
    is_blank = len(cells) < 2 and line.isspace()
    return GridLine.of(number, [] if is_blank else cells, remark)


def _swallowed_rows(cells: list[str], lines: list[str], dialect: Dialect) -> bool:
    """Whether two unrelated quotes, by chance in the right places, joined these lines."""
    if len(lines) == 1:
        return False
    if len(cells) < dialect.width:
        return True
    if dialect.spans_lines or (dialect.separator != "\t" and dialect.quote == '"'):
        return False
    whole = [line.count(dialect.separator) + 1 == dialect.width for line in lines if line.strip()]
    return dialect.width > 1 and whole[0] and sum(whole) >= 0.8 * len(whole)


def _row_likeness(
    lines: list[str], recent: deque[list[str]], dialect: Dialect
) -> Literal["sure", "possible"] | None:
    """Whether one record's lines have a row's cells each and, if so, the labels of other rows."""
    if len(lines) == 1 or dialect.width < 2:
        return None
    rows = list(filter(str.strip, lines))
    fitting = countOf(map(str.count, rows, repeat(dialect.separator)), dialect.width - 1)
    if len(rows) < 2 or fitting < 0.8 * len(rows):
        return None
    whole = [cells for row in rows if len(cells := row.split(dialect.separator)) == dialect.width]
    for column in range(dialect.width):
        seen = {cells[column].strip() for cells in recent if len(cells) == dialect.width} - {""}
        values = Counter(cells[column].strip() for cells in whole)
        if len(recent) < 20:  # at the top of a file, the labels can only come again further down
            seen |= {value for value, count in values.items() if value and count > 2}
        if sum(values[value] for value in seen) > 0.6 * len(rows):
            return "sure"
    return "possible" if len(rows) > 3 else None


def _split_loosely(line: str, dialect: Dialect) -> list[str]:
    """Take quotes as quoting only where a pair of them wraps a whole cell."""
    quote, separator = dialect.quote or "", dialect.separator
    pieces = line.rstrip("\n").split(separator)
    closing = deque(at for at, piece in enumerate(pieces) if piece.rstrip().endswith(quote))
    cells, start = [], 0
    while start < len(pieces):
        piece = pieces[start].strip()
        while closing and closing[0] < start + (piece == quote):
            closing.popleft()
        if piece.startswith(quote) and closing:
            wrapped = separator.join(pieces[start : closing[0] + 1]).strip()
            cells.append(wrapped[1:-1].replace(quote * 2, quote))
            start = closing[0] + 1
        elif separator == "," and piece.startswith(quote) and piece.count(quote) == 1:
            # A text cut short holds commas of its own, and what follows one is no label.
            return [line]
        else:
            cells.append(piece)
            start += 1
    return cells if len(cells) == dialect.width or len(pieces) != dialect.width else pieces
