"""From a model's config to an unfitted estimator."""

import re
from functools import partial
from inspect import signature
from typing import Any

from pipeline.config.settings import Settings, open_keys
from pipeline.config.targets import allow_plugins, prepared
from pipeline.errors import PipelineError
from pipeline.models.base.parameters import check_before_fitting
from pipeline.models.base.protocol import abilities, asks_for, for_classes
from pipeline.models.one_vs_rest import OneVsRest
from pipeline.utils.processes import count_cores

_ASKS = "takes_columns"  # in a model's file, for a class that can't declare it


def build_estimator(settings: Settings) -> Any:
    """The model with the run's seed, cores and device, and with its settings checked."""
    allow_plugins(settings)
    name = f"model={settings.choices.model}"
    if "_target_" not in settings.model:
        raise PipelineError(f"{name} names no class. Add `_target_: module.Class` to its file.")
    try:
        estimator = _instantiate(settings.model, settings)
        if hasattr(estimator, "get_params"):
            _give_cores(estimator, settings.model, count_cores(settings.n_jobs))
    except (TypeError, ValueError) as error:
        reason = re.sub(r"The '(\w+)' parameter of \w+", r"model.\1", str(error))
        raise PipelineError(f"{name}: {reason}") from error
    able = abilities(estimator)
    if able.takes_text and settings.features.weighting != "documents":
        raise PipelineError(
            f"{name} takes text, and features.weighting={settings.features.weighting} is a matrix. "
            "Use features=documents, or add /features/documents@input to its file's defaults."
        )
    if settings.data.get("columns") and not (able.takes_columns or settings.model.get(_ASKS)):
        raise PipelineError(
            f"{name} can't use data.columns. Use svm, maxent, drn, stack or embed, or leave the "
            "columns out. A model of your own can ask for them with takes_columns."
        )
    if not able.gives_scores:
        raise PipelineError(f"{name} gives no scores. Add predict_proba or decision_function.")
    return estimator


def estimator_for(settings: Settings, classes: int, multilabel: bool) -> Any:
    """What is fitted to such documents: the model, its stand-in, or a copy for each label."""
    estimator, cores = build_estimator(settings), count_cores(settings.n_jobs)
    estimator = for_classes(estimator, classes, multilabel, cores)
    able = abilities(estimator)
    if not multilabel or able.fits_label_matrix:
        return estimator
    side_by_side = 1 if able.multithreaded else max(1, min(cores, classes))
    each = settings.model_copy(update={"n_jobs": cores // side_by_side})
    return OneVsRest(build_estimator(each), side_by_side)


def native_threads(estimator: Any, n_jobs: int) -> int:
    """For BLAS and OpenMP: one unless the model asks for more, so that sums run in one order."""
    each = estimator.estimator if isinstance(estimator, OneVsRest) else estimator
    return count_cores(n_jobs) if abilities(each).multithreaded else 1


def reads_pool(settings: Settings) -> bool:
    """Whether unlabelled documents can change the model: by self-training, or in its `fit`."""
    if settings.compared_answers:
        return False
    return bool(settings.pool) or asks_for(build_estimator(settings), "unlabelled")


def _instantiate(config: dict[str, Any], settings: Settings) -> Any:
    # Until a value is settled, the class's default stands in, so that the rest can be checked.
    unsettled = open_keys(config)
    arguments = {k: v for k, v in config.items() if not _is_ours(k, v) and k not in unsettled}
    call = prepared(arguments, partial(_part, settings=settings))
    built = call()
    if isinstance(built, type):  # as hydra.utils.get_class gives
        return built
    if hasattr(built, "get_params"):
        from_run: dict[str, Any] = {"random_state": settings.seed, "device": settings.device}
        given = [*call.keywords, *list(signature(call.func).parameters)[: len(call.args)]]
        accepted = built.get_params(deep=False).keys() - given
        built.set_params(**{key: from_run[key] for key in accepted & from_run.keys()})
    check_before_fitting(built)
    return built


def _part(config: dict[str, Any], settings: Settings) -> Any:
    if config.get("_partial_"):
        return prepared(config, partial(_part, settings=settings))
    built = _instantiate(config, settings)
    # A whole model config inside another is a member of an ensemble.
    is_member = _is_ours("input", config.get("input"))
    return {"estimator": built, "input": config["input"]} if is_member else built


def _is_ours(key: str, value: Any) -> bool:
    """Not an argument of the class, as a vectorizer's `input: content` is."""
    return key in ("search", "learn_from_pool", _ASKS) or (
        key == "input" and isinstance(value, dict)
    )


def _give_cores(estimator: Any, config: dict[str, Any], cores: int) -> None:
    """To the outermost parts that have `n_jobs`, unless the config sets it."""
    keys = [key for key in estimator.get_params() if key.rpartition("__")[2] == "n_jobs"]
    depth = min((key.count("__") for key in keys), default=0)
    if "n_jobs" not in config and not (depth and "'n_jobs'" in repr(config)):
        estimator.set_params(**{key: cores for key in keys if key.count("__") == depth})
