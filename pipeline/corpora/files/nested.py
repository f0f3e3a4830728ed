"""Turn the nested records of JSON and Parquet, Label Studio's among them, into flat rows."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

from pipeline.corpora.files import limits
from pipeline.corpora.files.names import ANNOTATED
from pipeline.corpora.files.table import MALFORMED, Cell, Row

# Stands for a list of objects or of lists, such as marked spans, which is no text and no label.
NESTED = "(nested)"


def record_row(place: int, record: Any) -> Row:
    if isinstance(record, str):
        record = {"text": record}
    elif isinstance(record, list):
        record = {str(number): value for number, value in enumerate(record, 1)}
    elif not isinstance(record, dict):
        return Row(place, {}, MALFORMED)
    cells = _flatten(record)
    if isinstance(record.get("data"), dict) and {"annotations", "completions"} & record.keys():
        try:
            return _label_studio_row(place, record)
        except (AttributeError, TypeError):
            return Row(place, {}, MALFORMED)
    return Row(place, cells)


def _flatten(record: dict[str, Any], path: str = "", depth: int = 1) -> dict[str, Cell]:
    """Nested keys are joined by dots."""
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep()
    cells: dict[str, Cell] = {}
    for key, value in record.items():
        name = path + _scalar(key).strip()
        if isinstance(value, dict):
            cells |= _flatten(value, f"{name}.", depth + 1)
        elif not isinstance(value, list):
            cells[name] = _scalar(value)
        elif any(isinstance(item, dict | list) for item in value):
            _flatten({str(at): item for at, item in enumerate(value)}, "", depth + 1)
            cells[name] = NESTED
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


def _label_studio_row(place: int, task: dict[str, Any]) -> Row:
    """One column for each question, with the answer that most annotators gave."""
    annotations = task.get("annotations") or task.get("completions") or []
    done = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
    answers: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for annotation in [one for one in done if one.get("ground_truth")] or done:
        for result in annotation.get("result") or []:
            value = result.get("value") or {}
            chosen = value.get("choices") or ["/".join(path) for path in value.get("taxonomy", [])]
            if chosen and "start" not in value:
                question = _scalar(result.get("from_name", "label"))
                answers[question][tuple(sorted(map(_scalar, chosen)))] += 1

    cells, remark = {"id": _scalar(task.get("id")), **_flatten(task["data"])}, ""
    for question, votes in answers.items():
        answer, count = votes.most_common(1)[0]
        if 2 * count <= votes.total():
            answer, remark = (), "annotators disagree"
        cells[ANNOTATED + question] = answer
    return Row(place, cells, remark=remark)
