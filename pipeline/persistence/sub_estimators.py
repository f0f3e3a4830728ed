"""Looking inside a model, which may hold other models."""

from collections.abc import Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from types import ModuleType
from typing import Any

from scipy.sparse import issparse

from pipeline.errors import PipelineError
from pipeline.models.base.protocol import abilities
from pipeline.persistence.stored_types import stored_name


def configured_parts(value: Any) -> Iterator[Any]:
    """A model, and everything that its parameters hold, however deep."""
    yield value
    if isinstance(value, partial):
        value = [value.func, value.args, value.keywords]
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from configured_parts(item)


def held_objects(value: Any) -> list[Any]:
    """A model, and every object that its attributes hold, fitted ones too."""
    found, seen, waiting = [], set(), [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str | int | float | type | ModuleType) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, dict | list | tuple):
            waiting += value.values() if isinstance(value, dict) else value
        elif hasattr(value, "__dict__"):
            found.append(value)
            waiting.append(vars(value))
    return found


def foreign_objects(model: Any) -> list[Any]:
    """Those that it holds of a user's or another library's class. A sparse matrix is only data."""
    return [
        part
        for part in held_objects(model)
        if not stored_name(type(part).__module__, type(part).__name__) and not issparse(part)
    ]


def needed_libraries(model: Any) -> dict[str, str]:
    """The installed version of each library that the model or a part of it says that it needs."""
    estimators = (part for part in held_objects(model) if hasattr(part, "get_params"))
    names = {name for part in estimators for name in abilities(part).needs_libraries}
    try:
        return {name: version(name) for name in sorted(names)}
    except PackageNotFoundError as error:
        raise PipelineError(f"This model needs {error.name}. Install it with pip.") from None
