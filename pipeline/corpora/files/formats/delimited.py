"""CSV and its relatives: try each separator and way of quoting, and keep the one that fits."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap

from pipeline.corpora.files.formats.grid import GridLine, grid_table, usual_width
from pipeline.corpora.files.formats.header import MOST_TITLE_ROWS, known_names
from pipeline.corpora.files.formats.quoting import STRAY_QUOTES, Dialect, read_records, rough_rows
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.options import SEPARATOR_NAMES
from pipeline.corpora.files.profile import Profile
from pipeline.corpora.files.table import FileTable, peek
from pipeline.errors import PipelineError

USUAL_SEPARATORS = "\t,;|"
RARE_SEPARATORS = "@~^\x01¦§"  # taken only where they plainly part labels from texts
# A separator that no text holds, for files of one column.
NO_SEPARATOR = "\x1f"
THOUSANDS = re.compile(r"\d{3}( [a-z]|[.,]|$)")


@dataclass
class Trial:
    """The start of a file, as one dialect reads it."""

    dialect: Dialect
    records: list[GridLine]
    names: int  # known column names in the best of the first rows

    @cached_property
    def fit(self) -> float:
        """The share of rows that have the usual number of cells."""
        width = self.dialect.width
        rows = [record.cells for record in self.records]
        fitting = sum(len(cells) >= width and not any(cells[width:]) for cells in rows)
        return fitting / len(rows) if width > 1 else 0.0

    @cached_property
    def strays(self) -> int:
        return sum(record.remark == STRAY_QUOTES for record in self.records)


def read_delimited(source: Source, dialect: Dialect) -> FileTable:
    name = SEPARATOR_NAMES.get(dialect.separator, repr(dialect.separator))
    layout = "one column" if dialect.separator == NO_SEPARATOR else f"{name}-separated"
    quoting = {None: ", quotes are literal", "'": ", quoted with '"}.get(dialect.quote, "")
    escapes = ", backslash escapes" if dialect.backslash_escapes else ""
    description = f"CSV, {source.encoding}, {layout}{quoting}{escapes}"
    source.check_rows(source.line_count, rough_rows(source.lines(), dialect))
    records = read_records(source.lines(), dialect)
    return grid_table(records, description, "line", source.settings, ragged=False)


def sniff_dialect(source: Source, head: str) -> Dialect:
    """The dialect that fits the file's `head` best; its width is 1 if it holds no table."""
    settings = source.settings
    if given := settings.separator or ("\t" if settings.format == "tsv" else None):
        return _best_quoting(source, head, given).dialect

    def rank(trial: Trial) -> tuple[bool, float, bool, bool, int]:
        separator = trial.dialect.separator
        in_prose = _is_punctuation(source, trial.dialect)
        return trial.names > 1, trial.fit, separator == "\t", not in_prose, -trial.strays

    trials = [_best_quoting(source, head, mark) for mark in USUAL_SEPARATORS if mark in head]
    trials = sorted((trial for trial in trials if trial.fit), key=rank, reverse=True)
    if (
        not trials
        or (trials[0].fit < 0.9 and trials[0].names < 2)
        or _is_punctuation(source, trials[0].dialect)
    ):
        rare = (_best_quoting(source, head, mark) for mark in RARE_SEPARATORS if mark in head)
        if found := next(filter(_has_labels, rare), None):
            return found.dialect
    if not trials or not _is_table(trials[0], source):
        return Dialect(NO_SEPARATOR, width=1)
    if len(trials) > 1 and rank(trials[0]) == rank(trials[1]):
        choices = (SEPARATOR_NAMES[trial.dialect.separator] for trial in trials[:2])
        keys = " or ".join(settings.key("separator", choice) for choice in choices)
        raise PipelineError(f"two separators fit equally well. Set {keys}.")
    return trials[0].dialect


