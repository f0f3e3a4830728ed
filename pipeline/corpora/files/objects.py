"""Labels that come as objects, whether nested in a record or printed in a cell."""

from __future__ import annotations

import ast
import json
from contextlib import suppress
from typing import Any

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
