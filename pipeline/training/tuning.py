"""Choosing settings and thresholds. This module is only ever given the training side."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pipeline.config.settings import Settings
from pipeline.corpora.splits import VALIDATION_SHARE, holdout, kfold
from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import RANKING, find_metric, overall_scores
from pipeline.training.cross_validation import Fold, HeldOut
from pipeline.training.dataset import Dataset
from pipeline.training.search_space import Alternatives, Range, search_space
from pipeline.utils.progress import progress_bar
from pipeline.utils.terminal import say


@dataclass
class Tuning:
    changes: dict[str, Any] = field(default_factory=dict)  # the best trial's settings
    thresholds: np.ndarray | None = None
    trials: list[dict[str, Any]] = field(default_factory=list)


def tune(settings: Settings, training: Dataset, pool: Dataset | None = None) -> Tuning:
    validator = _Validator(settings, training, pool)
    tuning = Tuning()
    if settings.tune:
        tuning.trials = _search(settings, validator)
        tuning.changes = max(tuning.trials, key=validator.merit)["params"]
        say(f"Best on validation data: {tuning.changes or 'the settings as given'}")
    if settings.tuning.thresholds:
        tuning.thresholds = validator.predict(tuning.changes).best_thresholds()
    return tuning


class _Validator:
    def __init__(self, settings: Settings, training: Dataset, pool: Dataset | None) -> None:
        self.metric = find_metric(settings.metric or "micro_f1")
        count, corpus = settings.tuning.folds, training.corpus
        splits = (
            [kfold(corpus, count, fold, settings.seed) for fold in range(count)]
            if count > 1
            else [holdout(corpus, VALIDATION_SHARE, settings.seed)]
        )
        if not all(len(split.test) for split in splits):
            raise PipelineError("There are too few training documents to tune on. Turn it off.")
        self.folds = [Fold(settings, training, split, pool) for split in splits]

    def predict(self, changes: dict[str, Any]) -> HeldOut:
        return HeldOut.joined(fold.predict(fold.fit(changes)) for fold in self.folds)

    def merit(self, trial: dict[str, Any]) -> float:
        return self.metric.merit(trial["scores"][self.metric.name])

    def trial(self, changes: dict[str, Any]) -> dict[str, Any]:
        started = time.monotonic()
        _, true, _, chosen = self.predict(changes)
        scores = {
            key: value for key, value in overall_scores(true, chosen).items() if key in RANKING
        }
        return {"params": changes, "scores": scores, "seconds": time.monotonic() - started}


def _search(settings: Settings, validator: _Validator) -> list[dict[str, Any]]:
    """The first trial is the settings as given, so tuning never picks worse ones."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space, budget = search_space(settings), settings.tuning
    sampler = optuna.samplers.TPESampler(seed=settings.seed, n_startup_trials=5)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    deadline = time.monotonic() + (budget.seconds or np.inf)
    trials = []
    with progress_bar("Tuning", budget.trials, "trial") as bar:
        trials.append(validator.trial({}))
        for _ in range(budget.trials - 1):
            bar.update()
            if time.monotonic() > deadline:
                break
            attempt = study.ask()
            changes = {key: _suggest(attempt, key, entry) for key, entry in space.items()}
            earlier = next((trial for trial in trials if trial["params"] == changes), None)
            try:
                result = earlier or validator.trial(changes)
            except PipelineError as error:  # such as a learning rate that diverges
                say(f"Skipping {changes}: {error}")
                study.tell(attempt, min(0.0, *map(validator.merit, trials)))
                continue
            study.tell(attempt, validator.merit(result))
            if not earlier:
                trials.append(result)
    return trials


def _suggest(attempt: Any, key: str, dimension: Range | Alternatives) -> Any:
    if isinstance(dimension, Alternatives):  # by position, since Optuna can't store a list
        return dimension.choices[attempt.suggest_categorical(key, range(len(dimension.choices)))]
    whole = isinstance(dimension.low, int) and isinstance(dimension.high, int)
    suggest = attempt.suggest_int if whole else attempt.suggest_float
    return suggest(key, dimension.low, dimension.high, log=dimension.log)
