"""Keeping this machine's paths, and with them its user's name, out of a saved model."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from pipeline.models.base.protocol import abilities
from pipeline.persistence.stored_types import is_a
from pipeline.persistence.sub_estimators import foreign_objects, held_objects

_ENCODERS = "encoder_view", "frozen_encoder", "fine_tuned_encoder"


@contextmanager
def paths_left_out(estimator: Any, score: Callable[[], np.ndarray] | None) -> Iterator[bool]:
    """Within the block, each path is only its last name. Yields whether there was any.

    `score` scores a few documents. It tells which paths a plug-in needs, and those stay.
    """
    changes = list(_encoder_changes(estimator))
    for name, parts in plugin_paths(estimator).items():
        if score and not _is_needed(name, parts, score):
            changes += [(vars(part), name, _shortened(vars(part)[name])) for part in parts]
    before = [(settings, name, settings[name]) for settings, name, _ in changes]
    try:
        for settings, name, value in changes:
            settings[name] = value
        yield bool(changes)
    finally:
        for settings, name, value in before:
            settings[name] = value


def use_vector_cache(estimator: Any, folder: str) -> None:
    """A saved model names no cache, so a run lends it its own."""
    for part in held_objects(estimator):
        if is_a(part, "encoder_view"):
            part.cache = folder


def plugin_paths(estimator: Any) -> dict[str, list[Any]]:
    """The attributes that hold a path, each with the parts of a plug-in that have it."""
    found = defaultdict(list)
    for part in foreign_objects(estimator):
        for name, value in vars(part).items():
            is_ours = is_a(part, *_ENCODERS) and name in ("cache", "encoder")
            if _holds_path(value) and not is_ours:
                found[name].append(part)
    return found


def _encoder_changes(estimator: Any) -> Iterator[tuple[dict[str, Any], str, str | None]]:
    """A fitted model holds its whole encoder, and so needs no folder."""
    parts = held_objects(estimator)
    found = [vars(part) for part in parts if is_a(part, *_ENCODERS)]
    for stack in (part for part in parts if is_a(part, "stack")):
        members = (stack.members or {}).values()
        found += [member["input"] for member in members if isinstance(member, dict)]
    for settings in found:
        if settings.get("cache"):
            yield settings, "cache", None
        if "encoder" in settings and (folder := Path(settings["encoder"]).expanduser()).is_dir():
            yield settings, "encoder", folder.resolve().name


def _is_needed(name: str, parts: list[Any], score: Callable[[], np.ndarray]) -> bool:
    """Whether saving, loading or scoring may read the attribute. It is taken away to see."""
    if any(abilities(part).save for part in parts):
        return True
    expected, values = score(), [vars(part).pop(name) for part in parts]
    try:
        copy(parts[0])  # which gets and sets its state, as saving and loading do
        return not np.array_equal(score(), expected, equal_nan=True)
    except Exception:  # a plug-in may fail in any way
        return True
    finally:
        for part, value in zip(parts, values, strict=True):
            vars(part)[name] = value


def _is_path(value: Any) -> bool:
    # Any string may come here, and pathlib raises an error for one that is too long.
    if not isinstance(value, str | PurePath) or not os.path.isabs(value):  # noqa: PTH117
        return False
    return bool(PurePath(value).name) and os.path.exists(value)  # noqa: PTH110


def _holds_path(value: Any) -> bool:
    if type(value) in (dict, list, tuple):
        return any(map(_holds_path, value.values() if isinstance(value, dict) else value))
    return _is_path(value)


def _shortened(value: Any) -> Any:
    if type(value) is dict:
        return {key: _shortened(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_shortened, value))
    return PurePath(value).name if _is_path(value) else value
