"""The estimator that is fitted to a corpus: as configured, once per label, or a stand-in."""

from typing import Any

from pipeline.config.settings import Settings
from pipeline.models.base.protocol import abilities, for_classes
from pipeline.models.one_vs_rest import OneVsRest
from pipeline.training.building import build_estimator
from pipeline.utils.processes import count_cores


def estimator_for(
    settings: Settings, classes: int, multilabel: bool, changes: dict[str, Any] | None = None
) -> Any:
    estimator, cores = build_estimator(settings, changes), count_cores(settings.n_jobs)
    estimator = for_classes(estimator, classes, multilabel, cores)
    able = abilities(estimator)
    if not multilabel or able.fits_label_matrix:
        return estimator
    side_by_side = 1 if able.multithreaded else max(1, min(cores, classes))
    each = settings.model_copy(update={"n_jobs": cores // side_by_side})
    return OneVsRest(build_estimator(each, changes), side_by_side)


def native_threads(estimator: Any, n_jobs: int) -> int:
    """For BLAS and OpenMP: one unless the model asks for more, so that sums run in one order."""
    each = estimator.estimator if isinstance(estimator, OneVsRest) else estimator
    return count_cores(n_jobs) if abilities(each).multithreaded else 1
