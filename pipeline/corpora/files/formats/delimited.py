"""CSV and its relatives, read by the csv module so that no quote swallows rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.grid import GridLine, grid_table, usual_width
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.options import SEPARATOR_NAMES
from pipeline.corpora.files.table import FileTable, peek
from pipeline.errors import PipelineError

# A separator that no text holds, for files of one column.
NO_SEPARATOR = "\x1f"
# Stands in for a quote that is text. No decoded file holds half of a surrogate pair.
HIDDEN_QUOTE = "\udc00"
ROWS_IN_A_TEXT = "texts whose lines look like rows, so check for stray quotes"


class BrokenQuoteError(PipelineError):
    """A quote is not closed where its cell ends."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    backslash_escapes: bool = False
    space_before_quotes: bool = False


class Sample:
    """The start of a file, as one dialect reads it."""

    def __init__(self, source: Source, dialect: Dialect) -> None:
        self.source, self.dialect = source, dialect
        rows, _ = peek(_split(source, dialect), lambda row: sum(map(len, row[1] or ())))
        self.broken_quotes = sum(cells is None for _, cells, _ in rows)
        records = (GridLine.of(line, cells) for line, cells, _ in rows if cells)
        self.records = [record for record in records if any(record.cells)]
        if self.broken_quotes and not self.records:  # the first quote took the whole file
            self.records = Sample(source, replace(dialect, quote=None)).records
        self.width = 1 if dialect.separator == NO_SEPARATOR else usual_width(self.records)

    @cached_property
    def fit(self) -> float:
        """The share of rows that have the usual number of cells."""
        rows = [record.cells for record in self.records]
        fitting = sum(len(cells) >= self.width and not any(cells[self.width :]) for cells in rows)
        return fitting / (len(rows) + self.broken_quotes) if self.width > 1 else 0.0

    @cached_property
    def spans_lines(self) -> bool:
        """Whether quotes are plainly in use, for texts of several lines."""
        rows = (record.as_typed for record in self.records)
        return any("\n" in "".join(cells) and not self.rows_within(cells) for cells in rows)

    @cached_property
    def values(self) -> set[tuple[int, str]]:
        return {cell for record in self.records for cell in enumerate(record.cells) if cell[1]}

    def rows_within(self, cells: list[str]) -> list[list[str]]:
        """The lines of one record, if nearly all have as many cells as a row."""
        separator, wanted = self.dialect.separator, self.width - 1
        lines = list(filter(str.strip, separator.join(cells).split("\n")))
        counts = list(map(str.count, lines, repeat(separator)))
        if not wanted or counts.count(wanted) < max(2, 0.8 * len(lines)):
            return []
        return [line.split(separator) for line in lines if line.count(separator) == wanted]

    def are_swallowed(self, rows: list[list[str]], cells: list[str]) -> bool:
        """Whether two stray quotes joined these rows, or a text only looks like them."""
        if len(cells) < self.width or (self.dialect.separator == "\t" and not self.spans_lines):
            return True
        # Rows repeat the labels of other rows.
        found = ((column, cell.strip()) for row in rows for column, cell in enumerate(row))
        repeats = Counter(column for column, cell in found if (column, cell) in self.values)
        return max(repeats.values(), default=0) > 0.6 * len(rows)


def read_delimited(sample: Sample) -> FileTable:
    sample = settle_quotes(sample)
    source, dialect = sample.source, sample.dialect
    source.check_rows(source.line_count, (row for row in _checked(sample) if row[1]))
    name = SEPARATOR_NAMES.get(dialect.separator, repr(dialect.separator))
    layout = "one column" if dialect.separator == NO_SEPARATOR else f"{name}-separated"
    quoting = {None: ", quotes are literal", "'": ", quoted with '"}.get(dialect.quote, "")
    escapes = ", backslash escapes" if dialect.backslash_escapes else ""
    description = f"CSV, {source.describe_encoding()}, {layout}{quoting}{escapes}"
    return grid_table(read_records(sample), description, "line", source.settings, ragged=False)


def settle_quotes(sample: Sample) -> Sample:
    """Texts seldom hold tabs, so many such files quote nothing. Only the whole file shows it."""
    source, separator, quote = sample.source, sample.dialect.separator, sample.dialect.quote
    has_quotes = quote == "'" or (quote == '"' and source.has_quotes)
    if separator in ",;" or sample.spans_lines or not has_quotes:
        return sample
    first = next(source.lines(), "").rstrip("\n").split(separator)
    if len(first) > 1 and all(cell[:1] == quote == cell[-1:] for cell in first):
        return sample
    try:
        for _ in _checked(sample):
            pass
    except BrokenQuoteError:
        return Sample(source, Dialect(separator, quote=None))
    return sample


def read_records(sample: Sample) -> Iterator[GridLine]:
    return (GridLine.of(line, cells, remark) for line, cells, remark in _checked(sample))


def _checked(sample: Sample) -> Iterator[tuple[int, list[str], str]]:
    for line, cells, spans_lines in _split(sample.source, sample.dialect):
        rows = sample.rows_within(cells) if cells and spans_lines else []
        if cells is None or (rows and sample.are_swallowed(rows, cells)):
            raise BrokenQuoteError(
                f"a quote in the row on line {line} is not closed where its cell ends. Remove it, "
                "or put the whole cell in quotes and double those within."
            )
        yield line, cells, ROWS_IN_A_TEXT if len(rows) > 3 else ""


def _split(source: Source, dialect: Dialect) -> Iterator[tuple[int, list[str] | None, bool]]:
    """Each record's first line, its cells unless a quote is broken, and whether it spans lines."""
    hides_quotes = dialect.backslash_escapes or dialect.quote == "'"
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD))
    reader = csv.reader(
        _hide_quotes(source.lines(), dialect) if hides_quotes else source.lines(),
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        skipinitialspace=dialect.space_before_quotes,
        strict=True,
    )
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise PipelineError(f"the row on line {line} is {limits.too_long()}") from None
            yield line, None, False
            continue
        if hides_quotes:
            cells = [cell.replace(HIDDEN_QUOTE, dialect.quote or "") for cell in cells]
        is_blank = len(cells) == 1 and cells[0].isspace()
        yield line, [] if is_blank else cells, reader.line_num > line


def _hide_quotes(lines: Iterator[str], dialect: Dialect) -> Iterator[str]:
    """The csv module would drop every backslash, and end a cell at an apostrophe."""
    edge = re.escape(dialect.separator)
    escape = re.compile(rf"\\([\\{dialect.quote}])")
    apostrophe = re.compile(rf"(?<=[^{edge}'])(?<!{edge} )'(?=[^{edge}'\n])")
    for line in lines:
        if dialect.backslash_escapes:
            line = escape.sub(lambda found: "\\" if found[1] == "\\" else HIDDEN_QUOTE, line)
        yield apostrophe.sub(HIDDEN_QUOTE, line) if dialect.quote == "'" else line
