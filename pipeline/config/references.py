"""A setting that a user's `${...}` refers to is not fitted: its value is needed before the data."""

import re
from collections.abc import Iterator
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from pipeline.config.settings import FITTED, flatten

_REFERENCE = re.compile(r"\$\{(?:oc\.select:)?(\.*)([\w.]+)[},]")


def fix_referred(config: DictConfig, fixed: dict[str, Any]) -> None:
    """`fixed` is nested like the config, and has a value for each setting that may be fitted."""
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
