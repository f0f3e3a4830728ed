"""From the survey of the training side to a value for each setting that is `fitted`."""

from pathlib import Path
from typing import Any

from pipeline.classifier.estimator import estimator_for
from pipeline.config.settings import FITTED, Settings, flatten
from pipeline.disk import read_json
from pipeline.errors import PipelineError
from pipeline.models.footprint import Shape
from pipeline.models.protocol import abilities

VOCABULARIES = [step * 10**power for power in (5, 4, 3) for step in (10, 8, 6, 5, 4, 3, 2)]
MOST_STORED, MOST_MEMORY = 270e6, 1.5e9  # bytes that the vocabulary may add, on any machine
MOST_SEPARATE_NETWORKS = 12
MOST_DOCUMENTS_SHOWN, FEWEST_EPOCHS, MOST_EPOCHS = 500_000, 5, 30
LABEL_SMOOTHING = 0.2


def fitted(settings: Settings, survey: Path) -> Settings:
    if not settings.is_open:
        return settings
    found = read_json(survey / "survey.json")
    shape, model = Shape(**found["shape"]), dict(settings.model)
    for key in (key for key in model if model[key] == FITTED):
        model[key] = _for_training(key, shape, settings)
    chosen = {
        k: v for k, v in found["tokenizer"].items() if getattr(settings.tokenizer, k) == FITTED
    }
    tokenizer = settings.tokenizer.model_copy(update=chosen)
    settings = settings.model_copy(update={"model": model, "tokenizer": tokenizer})
    if settings.features.max_features != FITTED:
        return settings
    features = settings.features.model_copy(update={"max_features": _vocabulary(settings, shape)})
    return settings.model_copy(update={"features": features})


def choices(given: Settings, settled: Settings) -> dict[str, Any]:
    """By key, as one would type them."""
    before, after = flatten(given.resolved()), flatten(settled.resolved())
    return {key: after[key] for key in before if before[key] == FITTED != after[key]}


def _for_training(key: str, shape: Shape, settings: Settings) -> Any:
    match key:
        case "shared":
            is_many = shape.multilabel and shape.classes > MOST_SEPARATE_NETWORKS
            return is_many and not settings.model.get("sampling_lambda")
        case "max_epochs":
            return max(FEWEST_EPOCHS, min(MOST_DOCUMENTS_SHOWN // shape.rows, MOST_EPOCHS))
        case "label_smoothing":
            return 0.0 if shape.multilabel else LABEL_SMOOTHING
    raise PipelineError(f"model.{key} can't be {FITTED}. Give it a value.")


def _vocabulary(settings: Settings, shape: Shape) -> int:
    """The most terms that leave the model a handy size."""
    on_one_core = settings.model_copy(update={"n_jobs": 1})
    footprint = abilities(estimator_for(on_one_core, shape.classes, shape.multilabel)).footprint

    def is_handy(terms: int) -> bool:
        if not footprint:
            return True
        bare, whole = footprint(shape), footprint(shape._replace(terms=terms))
        return (
            whole.stored - bare.stored <= MOST_STORED and whole.memory - bare.memory <= MOST_MEMORY
        )

    return next(filter(is_handy, VOCABULARIES), VOCABULARIES[-1])