def _is_table(trial: Trial, source: Source) -> bool:
    """Documents to label may be bare lines, whose commas are no separators."""
    settings, separator = source.settings, trial.dialect.separator
    first = trial.records[0].cells
    if trial.names > 1 or not (settings.streaming or settings.labels_apart):
        return True
    if len(first) == 1 and known_names(first, settings):
        return False
    if len(first) > 1 and known_names(first, settings) and trial.fit > 0.5:
        return True
    trained_without_header = any(name.isdecimal() for name in settings.text_hint)
    if _is_punctuation(source, trial.dialect) and not (
        trained_without_header and _has_codes(trial)
    ):
        return bool(settings.header or settings.text)
    if source.suffix in ("csv", "tsv") or settings.format:
        return trial.fit > 0.5
    return trial.fit >= 0.9 and (separator == "\t" or len(trial.records) > 2)


def _has_labels(trial: Trial) -> bool:
    mentions = sum(record.as_typed[0].endswith(" ") for record in trial.records)  # as in "hi @bob"
    if trial.fit < 0.8 or (trial.dialect.separator == "@" and 2 * mentions > len(trial.records)):
        return False
    ends = (Profile("", [one.cells[at] for one in trial.records]) for at in (0, -1))
    return trial.names > 1 or any(
        len(end.counts) > 1 and not end.is_varied and end.words < 4 for end in ends
    )


def _has_codes(trial: Trial) -> bool:
    """Whether every row starts, or every row ends, with one word such as a label or an id."""
    rows = [record.cells for record in trial.records]
    return trial.fit >= 0.9 and any(all(" " not in row[at] for row in rows) for at in (0, -1))


def _is_punctuation(source: Source, dialect: Dialect) -> bool:
    """Whether most rows have the separator only as sentences do: before a space, or in 1,000."""
    if dialect.separator not in ",;":
        return False
    rows = [one.as_typed for one in _sample(source, replace(dialect, space_before_quotes=False))]

    def parts_cells(left: str, right: str) -> bool:
        in_number = left[-1:].isdigit() and THOUSANDS.match(right)
        return bool(right) and not right.startswith(" ") and not in_number

    return sum(any(starmap(parts_cells, pairwise(cells))) for cells in rows) < len(rows) / 2


def _best_quoting(source: Source, head: str, separator: str) -> Trial:
    opened, wrapped = _count_quoted(head, separator, "'")
    doubly_wrapped = _count_quoted(head, separator, '"')[1]
    quotes = "'\"" if wrapped > doubly_wrapped and wrapped >= 0.7 * opened else '"'
    spaced = bool(re.search(rf'(^|{re.escape(separator)}) +[{quotes}](?!")', head))
    dialects = [Dialect(separator, quote, space_before_quotes=spaced) for quote in quotes]
    dialects += [replace(d, backslash_escapes=True) for d in dialects if f"\\{d.quote}" in head]
    trials = [_try(source, dialect) for dialect in dialects]
    # Only a better fit counts against single quotes: apostrophes inside them are seldom escaped.
    best = max(trials, key=lambda t: (t.fit, t.dialect.quote == quotes[0], -t.strays))
    if separator == "\t" and best.strays > doubly_wrapped / 10:
        return max(_try(source, Dialect(separator, None)), best, key=lambda trial: trial.fit)
    return best


def _count_quoted(head: str, separator: str, quote: str) -> tuple[int, int]:
    """How many cells start with the quote, and how many end with it."""
    edge = re.escape(separator)
    opened = len(re.findall(rf"(?:^|{edge} ?){quote}", head, re.MULTILINE))
    closed = len(re.findall(rf"{quote}(?:$|{edge})", head, re.MULTILINE))
    return opened, min(opened, closed)


def _sample(source: Source, dialect: Dialect) -> list[GridLine]:
    records, _ = peek(read_records(source.lines(), dialect), lambda record: record.size)
    return [record for record in records if any(record.cells)]


def _try(source: Source, dialect: Dialect) -> Trial:
    dialect = replace(dialect, width=usual_width(_sample(source, dialect)))
    records = _sample(source, dialect)
    spans_lines = any("\n" in cell for record in records for cell in record.cells)
    first_rows = [record.cells for record in records[:MOST_TITLE_ROWS]]
    headers = [
        cells for cells in first_rows if len(cells) == dialect.width or cells is first_rows[0]
    ]
    names = max((known_names(cells, source.settings) for cells in headers), default=0)
    return Trial(replace(dialect, spans_lines=spans_lines), records, names)
