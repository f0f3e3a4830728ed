"""Turn the nested records of JSON and Parquet into flat rows."""

from __future__ import annotations

from itertools import starmap
from typing import Any

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.annotations import (
    DISAGREE,
    answers_by_question,
    is_label_studio,
    majority,
)
from pipeline.corpora.files.names import ANNOTATED
from pipeline.corpora.files.objects import names_in, printed
from pipeline.corpora.files.table import MALFORMED, NESTED, Cell, ObjectNames, Row


def record_row(place: int, record: Any) -> Row:
    if isinstance(record, str):
        record = {"text": record}
    elif isinstance(record, list):
        record = {str(number): value for number, value in enumerate(record, 1)}
    elif not isinstance(record, dict):
        return Row(place, {}, MALFORMED)
    cells, remark = _flatten(record), ""
    try:
        answers = answers_by_question(record)
    except (AttributeError, TypeError):
        return Row(place, {}, MALFORMED)
    if is_label_studio(record):
        cells = {"id": _scalar(record.get("id")), **_flatten(record["data"])}
    for question, given in answers.items():
        agreed = majority([tuple(sorted(map(_scalar, answer))) for answer in given])
        cells[ANNOTATED + _scalar(question)] = agreed or ()
        remark = DISAGREE if given and not agreed else remark
    return Row(place, cells, remark=remark)


def with_printed_responses(rows: list[Row]) -> list[Row]:
    """Argilla's CSV prints in its cells the lists that its JSON nests."""

    def is_responses(name: str, cell: Cell) -> bool:
        return cell[:1] == "[" and (".responses" in name or "user_id" in cell)

    def unprinted(row: Row) -> Row:
        lists = {
            name: printed(str(cell)) for name, cell in row.cells.items() if is_responses(name, cell)
        }
        answers = record_row(0, lists)
        found = {name: cell for name, cell in answers.cells.items() if name.startswith(ANNOTATED)}
        return row._replace(cells=row.cells | found, remark=row.remark or answers.remark)

    sample = (cell for row in rows[: limits.SAMPLE_ROWS] for cell in row.cells.items())
    return list(map(unprinted, rows)) if any(starmap(is_responses, sample)) else rows


def _flatten(record: dict[str, Any], path: str = "", depth: int = 1) -> dict[str, Cell]:
    """Nested keys are joined by dots."""
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep()
    cells: dict[str, Cell] = {}
    for key, value in record.items():
        name = path + _scalar(key).strip()
        if isinstance(value, list) and value and isinstance(value[0], tuple):
            value = [dict(value)]  # a Parquet map
        if isinstance(value, dict) and value.keys() == {"choices"}:
            value = value["choices"]
        if isinstance(value, dict):
            cells |= _flatten(value, f"{name}.", depth + 1)
        elif not isinstance(value, list):
            cells[name] = _scalar(value)
        elif any(isinstance(item, dict | list) for item in value):
            _flatten({str(at): item for at, item in enumerate(value)}, "", depth + 1)
            found = names_in(value)
            cells[name] = NESTED if found is None else ObjectNames(map(_scalar, found))
        else:
            cells[name] = tuple(filter(str.strip, map(_scalar, value)))
    return cells


def _scalar(value: object) -> str:
    if isinstance(value, str):
        # Half of an emoji, as cut texts have in JSON, could not be saved later.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value).lower() if isinstance(value, bool) else str(value)
