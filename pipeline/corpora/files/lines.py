"""One document a line: plain, or with fastText's labels."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from pipeline.corpora.files import limits
from pipeline.corpora.files.grid import GridLine
from pipeline.corpora.files.quoting import Dialect, read_records
from pipeline.corpora.files.source import Source
from pipeline.corpora.files.table import Cell, FileTable, Row

PREFIX = "__label__"
LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")
LABELLED_LINE = re.compile(
    r"^\s*__label__[^\s,;]+([,;] ?__label__[^\s,;]+)*([,;]?\s|$)|\s__label__\S+\s*$"
)


def read_lines(lines: Iterator[str], encoding: object) -> FileTable:
    """A blank line is an empty document, so that line N of the input is document N."""
    rows = (Row(number, {"text": line.strip()}) for number, line in enumerate(lines, 1))
    return FileTable(f"one document a line, {encoding}", rows, has_columns=False)


def read_fasttext(source: Source) -> FileTable:
    def row(number: int, line: str) -> Row:
        pieces = LABEL.split(line)
        return Row(number, {"text": "".join(pieces[::2]).strip(), "label": _labels(pieces[1::2])})

    def tabbed_row(record: GridLine) -> Row:
        first, *rest = record.cells
        if not first.startswith(PREFIX):
            return row(record.line, "\t".join(record.cells))
        cells: dict[str, Cell] = {"text": "\t".join(rest), "label": _labels([first])}
        return Row(record.line, cells, remark=record.remark)

    if _tab_ends_labels(list(islice(source.lines(), limits.SAMPLE_ROWS))):
        records = read_records(source.lines(), Dialect("\t", spans_lines=True))
        rows = (tabbed_row(record) for record in records if record.cells)
    else:
        rows = (row(number, line) for number, line in enumerate(source.lines(), 1) if line.strip())
    return FileTable(f"fastText lines, {source.encoding}", rows, has_columns=False)


def _labels(tokens: list[str]) -> tuple[str, ...]:
    pieces = (piece.strip().rstrip(",;") for token in tokens for piece in token.split(PREFIX))
    return tuple(filter(None, pieces))


def _tab_ends_labels(lines: list[str]) -> bool:
    """Whether this is rather a table, whose labels hold spaces or whose texts span lines."""
    labelled = [line for line in lines if line.startswith(PREFIX)]
    firsts = [line.partition("\t")[0] for line in labelled if "\t" in line]
    labels = _labels(firsts)
    if len(firsts) < 0.9 * len(labelled) or not firsts or 2 * len(set(labels)) > len(labels):
        return False
    has_others = any(line.strip() and not line.startswith(PREFIX) for line in lines)
    return any(" " in label for label in labels) or (has_others and '\t"' in "".join(labelled))
