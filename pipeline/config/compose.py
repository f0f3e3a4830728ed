"""Hydra's composition, with its errors put in a user's terms."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from pydantic import ValidationError
from yaml import YAMLError

from pipeline.config.hydra_internals import config_loader, hydra_defaults
from pipeline.config.launching import changed_settings
from pipeline.config.recipe import fix_referred, packaged, with_recipe
from pipeline.config.settings import FITTED, FeatureSettings, Settings, describe_invalid, flatten
from pipeline.errors import PipelineError
from pipeline.utils.sources import CONF

PROJECT_MARK = ".topicbench"  # in a conf/ that `init` wrote; any other belongs to another program
GROUPS = ("model", "data", "split", "tokenizer", "features", "recipe", "experiment")
_SET_IN_MAIN_FILE = {"data.name", "data.classes"}
_SET_IN_MAIN_FILE |= {"split.train_size", "split.per_class", "split.validation"}
# What `auto` stands for. `dvc exp run -S` resolves a file alone, and fails on such interpolations.
_AUTOMATIC = {
    "split.seed": "${seed}",
    "model.members.embeddings.input.cache": "${output_dir}/cache/embeddings",
    "model.cache": "${output_dir}/cache/embeddings",
    **{f"features.{key}": f"${{model.input.{key}}}" for key in FeatureSettings.model_fields},
}


class UnknownKeyError(PipelineError):
    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(f"There is no setting {key}.{suggestion(key, known)} See --help.")
        self.key = key


class Composer:
    """Composes conf/, and a user's own folder of configs, without touching Hydra's globals."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        version.setbase("1.3")
        setup_globals()
        own = Path("conf").resolve()
        # A project's own conf/ comes first. Ours still supplies the choices of later releases.
        self.bases = [own, CONF] if (own / PROJECT_MARK).exists() else [CONF]
        self.added: list[Path] = []
        if config_dir is not None:
            if not (folder := Path(config_dir).expanduser().resolve()).is_dir():
                raise PipelineError(f"--config-dir {config_dir} is not a folder. Check the path.")
            self.added += {folder} - {base.resolve() for base in self.bases}
        users = [*self.bases[:-1], *self.added]
        self.plugin_dirs = tuple(str(path) for one in users for path in (one, one.parent))
        self.loader = config_loader(*self.bases, *self.added)

    def options(self, group: str) -> dict[str, Path]:
        folders = [*reversed(self.bases), *self.added]
        files = (file for folder in folders for file in (folder / group).glob("*.yaml"))
        return {file.stem: file for file in sorted(files, key=lambda file: file.stem)}

    def config(self, overrides: Sequence[str]) -> DictConfig:
        try:
            config = self.loader.load_configuration("config", list(overrides), RunMode.RUN)
        except MissingConfigException as error:
            raise self._missing_option(error) from error
        except (HydraException, YAMLError) as error:
            if not (unknown := re.match(r"Could not override '([\w.]+)'", str(error))):
                raise PipelineError(f"The settings can't be composed: {_cause(error)}") from error
            if not self._is_later_than_project(key := unknown[1]):
                raise self._unknown_key(key, overrides) from error
            return self.config([f"+{it}" if it.startswith(f"{key}=") else it for it in overrides])
        self._refuse_shadowed(config.hydra.runtime.choices)
        self._refuse_overruled(overrides)
        self._apply_recipe(config)
        _link_automatic(config)
        return config

    def hydra_changes(self, config: DictConfig) -> dict[str, Any]:
        return changed_settings(config, hydra_defaults())

    def settings(self, overrides: Sequence[str]) -> Settings:
        return self.settings_of(self.config(overrides))

    def settings_of(self, config: DictConfig) -> Settings:
        choices = {name: config.hydra.runtime.choices[name] for name in ("model", "data", "split")}
        try:
            values = _resolve(config)
            # By its name, since a project's copy of the recipe may be older than the rule.
            if config.hydra.runtime.choices.get("recipe") not in (None, "paper"):
                values["fits_decision_rule"] = True
            settings = Settings.model_validate(
                {"choices": choices, "plugin_dirs": self.plugin_dirs} | values
            )
        except MissingMandatoryValue as error:
            raise PipelineError(f"{error.full_key} is needed. Add {error.full_key}=...") from error
        except OmegaConfBaseException as error:
            remedy = "For the very characters ${, type \\${ in single quotes."
            raise PipelineError(f"{error.full_key}: {_cause(error)}. {remedy}") from error
        except ValidationError as error:
            raise PipelineError(describe_invalid(error)) from error
        if settings.features.weighting != "documents" or settings.pool:
            return settings
        # A model that reads the texts themselves gains nothing from a search for its tokenizer.
        words = packaged("tokenizer", "words") | {"fold": packaged("recipe", "fitted")["fold"]}
        plain = {key: words[key] for key, value in settings.tokenizer if value == FITTED}
        return settings.model_copy(
            update={"tokenizer": settings.tokenizer.model_copy(update=plain)}
        )

    def _apply_recipe(self, config: DictConfig) -> None:
        paper = packaged("recipe", "paper")
        recipe = paper | dict(config.get("recipe") or {})
        fixed = {}
        for key in ("model", "features", "tokenizer"):
            if isinstance(node := config.get(key), DictConfig):
                given = OmegaConf.to_container(node)
                config[key] = with_recipe(given, recipe, paper)
                fixed[key] = with_recipe(given, paper, paper)
        fixed["tokenizer"] = with_recipe(packaged("tokenizer", "words"), paper, paper)
        fix_referred(config, fixed)

    def _is_later_than_project(self, key: str) -> bool:
        """A project's copy of conf/ lacks the settings for files that came after its `init`."""
        later = {*flatten({"data": packaged("data", "files")}), *_SET_IN_MAIN_FILE}
        return len(self.bases) > 1 and key in later

    def _missing_option(self, error: MissingConfigException) -> PipelineError:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        if name.startswith("submitit"):
            return PipelineError(
                f'{name} needs an extra. In the project folder, run: pip install ".[slurm]"'
            )
        options = self.loader.get_group_options(group)
        return PipelineError(
            f"There is no {group}={name}.{suggestion(name, options)} "
            f"Choose from: {', '.join(options)}."
        )

    def _unknown_key(self, key: str, overrides: Sequence[str]) -> UnknownKeyError:
        groups = [override for override in overrides if override.partition("=")[0] in GROUPS]
        known = flatten(cast(dict[str, Any], OmegaConf.to_container(self.config(groups))))
        return UnknownKeyError(key, [*GROUPS, *known])

    def _refuse_shadowed(self, choices: DictConfig) -> None:
        for folder in self.added:
            for name in (f"{group}/{choices.get(group)}.yaml" for group in GROUPS):
                if (folder / name).exists() and any((base / name).exists() for base in self.bases):
                    raise PipelineError(
                        f"{folder / name} has the name of a built-in choice, which Hydra would "
                        "use instead. Rename your file."
                    )

    def _refuse_overruled(self, overrides: Sequence[str]) -> None:
        """config.yaml is read first, so the files of the groups overrule what it says of them."""
        if not self._written_for_groups:
            return
        groups = [override for override in overrides if override.partition("=")[0] in GROUPS]
        composed = self.loader.load_configuration("config", groups, RunMode.RUN)
        values = flatten(cast(dict[str, Any], OmegaConf.to_container(composed)))
        for key, value in self._written_for_groups.items():
            if key in GROUPS or key not in values or values[key] != value:
                setting = f"{key}={'null' if value is None else value}"
                for_dvc = f"models=[{value}]" if key == "model" else f'overrides=["{setting}"]'
                raise PipelineError(
                    f"{setting} has no effect at the top level of conf/config.yaml, so undo that "
                    f"edit. Type it after `python -m pipeline`, or for DVC use: dvc exp run -S "
                    f"'conf/config.yaml:dvc.{for_dvc}'"
                )

    @cached_property
    def _written_for_groups(self) -> dict[str, Any]:
        files = (base / "config.yaml" for base in self.bases)
        written = OmegaConf.load(next(filter(Path.exists, files)))
        values = flatten(cast(dict[str, Any], OmegaConf.to_container(written)))
        return {
            key: value
            for key, value in values.items()
            if key.partition(".")[0] in GROUPS and key not in _SET_IN_MAIN_FILE
        }


