"""Hydra's own settings: which of them a config changes, and which of those can't be obeyed."""

import re
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from pipeline.config.grid import Grid, parse_grid
from pipeline.config.settings import flatten
from pipeline.errors import PipelineError

# These only describe a run, or have done their work once it is composed.
_WITHOUT_EFFECT = r"(runtime|overrides|searchpath|mode|job\.(name|config_name|override_dirname))\b"
_PARAMS = "sweeper.params"
_REFUSED = {
    "run.dir": "Set output_dir instead.",
    "job.chdir": "Jobs read your files from the working folder. Set output_dir instead.",
    "sweeper._target_": "List the values to sweep, or search them with tune=true.",
    "sweeper.max_batch_size": "Limit the launcher instead, as with hydra.launcher.n_jobs.",
    "help": "--help is topicbench's own.",
    "hydra_help": "--help is topicbench's own.",
}
_SAME_AS_UNSET = {"job.chdir": False, "sweep.dir": "${output_dir}/sweeps"}


def is_hydras(override: str) -> bool:
    return bool(re.match(r"\W*hydra[./]", override))


def changed_settings(config: DictConfig, defaults: DictConfig) -> dict[str, Any]:
    """Under `hydra.`, by dotted name. `defaults` is what Hydra composes with no config."""
    given, usual = _flat(config.hydra), _flat(defaults.hydra) | {"output_subdir": None}
    changed = {
        key: value
        for key, value in given.items()
        if value not in (usual.get(key), _SAME_AS_UNSET.get(key, usual.get(key)))
        and not re.match(_WITHOUT_EFFECT, key)
    }
    for name, remedy in _REFUSED.items():
        if any(f"{key}.".startswith(f"{name}.") for key in changed):
            typed = "hydra/sweeper" if name == "sweeper._target_" else f"hydra.{name}"
            raise PipelineError(f"{typed} is not supported. {remedy}")
    return changed


def swept_params(config: DictConfig) -> Grid:
    params = _flat(config.hydra.sweeper).items()
    return parse_grid(
        [f"{key.partition('.')[2]}={value}" for key, value in params if key.startswith("params.")]
    )


def needs_launcher(changed: dict[str, Any]) -> bool:
    """A launcher, even the basic one, is what obeys callbacks, logging and the job's settings."""
    return any(not key.startswith(_PARAMS) for key in changed)


def _flat(config: DictConfig) -> dict[str, Any]:
    return flatten(cast(dict[str, Any], OmegaConf.to_container(config)))
