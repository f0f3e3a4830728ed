"""One document a line: plain, or with fastText's labels."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pipeline.corpora.files.source import Source
from pipeline.corpora.files.table import FileTable, Row

LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")
LABELLED_LINE = re.compile(r"^\s*__label__[^\s,;]+(\s|$)|\s__label__\S+\s*$")


def read_lines(lines: Iterator[str], encoding: object) -> FileTable:
    """A blank line is an empty document, so that line N of the input is document N."""
    rows = (Row(number, {"text": line.strip()}) for number, line in enumerate(lines, 1))
    return FileTable(f"one document a line, {encoding}", rows, has_columns=False)


def read_fasttext(source: Source) -> FileTable:
    def row(number: int, line: str) -> Row:
        pieces = LABEL.split(line)
        labels = tuple(filter(None, pieces[1::2]))
        return Row(number, {"text": "".join(pieces[::2]).strip(), "label": labels})

    rows = (row(number, line) for number, line in enumerate(source.lines(), 1) if line.strip())
    return FileTable(f"fastText lines, {source.encoding}", rows, has_columns=False)
