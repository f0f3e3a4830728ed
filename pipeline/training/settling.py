"""A value for each setting that is `fitted`, from a survey of the training side."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from pipeline.config.settings import FITTED, Settings, flatten, open_keys
from pipeline.corpora.document import Corpus
from pipeline.models.base.protocol import abilities
from pipeline.models.footprint import Footprint, Shape
from pipeline.training.building import estimator_for
from pipeline.training.spec import Spec
from pipeline.training.tokenizer_search import choose_tokenizer

VOCABULARIES = [step * 10**power for power in (5, 4, 3) for step in (10, 8, 6, 5, 4, 3, 2)]
MOST_STORED, MOST_MEMORY = 270e6, 1.5e9  # bytes that the vocabulary may add, on any machine
MOST_SEPARATE_NETWORKS = 12
MOST_DOCUMENTS_SHOWN, FEWEST_EPOCHS, MOST_EPOCHS = 500_000, 5, 30
LABEL_SMOOTHING = 0.2
# Holds the labels that a document lacks at one level. Otherwise a shared network's outputs for rare
# labels drift with those that it is taught, and it falls far behind a linear model.
SHARED_SMOOTHING = 0.02


class Survey(NamedTuple):
    """What every model's settings need to know of the training side."""

    tokenizer: dict[str, Any]
    shape: Shape


def survey(settings: Settings, training: Corpus) -> Survey:
    texts, chosen = training.texts, {}
    given = {key: value for key, value in settings.tokenizer if value != FITTED}
    if len(given) < len(vars(settings.tokenizer)):
        times = training.times() if settings.split.by_time else None
        chosen = choose_tokenizer(given, texts, training.targets(), training.groups(), times)
    words = sum(len(text.split()) for text in texts)
    classes = len(training.all_classes)
    return Survey(chosen, Shape(len(texts), 0, words, classes, training.multilabel))


def settle(settings: Settings, found: Survey) -> Spec:
    chosen = {key: found.tokenizer[key] for key, value in settings.tokenizer if value == FITTED}
    tokenizer = settings.tokenizer.model_copy(update=chosen)
    settings = _with_training(settings, found.shape).model_copy(update={"tokenizer": tokenizer})
    if settings.features.max_features != FITTED:
        return Spec.of(settings)
    terms = {"max_features": _vocabulary(settings, found.shape)}
    # The model's input follows, since a vocabulary that differs from it counts as typed.
    model = settings.model | {"input": settings.model["input"] | terms}
    features = settings.features.model_copy(update=terms)
    return Spec.of(settings.model_copy(update={"features": features, "model": model}))


def fitted_values(given: Settings, settled: Settings) -> dict[str, Any]:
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
    shared = shape.multilabel and shape.classes > MOST_SEPARATE_NETWORKS and not samples
    is_shared = shared if model.get("shared") == FITTED else bool(model.get("shared"))
    values = {
        "max_epochs": max(FEWEST_EPOCHS, min(MOST_DOCUMENTS_SHOWN // shape.rows, MOST_EPOCHS)),
        "label_smoothing": SHARED_SMOOTHING * is_shared if shape.multilabel else LABEL_SMOOTHING,
        "shared": shared,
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
