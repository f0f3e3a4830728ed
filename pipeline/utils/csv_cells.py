"""The cells of the tables that we write: no spreadsheet runs one, and each reads back as it was."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TextIO

# Apostrophes of its own before a formula get one more, so that taking one off restores the text.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")
_NUMBER = re.compile(r"[-+](?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_LIKE_A_LIST = re.compile(r"""[\[({](?:\s*|.*['"\d,].*)[\])}]""", re.DOTALL)


def csv_writer(file: TextIO) -> Callable[[Iterable[object]], None]:
    """A function that writes one row."""
    writer = csv.writer(file)

    def write_row(cells: Iterable[object]) -> None:
        writer.writerow(guarded(cell) if isinstance(cell, str) else cell for cell in cells)

    return write_row


def csv_cell(text: str) -> str:
    """One text as `csv_writer` writes it, for rows that are joined by hand."""
    if text.isalnum():
        return text
    text = guarded(text)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def guarded(text: str) -> str:
    """Behind an apostrophe, if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def labels_cell(labels: Sequence[str]) -> str:
    """Joined by |, or as a JSON list where that would read as other labels."""
    joined = "|".join(labels)
    if joined.count("|") >= max(len(labels), 1) or _LIKE_A_LIST.fullmatch(joined):
        return json.dumps(list(labels), ensure_ascii=False)
    return joined
