"""A value such as `recipe.max_epochs` stands for that key of the chosen file in conf/recipe/."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf
from yaml import safe_load

from pipeline.config.settings import FITTED, flatten
from pipeline.utils.sources import CONF

PREFIX = "recipe."
_REFERENCE = re.compile(r"\$\{(?:oc\.select:)?(\.*)([\w.]+)[},]")


def packaged(group: str, name: str) -> dict[str, Any]:
    """The values in one of our own files in conf/."""
    return safe_load((CONF / group / f"{name}.yaml").read_bytes())


def with_recipe(model: Any, recipe: Mapping[str, Any], for_parts: Mapping[str, Any]) -> Any:
    """A part of a model, such as a member of the stack, is not fitted to the data."""
    if isinstance(model, dict):
        return {
            key: with_recipe(value, for_parts if _is_part(value) else recipe, for_parts)
            for key, value in model.items()
        }
    if isinstance(model, list):
        return [with_recipe(item, for_parts, for_parts) for item in model]
    if isinstance(model, str) and model.startswith(PREFIX):
        return recipe.get(model.removeprefix(PREFIX), model)
    return model


def _is_part(value: Any) -> bool:
    return isinstance(value, dict) and "_target_" in value


def fix_referred(config: DictConfig, fixed: dict[str, Any]) -> None:
    """A setting that a `${...}` refers to is not fitted: its value is needed before the data.

    `fixed` is nested like the config, and has a value for each setting that may be fitted.
    """
    given = flatten(cast(dict[str, Any], OmegaConf.to_container(config)))
    referred = tuple(f"{key}." for key in _referred_keys(given))
    for key, value in flatten(fixed).items():
        if given.get(key) == FITTED and f"{key}.".startswith(referred):
            OmegaConf.update(config, key, value)


def _referred_keys(given: dict[str, Any]) -> Iterator[str]:
    for source, value in given.items():
        for dots, path in _REFERENCE.findall(str(value)):
            key = ".".join([*source.split(".")[: -len(dots)], path]) if dots else path
            yield key
            yield re.sub(r"^features\b", "model.input", key)  # which `features` follows
