"""A `_target_` and its arguments, read as `hydra.utils.instantiate` reads them.

That function can't be used: each part of a model gets the run's seed and is checked as it is built.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from pipeline.config.hydra_internals import import_target
from pipeline.config.settings import Settings
from pipeline.errors import PipelineError

Config = dict[str, Any]
Builder = Callable[[Config], Any]

_KEYWORDS = ("_target_", "_args_", "_convert_", "_partial_", "_recursive_")
_CONVERSIONS = ("all", "object", "partial", "none")


def allow_plugins(settings: Settings) -> None:
    """Let `_target_` name a module in the working folder, the config folder or beside that."""
    folders = (str(Path.cwd()), *settings.plugin_dirs)
    sys.path.extend(folder for folder in folders if folder not in sys.path)


def locate(target: str) -> Any:
    try:
        return import_target(target)
    except (ImportError, ValueError) as error:
        cause = error.__cause__ or error
        raise PipelineError(
            f"Can't import {target} ({cause}). Put its module in the working folder or the "
            "--config-dir folder, or install it."
        ) from error


def instantiate(config: Config) -> Any:
    call = prepared(config)
    return call if config.get("_partial_") else call()


def prepared(config: Config, build: Builder = instantiate) -> partial[Any]:
    """The target with its arguments. `build` makes those that have a `_target_` of their own."""
    target, convert = locate(config["_target_"]), config.get("_convert_", "all")
    recursive = config.get("_recursive_", True)
    if convert not in _CONVERSIONS:
        raise PipelineError(f"_convert_={convert} must be one of {', '.join(_CONVERSIONS)}.")

    def built(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(built, value))
        if not isinstance(value, dict) or not recursive:
            return value
        if "_target_" in value:
            return build({"_convert_": convert} | value)
        return {key: built(item) for key, item in value.items()}

    def argument(value: Any, key: str = "") -> Any:
        if isinstance(value, list) and _defaults_to_tuple(target, key):  # YAML has no tuples
            return tuple(built(value))
        is_target = isinstance(value, dict) and "_target_" in value and recursive
        if isinstance(value, list | dict) and convert == "none" and not is_target:
            return OmegaConf.create([built(value)], flags={"allow_objects": True})[0]
        return built(value)

    named = {key: argument(value, key) for key, value in config.items() if key not in _KEYWORDS}
    return partial(target, *map(argument, config.get("_args_", [])), **named)


def targets_in(value: Any) -> Iterator[Any]:
    """Every class and function that a config names."""
    if isinstance(value, dict) and "_target_" in value:
        yield locate(value["_target_"])
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from targets_in(item)


def _defaults_to_tuple(target: Any, key: str) -> bool:
    with suppress(KeyError, TypeError, ValueError):  # a built-in has no signature
        return isinstance(signature(target).parameters[key].default, tuple)
    return False
