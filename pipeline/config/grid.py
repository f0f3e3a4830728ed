"""Reading `key=value` arguments, where a comma list gives a key several values."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ValueType
from hydra.errors import HydraException

from pipeline.corpora.naming import FILE_KEYS
from pipeline.errors import PipelineError
from pipeline.utils.arguments import is_quoted, list_items, quoted, split_commas

Grid = dict[str, list[str]]  # each key's values, as they would be typed

_PATH_KEYS = (*(f"data.{key}" for key in FILE_KEYS), "output_dir")
_NAME_KEYS: tuple[str, ...] = ("data.text", "data.label", "data.id", "data.side", "data.sheet")
_NAME_KEYS += ("data.group", "data.time", "data.name", "data.answers")
_NAME_KEYS += ("data.columns", "data.ignore")


def parse_grid(arguments: Sequence[str]) -> Grid:
    parser, grid = OverridesParser.create(), {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals:
            raise PipelineError(f"'{argument}' is neither a command nor key=value. See --help.")
        setting = key.lstrip("+")
        if setting in _PATH_KEYS and _is_one_path(value):
            grid[key] = [quoted(value)]
            continue
        if setting in (*_PATH_KEYS, *_NAME_KEYS):
            value = ",".join(_as_typed(item, parser) for item in split_commas(value))
        elif "\\\\" in value and _is_plain_text(value):  # Hydra would make one backslash of two
            value = quoted(value)
        try:
            override = parser.parse_override(f"{key}={value}")
        except HydraException as error:
            if not _is_plain_text(value) or not re.fullmatch(r"[\w.]+", key):
                raise PipelineError(
                    f"Can't read {argument}. Put unusual text in quotes: \"{key}='...'\""
                ) from error
            grid[key] = [quoted(value)]
            continue
        if override.value_type in (ValueType.INTERVAL_SWEEP, ValueType.GLOB_CHOICE_SWEEP):
            raise PipelineError(f"Can't sweep {argument}. List the values, or use tune=true.")
        sweep = override.is_sweep_override()
        grid[key] = list(override.sweep_string_iterator()) if sweep else [value]
        if not grid[key]:
            raise PipelineError(f"{argument} holds no values. List them, such as {key}=0,1,2.")
    return grid


def _is_one_path(value: str) -> bool:
    """A comma makes a sweep, [ a list and ${ an interpolation, unless a file has that name."""
    if value in ("", "null") or is_quoted(value):
        return False
    is_plain = "," not in value and "${" not in value and list_items(value) is None
    return is_plain or os.path.lexists(Path(value).expanduser())


def _as_typed(name: str, parser: OverridesParser) -> str:
    """Quoted if Hydra would refuse it or change it, as it does Straße, 2024_01 or a UNC path."""
    if (items := list_items(name)) is not None:
        return f"[{','.join(_as_typed(item, parser) for item in items)}]"
    if name == "null" or "${" in name or is_quoted(name):
        return name
    with suppress(HydraException):
        override = parser.parse_override(f"name={name}")
        if override.is_sweep_override() or str(override.value()) == name:
            return name
    return quoted(name)


def _is_plain_text(value: str) -> bool:
    """Such as a column name with accents or brackets, which Hydra's grammar refuses."""
    return value[:1] not in ("[", "{", "'", '"') and ("," not in value or value == ",")


def product(grid: Grid) -> Iterator[tuple[str, ...]]:
    return itertools.product(*([f"{key}={value}" for value in grid[key]] for key in grid))
