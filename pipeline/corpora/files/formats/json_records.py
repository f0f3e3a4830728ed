"""JSON Lines, a record at a time, and JSON, which is loaded whole."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.nested import record_row, record_rows
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.table import MALFORMED, FileTable, Row
from pipeline.errors import PipelineError

# Numbers stay as typed, so that the label 1.0 is not 1.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
NOT_SPACE = re.compile(r"\S")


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

    return _table(f"JSON Lines, {source.describe_encoding()}", rows(), "line")


def looks_like_json_lines(head: str) -> bool:
    lines = [line for line in head.split("\n", 1000)[:1000] if line.strip()]
    whole = sum(line[0] + line.rstrip(", \t")[-1] in ("{}", "[]") for line in lines)
    return whole > 1 and 2 * whole >= len(lines)


def read_json(source: Source) -> FileTable:
    key = source.settings.json_key
    values = _load(source)
    if key:
        values = [values[0][key]]
    records = [record for value in values for record in _records(value)]
    source.check_size(0, rows=len(records))
    under = f", under {key!r}" if key else ""
    return _table(f"JSON, {source.describe_encoding()}{under}", record_rows(records), "record")


def keys_of_records(source: Source) -> list[str]:
    """The outer object's keys that hold a list or an object. None, if more objects follow it."""
    if looks_like_json_lines(source.opening):
        return []
    outer, *more = _load(source)
    return [] if more else [key for key in outer if isinstance(outer[key], list | dict)]


def _table(description: str, rows: Iterator[Row], unit: str) -> FileTable:
    table = FileTable(description, rows, unit)
    table.has_names = not all(name.isdecimal() for row in table.sample for name in row.cells)
    return table


def _load(source: Source) -> list[Any]:
    """Usually one value, but jq and its like print several in a row."""
    size = brackets = 0
    for chunk in source.chunks():
        size += len(chunk)
        brackets += chunk.count(b"{") + chunk.count(b"[")
        limits.check_json(size, brackets)
    with source.text() as stream:
        text = stream.read()
    values, position = [], 0
    try:
        while start := NOT_SPACE.search(text, position):
            value, position = DECODER.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise PipelineError(
            f"invalid JSON on line {error.lineno} ({error.msg}). Mend it or export again."
        ) from None
    except RecursionError:
        raise limits.too_deep() from None
    return values


def _records(value: Any) -> Iterable[Any]:
    """An array's items, those of an object's one list of objects, or what its fields make up."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        raise PipelineError("its JSON is neither an array nor an object. Export it as records.")
    keys = [key for key, it in value.items() if it and type(it) is list and type(it[0]) is dict]
    if len(keys) > 1:
        raise PipelineError(
            f"both {keys[0]!r} and {keys[1]!r} hold records. Save each as a file of its own."
        )
    return value[keys[0]] if keys else _field_records(value)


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
