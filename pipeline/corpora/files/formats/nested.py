"""Turn the nested records of JSON and Parquet into flat rows."""

from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Any

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats import annotations
from pipeline.corpora.files.names import ANNOTATED
from pipeline.corpora.files.table import MALFORMED, NESTED, Cell, ObjectNames, Row


def record_rows(records: Iterable[Any]) -> Iterator[Row]:
    for number, record in enumerate(records, 1):
        row = record_row(number, record)
        if row.size > limits.MAX_FIELD:
            raise limits.too_long()
        yield row


def record_row(place: int, record: Any) -> Row:
    if isinstance(record, str):
        record = {"text": record}
    elif isinstance(record, list):
        record = {str(number): value for number, value in enumerate(record, 1)}
    elif not isinstance(record, dict):
        return Row(place, {}, MALFORMED)
    cells, remark = _flatten(record), ""
    try:
        answers = annotations.answers_by_question(record)
    except (AttributeError, TypeError):
        return Row(place, {}, MALFORMED)
    if annotations.is_label_studio(record):
        cells = {"id": scalar_text(record.get("id")), **_flatten(record["data"])}
    for question, given in answers.items():
        agreed = annotations.majority([tuple(sorted(map(scalar_text, answer))) for answer in given])
        cells[ANNOTATED + scalar_text(question)] = agreed or ()
        if given and not agreed:
            remark = annotations.DISAGREE
    return Row(place, cells, remark=remark)


def parse_printed_responses(rows: list[Row]) -> None:
    """Argilla's CSV prints in its cells the lists that its JSON nests."""

    def is_responses(name: str, cell: Cell) -> bool:
        return cell[:1] == "[" and (".responses" in name or "user_id" in cell)

    sample = (cell for row in rows[: limits.SAMPLE_ROWS] for cell in row.cells.items())
    if not any(starmap(is_responses, sample)):
        return
    for row in rows:
        lists = {name: str(cell) for name, cell in row.cells.items() if is_responses(name, cell)}
        parsed = record_row(0, {name: annotations.printed(cell) for name, cell in lists.items()})
        row.cells |= {name: it for name, it in parsed.cells.items() if name.startswith(ANNOTATED)}
        row.remark = row.remark or parsed.remark


def _flatten(record: dict[str, Any], path: str = "", depth: int = 1) -> dict[str, Cell]:
    """Nested keys are joined by dots."""
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep()
    cells: dict[str, Cell] = {}
    for key, value in record.items():
        name = path + scalar_text(key).strip()
        if isinstance(value, list) and value and isinstance(value[0], tuple):
            value = [dict(value)]  # a Parquet map
        if isinstance(value, dict) and value.keys() == {"choices"}:
            value = value["choices"]
        if isinstance(value, dict):
            cells |= _flatten(value, f"{name}.", depth + 1)
        elif not isinstance(value, list):
            cells[name] = scalar_text(value)
        elif any(isinstance(item, dict | list) for item in value):
            _flatten({str(at): item for at, item in enumerate(value)}, "", depth + 1)
            found = annotations.names_in(value)
            cells[name] = NESTED if found is None else ObjectNames(map(scalar_text, found))
        else:
            cells[name] = tuple(filter(str.strip, map(scalar_text, value)))
    return cells


def scalar_text(value: object) -> str:
    if isinstance(value, str):
        # Half of an emoji, as cut texts have in JSON, could not be saved later.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value).lower() if isinstance(value, bool) else str(value)
