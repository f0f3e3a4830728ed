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

Grid = dict[str, list[str]]  # each key's values, as they would be typed

_PATH_KEYS = (*(f"data.{key}" for key in FILE_KEYS), "output_dir")
_NAME_KEYS: tuple[str, ...] = ("data.text", "data.label", "data.id", "data.side", "data.sheet")
_NAME_KEYS += ("data.group", "data.time", "data.name")


def parse_grid(arguments: Sequence[str]) -> Grid:
    parser, grid = OverridesParser.create(), {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals:
            raise PipelineError(f"'{argument}' is neither a command nor key=value. See --help.")
        if key in _PATH_KEYS and value[:1] not in ("'", '"') and _is_one_path(value):
            grid[key] = [quoted(value)]
            continue
        if key in _NAME_KEYS and not {"'", '"'} & set(value):
            value = re.sub(r"[^\[\],]+", lambda name: _as_typed(name[0], parser), value)
            argument = f"{key}={value}"
        try:
            override = parser.parse_override(argument)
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


def quoted(text: str) -> str:
    """Text that Hydra will take literally."""
    escaped = re.sub(r"(\\*)('|\$\{)", r"\1\1\\\2", text)
    return "'" + re.sub(r"(\\+)$", r"\1\1", escaped) + "'"


def _is_one_path(value: str) -> bool:
    """A comma makes a sweep and ${ an interpolation, unless a file has that very name."""
    is_plain = "," not in value and "${" not in value
    return value not in ("", "null") and (is_plain or os.path.lexists(Path(value).expanduser()))


def _as_typed(name: str, parser: OverridesParser) -> str:
    """Quoted if Hydra would take it for a number that is spelled otherwise, as 2024_01 or 1.10."""
    with suppress(HydraException):
        value = parser.parse_override(f"name={name}").value()
        if type(value) in (int, float) and str(value) != name.strip():
            return quoted(name.strip())
    return name


def _is_plain_text(value: str) -> bool:
    """Such as a column name with accents or brackets, which Hydra's grammar refuses."""
    return value[:1] not in ("[", "{", "'", '"') and ("," not in value or value == ",")


def product(grid: Grid) -> Iterator[tuple[str, ...]]:
    return itertools.product(*([f"{key}={value}" for value in grid[key]] for key in grid))
