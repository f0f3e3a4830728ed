"""From the survey of the training side to a value for each setting that is `fitted`."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from pipeline.config.settings import FITTED, Settings, flatten, open_keys
from pipeline.models.base.protocol import abilities
from pipeline.models.footprint import Footprint, Shape
from pipeline.training.estimator import estimator_for
from pipeline.utils.disk import read_json

VOCABULARIES = [step * 10**power for power in (5, 4, 3) for step in (10, 8, 6, 5, 4, 3, 2)]
MOST_STORED, MOST_MEMORY = 270e6, 1.5e9  # bytes that the vocabulary may add, on any machine
MOST_SEPARATE_NETWORKS = 12
MOST_DOCUMENTS_SHOWN, FEWEST_EPOCHS, MOST_EPOCHS = 500_000, 5, 30
LABEL_SMOOTHING = 0.2


def fitted(settings: Settings, survey: Path) -> Settings:
    if not settings.is_open:
        return settings
    found = read_json(survey / "survey.json")
    shape = Shape(**found["shape"])
    chosen = {key: found["tokenizer"][key] for key, value in settings.tokenizer if value == FITTED}
    tokenizer = settings.tokenizer.model_copy(update=chosen)
    settings = _with_training(settings, shape).model_copy(update={"tokenizer": tokenizer})
    if settings.features.max_features != FITTED:
        return settings
    terms = {"max_features": _vocabulary(settings, shape)}
    # The model's input follows, since a vocabulary that differs from it counts as typed.
    model = settings.model | {"input": settings.model["input"] | terms}
    features = settings.features.model_copy(update=terms)
    return settings.model_copy(update={"features": features, "model": model})


def choices(given: Settings, settled: Settings) -> dict[str, Any]:
    """By key, as one would type them."""
    before, after = flatten(given.resolved()), flatten(settled.resolved())
    before.pop("model.input.max_features", None)
    return {key: after[key] for key in before if before[key] == FITTED != after[key]}


def sizes(settings: Settings) -> list[Footprint]:
    """On a few kinds of data. A model with the same sizes gets the same vocabulary."""
    shapes = [Shape(1000, 1000, 10_000, *kind) for kind in product((3, 100, 1000), (False, True))]
    return [_footprint(_with_training(settings, shape), shape)(shape) for shape in shapes]


def _with_training(settings: Settings, shape: Shape) -> Settings:
    model = settings.model
    searched = model.get("search") or {} if settings.tune else {}
    samples = model.get("sampling_lambda") or "sampling_lambda" in searched
    values = {
        "max_epochs": max(FEWEST_EPOCHS, min(MOST_DOCUMENTS_SHOWN // shape.rows, MOST_EPOCHS)),
        "label_smoothing": 0.0 if shape.multilabel else LABEL_SMOOTHING,
        "shared": shape.multilabel and shape.classes > MOST_SEPARATE_NETWORKS and not samples,
    }
    return settings.model_copy(update={"model": model | {k: values[k] for k in open_keys(model)}})


def _footprint(settings: Settings, shape: Shape) -> Callable[[Shape], Footprint]:
    on_one_core = settings.model_copy(update={"n_jobs": 1})
    estimator = estimator_for(on_one_core, shape.classes, shape.multilabel)
    return abilities(estimator).footprint or (lambda _: Footprint(0, 0))


def _vocabulary(settings: Settings, shape: Shape) -> int:
    """The most terms that leave the model a handy size."""
    footprint = _footprint(settings, shape)

    def is_handy(terms: int) -> bool:
        bare, whole = footprint(shape), footprint(shape._replace(terms=terms))
        return (
            whole.stored - bare.stored <= MOST_STORED and whole.memory - bare.memory <= MOST_MEMORY
        )

    return next(filter(is_handy, VOCABULARIES), VOCABULARIES[-1])
