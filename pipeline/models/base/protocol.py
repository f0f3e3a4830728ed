"""All that the pipeline asks of a model, ours or a user's.

docs/guides/plugins.md lists the part that is public. The rest serves our own models.

A model has `get_params`, `fit`, `predict`, and `predict_proba` or `decision_function`. The rest
is optional: attributes named as in `Abilities`, and arguments of `fit` named as in `FitContext`.
Its parameters `random_state`, `device` and `n_jobs` come from the run.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from pipeline.models.footprint import Footprint, Shape

Scorer = Callable[[Any], np.ndarray]
TextVectors = Callable[[list[str]], np.ndarray]
Progress = Callable[[int, int, str], None]  # how many are done, of how many, such as "epochs"

MANY_CLASSES = 150  # with more, a model may have a stand-in


@dataclass(frozen=True)
class Abilities:
    # What it is fitted to.
    takes_text: bool = False  # a list of strings, and never a matrix
    takes_columns: bool = False  # the features of `data.columns`; see `columns.py`
    fits_label_matrix: bool = False  # all labels at once, and not one copy per class
    check_parameters: Callable[[], None] | None = None  # raises ValueError, before any work
    check_device: Callable[[], None] | None = None  # likewise, on the machine that will train
    footprint: Callable[[Shape], Footprint] | None = None  # so that a fit too large is not begun
    for_many_classes: Callable[[bool], Any] | None = None  # a stand-in; is told if multi-label

    # How it uses cores.
    thread_safe: bool = False  # copies may be fitted in threads, rather than in processes
    multithreaded: bool = False  # BLAS and OpenMP get the run's cores, rather than one

    # How it scores.
    predict_proba: Scorer | None = None
    decision_function: Scorer | None = None
    predict_log_odds: Scorer | None = None  # for explanations, where probabilities saturate
    labels_from_scores: Scorer | None = None  # `predict`, without scoring a second time
    scores_and_labels: Callable[[Any], tuple[np.ndarray, np.ndarray]] | None = None
    always_labelled_: bool = False  # one that passes no tuned threshold gets its likeliest label
    sets_threshold: bool = False  # for several labels, so that it need not be fitted again for one
    # Of unit length. These, and not words, then tell which texts are alike or out of scope.
    text_vectors: TextVectors | None = None
    affordable_texts: Callable[[list[str]], int] | None = None  # of a pool, for a slow encoder
    # A value for each "auto" that few labels can't settle, given the texts with the pool's.
    params_for_few_labels: Callable[[list[str]], dict[str, Any]] | None = None

    # How it is stored.
    save: Callable[[Path], None] | None = None
    load: Callable[[Path], Any] | None = None  # a class method
    needs_libraries: Sequence[str] = ()  # to predict, as pip names them

    # What it has to tell once fitted.
    chosen_: Mapping[str, Any] = field(default_factory=dict)  # what it settled for itself
    chosen_in_parts: Callable[[], dict[str, Any]] | None = None  # `best_params` of inner copies
    history_: Sequence[Mapping[str, float]] = ()  # a row per epoch or iteration
    n_steps_: int = 0
    export_text: Callable[[list[str], list[str]], str] | None = None  # given terms and classes
    top_terms: Callable[[list[str], int], dict[Any, list[list[str]]]] | None = None

    @property
    def gives_scores(self) -> bool:
        return bool(self.predict_proba or self.decision_function)


def abilities(estimator: Any) -> Abilities:
    found = {each.name: getattr(estimator, each.name, None) for each in fields(Abilities)}
    if _first_defined(estimator, "labels_from_scores", "predict") == "predict":
        del found["labels_from_scores"]  # it stands for the `predict` that a subclass replaced
    return Abilities(**{name: value for name, value in found.items() if value is not None})


def best_params(fitted: Any) -> dict[str, Any]:
    """Each parameter that was "auto" and that the model chose, by its path in `set_params`.

    Parts that are fitted in place count too, such as a Pipeline's steps.
    """
    params = fitted.get_params()
    parts = {"": fitted} | {f"{path}__": it for path, it in params.items() if _is_estimator(it)}
    best = {}
    for prefix, part in parts.items():
        able = abilities(part)
        for name, value in able.chosen_.items():
            given = params.get(prefix + name)
            if isinstance(given, str) and given == "auto":
                best[prefix + name] = value.item() if isinstance(value, np.generic) else value
        if able.chosen_in_parts:
            best |= {prefix + path: value for path, value in able.chosen_in_parts().items()}
    return best


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def for_classes(estimator: Any, classes: int, multilabel: bool, n_jobs: int) -> Any:
    """The estimator, or its stand-in. A subclass may fit in its own way, so it inherits none."""
    if classes <= MANY_CLASSES or "for_many_classes" not in vars(type(estimator)):
        return estimator
    stand_in = estimator.for_many_classes(multilabel)
    return stand_in.set_params(n_jobs=n_jobs) if "n_jobs" in stand_in.get_params() else stand_in


class CheckpointStore(Protocol):
    """Holds values across an interruption, for a fit with the same settings, data and code."""

    def get(self, name: str) -> Any: ...  # None if nothing was kept

    def keep(self, name: str, value: Any) -> None: ...

    def within(self, name: str) -> "CheckpointStore": ...  # a separate one, for a part of the model


class _KeepsNothing:
    """For a fit that is never resumed, such as a fold's."""

    def get(self, name: str) -> None:
        return None

    def keep(self, name: str, value: Any) -> None:
        pass

    def within(self, name: str) -> CheckpointStore:
        return self


@dataclass(frozen=True)
class FitContext:
    """What a run offers. `fit` gets each that it has an argument for, if the run has one."""

    groups: np.ndarray | None = None  # a number per row; equal ones must share a fold
    unlabelled: Any = None  # more rows like X, which have no labels
    progress: Progress | None = None
    checkpoints: CheckpointStore | None = None
    # After a split by time: a float per row, or NaN. Only earlier rows may predict a row.
    times: np.ndarray | None = None

    def fit(self, estimator: Any, X: Any, y: np.ndarray) -> None:
        estimator.fit(X, y, **self.arguments_for(estimator.fit))

    def arguments_for(self, method: Callable) -> dict[str, Any]:
        wanted = signature(method).parameters
        given = {name: it for name, it in vars(self).items() if name in wanted and it is not None}
        if "checkpoints" in wanted and wanted["checkpoints"].default is Parameter.empty:
            given.setdefault("checkpoints", _KeepsNothing())
        return given

    def rows(self, rows: np.ndarray) -> "FitContext":
        """For a fit to these rows alone."""
        return replace(
            self,
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )


def asks_for(estimator: Any, name: str) -> bool:
    return name in signature(estimator.fit).parameters


def no_progress(done: int, total: int, unit: str) -> None:
    pass


def count_rows(X: Any) -> int:
    return len(X) if isinstance(X, list) else X.shape[0]


def _first_defined(estimator: Any, *names: str) -> str | None:
    """Which of the names the most derived class defines; of two in one class, the earlier."""
    classes = type(estimator).__mro__
    return next((name for cls in classes for name in names if name in vars(cls)), None)