def suggestion(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {match}?" for match in get_close_matches(name, list(known), 1))


def _link_automatic(config: DictConfig) -> None:
    for key, interpolation in _AUTOMATIC.items():
        with suppress(OmegaConfBaseException):  # it is named later, with the other settings' faults
            if key == "model.cache" and not str(config.model._target_).startswith("pipeline."):
                continue  # a plug-in's `auto` is its own
            if OmegaConf.select(config, key) == "auto":
                OmegaConf.update(config, key, interpolation)


def _resolve(config: DictConfig) -> dict[str, Any]:
    ours = [str(key) for key in config if key not in ("hydra", "dvc", "sweeps", "recipe")]
    shared = HydraConfig.instance()  # where ${hydra:...} looks
    callers, shared.cfg = shared.cfg, cast(Any, config)
    try:
        copy = OmegaConf.masked_copy(config, ours)
        if isinstance(copy.output_dir, str):
            folder = str(Path(copy.output_dir).expanduser().absolute())
            copy.output_dir = config.hydra.runtime.output_dir = folder.replace("${", "\\${")
        values = OmegaConf.to_container(copy, resolve=True, throw_on_missing=True)
    finally:
        shared.cfg = callers
    return cast(dict[str, Any], values)


def _cause(error: BaseException) -> str:
    lines = str(error.__cause__ or error).split("full_key")[0].split("\nSee https")[0]
    return " ".join(lines.split())
