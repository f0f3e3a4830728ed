"""One document a line: plain, or with fastText's labels."""

import re
from collections.abc import Iterator
from itertools import islice

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.delimited import Dialect, Sample, read_records, settle_quotes
from pipeline.corpora.files.formats.grid import GridLine
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.table import Cell, FileTable, Row

PREFIX = "__label__"
LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")
LABELLED_LINE = re.compile(
    r"^\s*__label__[^\s,;]+([,;] ?__label__[^\s,;]+)*([,;]?\s|$)|\s__label__\S+\s*$"
)


def read_lines(lines: Iterator[str], encoding: str) -> FileTable:
    """A blank line is an empty document, so that line N of the input is document N."""
    rows = (Row(number, {"text": line.strip()}) for number, line in enumerate(lines, 1))
    return FileTable(f"one document a line, {encoding}", rows, has_columns=False)


def read_fasttext(source: Source) -> FileTable:
    def row(number: int, line: str) -> Row:
        pieces = LABEL.split(line)
        return Row(number, {"text": "".join(pieces[::2]).strip(), "label": _labels(pieces[1::2])})

    def table_row(record: GridLine, separator: str) -> Row:
        first, *rest = record.as_typed
        if not first.startswith(PREFIX):
            return row(record.line, separator.join(record.as_typed))
        cells: dict[str, Cell] = {"text": separator.join(rest).strip(), "label": _labels([first])}
        return Row(record.line, cells, remark=record.remark)

    sample = [] if source.settings.format else list(islice(source.lines(), limits.SAMPLE_ROWS))
    if separator := next((mark for mark in "\t;," if _ends_labels(mark, sample)), None):
        records = read_records(settle_quotes(Sample(source, Dialect(separator))))
        rows = (table_row(record, separator) for record in records if record.cells)
    else:
        rows = (row(number, line) for number, line in enumerate(source.lines(), 1) if line.strip())
    return FileTable(f"fastText lines, {source.describe_encoding()}", rows, has_columns=False)


def _labels(tokens: list[str]) -> tuple[str, ...]:
    pieces = (piece.strip().rstrip(",;") for token in tokens for piece in token.split(PREFIX))
    return tuple(filter(None, pieces))


def _ends_labels(separator: str, lines: list[str]) -> bool:
    """Whether this is rather a table, whose labels hold spaces or whose texts span lines."""
    labelled = [line for line in lines if line.startswith(PREFIX)]
    firsts = [line.partition(separator)[0] for line in labelled if separator in line]
    labels = _labels(firsts)
    if separator != "\t" and any(
        f"{separator} " == line[len(first) :][:2]
        for first, line in zip(firsts, labelled, strict=False)
    ):
        return False  # punctuation, as after a greeting
    if len(firsts) < 0.9 * len(labelled) or not firsts or 2 * len(set(labels)) > len(labels):
        return False
    has_others = any(line.strip() and not line.startswith(PREFIX) for line in lines)
    return any(" " in label for label in labels) or (
        has_others and f'{separator}"' in "".join(labelled)
    )
