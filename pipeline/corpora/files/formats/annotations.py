"""Labels that come as objects, among them what people answered in Label Studio or Argilla.

A model's suggestions are never answers.
"""

import ast
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

Answer = TypeVar("Answer")
Vote = tuple[str, Any]  # a question, and a label, a list of labels or None
DISAGREE = "annotators disagree"
_NAME_KEYS = ("name", "label", "value", "title", "displayName", "term", "tag", "category", "slug")
# A marked span labels no whole document, and a label with a score is a model's guess.
_NO_LABEL = {"start", "start_offset", "startOffset", "score", "confidence", "probability"}


def names_in(value: Any) -> tuple[str, ...] | None:
    """The labels that an object or a list of objects stands for; None if it stands for none."""
    if isinstance(value, list):
        found = [names_in(item) if isinstance(item, dict) else None for item in value]
        return None if None in found else tuple(name for names in found for name in names or ())
    if not isinstance(value, dict) or any(value.get(key) is not None for key in _NO_LABEL):
        return None
    if isinstance(value.get("choices"), list):
        return tuple(map(str, value["choices"]))
    if isinstance(value.get("taxonomy"), list):
        return tuple("/".join(path) for path in value["taxonomy"] if isinstance(path, list))
    for key in _NAME_KEYS:
        if isinstance(value.get(key), str):
            return (value[key],)
    if value and all(mark in (0, 1) for mark in value.values()):
        return tuple(str(name) for name, mark in value.items() if mark)
    return names_in(value.get("node"))


def printed_object(cell: str) -> Any:
    """What JSON or Python printed as this cell, if it holds an object; else None."""
    holds_object = cell[:1] in "[{" and cell[-1:] in "]}" and "{" in cell and ":" in cell
    return printed(cell) if holds_object else None


def printed(cell: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell)
    return None


def majority(answers: Sequence[Answer]) -> Answer | None:
    """What more than half of them say."""
    return next((one for one, n in Counter(answers).most_common(1) if 2 * n > len(answers)), None)


def is_label_studio(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and bool({"annotations", "completions"} & {*record})


def answers_by_question(record: dict[str, Any]) -> dict[str, list[list[Any]]]:
    answers = defaultdict[str, list[list[Any]]](list)
    for question, answer in (_label_studio if is_label_studio(record) else _argilla)(record):
        given = answers[question]
        if answer not in (None, []):
            given.append(answer if isinstance(answer, list) else [answer])
    return answers


def _label_studio(task: dict[str, Any]) -> Iterator[Vote]:
    annotations = task.get("annotations") or task.get("completions") or []
    done = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
    for annotation in [one for one in done if one.get("ground_truth")] or done:
        for result in annotation.get("result") or []:
            value = result.get("value") or {}
            if {"choices", "taxonomy"} & value.keys() and (chosen := names_in(value)):
                yield str(result.get("from_name", "label")), list(chosen)


def _argilla(record: dict[str, Any], nested: bool = False) -> Iterator[Vote]:
    """Each version and way of exporting nests the responses in its own way."""
    for key, value in record.items():
        if isinstance(value, str | int | float):
            continue
        if key == "responses" and isinstance(value, dict):
            yield from _argilla(value, nested=True)
        elif _is_flat_responses(str(key), record) and isinstance(value, list | None):
            states = record.get(f"{key}.status") or ["submitted"] * len(value or [])
            responses = [
                {"value": v, "status": s} for v, s in zip(value or [], states, strict=False)
            ]
            yield from _submitted(key.removesuffix(".responses"), responses)
        elif _are_responses(value, {"value"} if nested else {"value", "status"}):
            yield from _submitted(str(key), value)
        elif key == "responses" and _are_responses(value, {"values"}):
            for response in value:
                for question, answer in (response["values"] or {}).items():
                    yield from _submitted(question, [response | answer])


def _is_flat_responses(key: str, record: dict[str, Any]) -> bool:
    question = key.removesuffix(".responses")
    beside = (f"{key}.users", f"{key}.status", f"{question}.suggestion")
    return question != key and any(name in record for name in beside)


def _are_responses(value: Any, keys: set[str]) -> bool:
    is_list = isinstance(value, list) and bool(value)
    return is_list and all(isinstance(one, dict) and {*keys, "user_id"} <= {*one} for one in value)


def _submitted(question: str, responses: list[dict[str, Any]]) -> Iterator[Vote]:
    yield question, None
    for response in responses:
        if response.get("status") in (None, "submitted"):
            yield question, response["value"]
