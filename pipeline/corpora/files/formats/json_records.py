"""JSON and JSON Lines, one record at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.nested import record_row
from pipeline.corpora.files.formats.source import CHUNK, Source
from pipeline.corpora.files.table import MALFORMED, FileTable, Row
from pipeline.errors import PipelineError

# Numbers stay as typed, so that the label 1.0 is not 1.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
SPACE = re.compile(r"\s*")


def read_json_lines(source: Source) -> FileTable:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(source.lines(), 1):
            if line.isspace():
                continue
            try:
                yield record_row(number, DECODER.decode(line.strip().removesuffix(",")))
            except json.JSONDecodeError:
                yield Row(number, {}, MALFORMED)
            except RecursionError:
                raise limits.too_deep() from None

    return _table(f"JSON Lines, {source.encoding}", rows(), "line")


def read_json(source: Source) -> FileTable:
    key = source.settings.json_key

    def rows() -> Iterator[Row]:
        with source.text() as stream:
            for number, record in enumerate(_records(_Scanner(stream), key), 1):
                yield record_row(number, record)

    if source.is_gzipped or source.packed_size > 2 * limits.MAX_ROWS:
        with source.text() as stream:
            records = sum(chunk.count(b"{") + chunk.count(b"[") for chunk in source.chunks())
            source.check_rows(records, _records(_Scanner(stream), key))
    return _table(
        f"JSON, {source.encoding}" + (f", under {key!r}" if key else ""), rows(), "record"
    )


def keys_of_records(source: Source) -> list[str]:
    """The outer object's keys that hold a list or an object. None, if more objects follow it."""
    with source.text() as stream:
        scanner, keys = _Scanner(stream), []
        for key in scanner.fields():
            if scanner.peek() in "[{":
                keys.append(key)
            scanner.skip()
        return [] if scanner.peek() else keys


def _table(description: str, rows: Iterator[Row], unit: str) -> FileTable:
    table = FileTable(description, rows, unit)
    table.has_names = not all(name.isdecimal() for row in table.sample for name in row.cells)
    return table


class _Scanner:
    """Steps through the outer brackets of a document, and decodes what is inside piece by piece."""

    def __init__(self, stream: IO[str]) -> None:
        self.stream = stream
        self.buffer = ""
        self.position = 0
        self.lines_before = 0

    def peek(self) -> str:
        """The next character that is not a space; nothing at the end."""
        while True:
            self.position = SPACE.match(self.buffer, self.position).end()  # type: ignore[union-attr]
            if self.position < len(self.buffer) or not self._read_more():
                return self.buffer[self.position : self.position + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.position += found
        return found

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise self._invalid(f"Expecting {mark!r}", self.position)

    def entries(self, closing: str) -> Iterator[None]:
        """Stop before each entry of an array or object that has been opened."""
        while not self.take(closing):
            yield
            if self.peek() != closing:
                self.expect(",")

    def fields(self) -> Iterator[str]:
        """Stop before each value of the object that comes next."""
        self.expect("{")
        for _ in self.entries("}"):
            key = str(self.value())
            self.expect(":")
            yield key

    def skip(self) -> None:
        for _ in self.entries("]") if self.take("[") else [None]:
            self.value()

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.position)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 20
                if not (is_cut and self._read_more()):
                    raise self._invalid(error.msg, error.pos) from None
            except RecursionError:
                raise limits.too_deep() from None
            else:
                # A number near the end of the buffer may go on.
                if end < len(self.buffer) - 2 or not self._read_more():
                    self.position = end
                    return value

    def _read_more(self) -> bool:
        unread = len(self.buffer) - self.position
        if unread > limits.MAX_FIELD:
            raise limits.past_limit(
                limits.MAX_FIELD, "characters in one JSON value", "Save it as JSON Lines."
            )
        more = self.stream.read(max(CHUNK, min(unread, limits.MAX_FIELD - unread)))
        if more:
            self.lines_before += self.buffer.count("\n", 0, self.position)
            self.buffer, self.position = self.buffer[self.position :] + more, 0
        return bool(more)

    def _invalid(self, problem: str, position: int) -> PipelineError:
        line = self.lines_before + self.buffer.count("\n", 0, position) + 1
        return PipelineError(f"invalid JSON on line {line} ({problem}). Mend it or export again.")


def _records(scanner: _Scanner, under: str | None) -> Iterator[Any]:
    if under is None:
        while scanner.peek():
            yield from _next_records(scanner)
        return
    for key in scanner.fields():
        if key == under:
            yield from _next_records(scanner)
            return
        scanner.skip()


def _next_records(scanner: _Scanner) -> Iterator[Any]:
    if scanner.take("["):
        return (scanner.value() for _ in scanner.entries("]"))
    return _object_records(scanner)


def _object_records(scanner: _Scanner) -> Iterator[Any]:
    """The records in an object's one list of objects, or else those that its fields make up."""
    fields: dict[str, Any] = {}
    records_key = None
    for key in scanner.fields():
        if not scanner.take("["):
            fields[key] = scanner.value()
        elif scanner.peek() != "{":
            fields[key] = [scanner.value() for _ in scanner.entries("]")]
        elif records_key is None:
            records_key = key
            yield from (scanner.value() for _ in scanner.entries("]"))
        else:
            raise PipelineError(
                f"both {records_key!r} and {key!r} hold records. Save each as a file of its own."
            )
    if records_key is None:
        yield from _field_records(fields)


def _field_records(fields: dict[str, Any]) -> Iterator[Any]:
    """The layouts of pandas' `to_json`; any other object is one record."""
    values = list(fields.values())
    if isinstance(fields.get("columns"), list) and isinstance(fields.get("data"), list):
        for row in fields["data"]:
            is_row = isinstance(row, list) and len(row) == len(fields["columns"])
            yield dict(zip(map(str, fields["columns"]), row, strict=True)) if is_row else None
    elif values and all(isinstance(one, list) and len(one) == len(values[0]) for one in values):
        yield from (dict(zip(fields, row, strict=True)) for row in zip(*values, strict=True))
    elif not (values and all(isinstance(one, dict) for one in values)):
        yield fields
    elif all(key.isdecimal() for key in values[0]):
        yield from ({name: fields[name].get(key) for name in fields} for key in values[0])
    else:
        yield from ({"id": key, **record} for key, record in fields.items())
