"""From a model's config to an unfitted estimator."""

import re
from typing import Any

from hydra._internal.utils import _locate

from pipeline.config.compose import allow_plugins
from pipeline.config.settings import Settings
from pipeline.errors import PipelineError

_NOT_ARGUMENTS = ("_target_", "input", "search")


def build_estimator(settings: Settings, changes: dict[str, Any] | None = None) -> Any:
    """The model with the run's seed, cores and device, and with its settings checked."""
    allow_plugins(settings)
    name = f"model={settings.choices.model}"
    if "_target_" not in settings.model:
        raise PipelineError(f"{name} names no class. Add `_target_: module.Class` to its file.")
    try:
        estimator = _instantiate(settings.model | (changes or {}), settings)
    except (TypeError, ValueError) as error:
        reason = re.sub(r"The '(\w+)' parameter of \w+", r"model.\1", str(error))
        raise PipelineError(f"{name}: {reason}") from error
    if not hasattr(estimator, "predict_proba") and not hasattr(estimator, "decision_function"):
        raise PipelineError(f"{name} gives no scores. Add predict_proba or decision_function.")
    return estimator


def locate(target: str) -> Any:
    try:
        return _locate(target)  # `get_object` would also log the error
    except (ImportError, ValueError) as error:
        cause = error.__cause__ or error
        raise PipelineError(
            f"Can't import {target} ({cause}). Put its module in the working folder or the "
            "--config-dir folder, or install it."
        ) from error


def _instantiate(config: dict[str, Any], settings: Settings) -> Any:
    arguments = {
        key: _argument(value, settings)
        for key, value in config.items()
        if key not in _NOT_ARGUMENTS
    }
    built = locate(config["_target_"])(**arguments)
    if hasattr(built, "get_params"):
        from_run: dict[str, Any] = {"random_state": settings.seed, "device": settings.device}
        if config["_target_"].startswith("pipeline."):
            from_run["n_jobs"] = settings.n_jobs
        accepted = built.get_params(deep=False).keys() - arguments.keys()
        built.set_params(**{key: from_run[key] for key in accepted & from_run.keys()})
    if hasattr(built, "_parameter_constraints"):
        built._validate_params()
    return built


def _argument(value: Any, settings: Settings) -> Any:
    if isinstance(value, list):
        return [_argument(item, settings) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" not in value:
        return {key: _argument(item, settings) for key, item in value.items()}
    built = _instantiate(value, settings)
    # A whole model config inside another is a member of an ensemble.
    return {"estimator": built, "input": value["input"]} if "input" in value else built
