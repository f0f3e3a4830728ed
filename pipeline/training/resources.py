"""Stopping before a fit that this machine has no room for, with the setting that would help."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline.config.settings import Settings
from pipeline.errors import PipelineError
from pipeline.models.base.protocol import abilities
from pipeline.models.footprint import Footprint, Shape
from pipeline.training.building import estimator_for
from pipeline.utils.machine import free_disk, free_memory

ROUND_NUMBERS = [step * 10**power for power in range(7, 2, -1) for step in (5, 2, 1)]


def shape_of(X: Any, classes: int, multilabel: bool) -> Shape:
    if isinstance(X, list):
        return Shape(len(X), 0, sum(len(text.split()) for text in X), classes, multilabel)
    return Shape(X.shape[0], X.shape[1], X.size, classes, multilabel)


def check_resources(settings: Settings, shape: Shape, saved: float = 0) -> None:
    """`saved` is how many bytes of the model need no more disk, as after an interruption."""
    folder = _nearest_folder(settings.output_dir)
    free = Footprint(free_memory(), free_disk(folder) + saved)

    def need(settings: Settings, shape: Shape) -> Footprint:
        estimator = estimator_for(settings, shape.classes, shape.multilabel)
        footprint = abilities(estimator).footprint
        return footprint(shape) if footprint else Footprint(0, 0)

    def fits(need: Footprint) -> bool:
        return need.memory <= free.memory and need.stored <= free.stored

    if fits(needed := need(settings, shape)):
        return
    if needed.memory > free.memory:
        lack = f"{_size(needed.memory)} of memory, and {_size(free.memory)} is free"
    else:
        lack = f"{_size(needed.stored)} on disk, and {folder} has {_size(free.stored)} free"
    helpful = (typed for typed, to, size in _smaller(settings, shape) if fits(need(to, size)))
    remedy = next(map("{} would fit.".format, helpful), "Make room, or choose a smaller model.")
    raise PipelineError(
        f"model={settings.choices.model} would need about {lack}, for {shape.rows:,} documents "
        f"in {shape.classes:,} classes. {remedy}"
    )


def _smaller(settings: Settings, shape: Shape) -> Iterator[tuple[str, Settings, Shape]]:
    """What to type, with the settings and shape that it gives. The least harmful come first."""
    if shape.multilabel and settings.model.get("shared") is False:
        sharing = {"shared": True, "sampling_lambda": 0.0}
        typed = "model.shared=true"
        if settings.model.get("sampling_lambda"):
            typed += " model.sampling_lambda=0"
        yield typed, settings.model_copy(update={"model": settings.model | sharing}), shape
    yield "n_jobs=1", settings.model_copy(update={"n_jobs": 1}), shape
    for terms in (each for each in ROUND_NUMBERS if each < shape.terms):
        yield f"features.max_features={terms}", settings, shape._replace(terms=terms)
    for rows in (each for each in ROUND_NUMBERS if each < shape.rows):
        fewer = shape._replace(rows=rows, entries=shape.entries * rows // shape.rows)
        yield f"A file of {rows:,} documents, or split.train_size={rows},", settings, fewer


def _nearest_folder(path: Path) -> Path:
    return next(filter(Path.exists, (path.absolute(), *path.absolute().parents)))


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
