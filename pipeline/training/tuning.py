"""The search for a model's settings. It is only ever given the training side."""

import time
from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np

from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import RANKING, find_metric, overall_scores
from pipeline.training.building import estimator_for
from pipeline.training.dataset import Dataset
from pipeline.training.decision_rule import RuleSearch
from pipeline.training.fit import (
    candidate_rules,
    cross_val_predict,
    is_always_labelled,
    without_thresholds,
)
from pipeline.training.folds import Purpose, inner_folds
from pipeline.training.search_space import Alternatives, Range, search_space
from pipeline.training.spec import Spec
from pipeline.utils.progress import progress_bar
from pipeline.utils.terminal import say


class Trial(TypedDict):
    params: dict[str, Any]
    scores: dict[str, float]
    seconds: float


def tune(
    spec: Spec, training: Dataset, pool: Dataset | None = None
) -> tuple[dict[str, Any], list[Trial]]:
    """The best trial's settings, and every trial."""
    folds = inner_folds(spec, training, Purpose.TUNING, pool) if training else []
    if not folds:
        raise PipelineError("There are too few training documents to tune on. Turn it off.")
    metric = find_metric(spec.metric or "micro_f1")
    classes, multilabel = len(training.corpus.classes), training.corpus.multilabel
    rules = candidate_rules(spec, estimator_for(spec, classes, multilabel), multilabel)

    def attempt(params: dict[str, Any]) -> Trial:
        started = time.monotonic()
        held = cross_val_predict(without_thresholds(spec).with_tuned(params), training, folds)
        answers = held.chosen
        if rules:  # or else settings would win that only move the model's own threshold
            search = RuleSearch(held, metric.name, is_always_labelled(spec, training))
            answers = search.best(rules)[1]
        scores = overall_scores(held.true, answers)
        ranking = {name: score for name, score in scores.items() if name in RANKING}
        return Trial(params=params, scores=ranking, seconds=time.monotonic() - started)

    def merit(trial: Trial) -> float:
        return metric.merit(trial["scores"][metric.name])

    trials = _search(spec, attempt, merit)
    best_params = max(trials, key=merit)["params"]
    say(f"Best on validation data: {best_params or 'the settings as given'}")
    return best_params, trials


def _search(
    spec: Spec, attempt: Callable[[dict[str, Any]], Trial], merit: Callable[[Trial], float]
) -> list[Trial]:
    """The first trial is the settings as given, so tuning never picks worse ones."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space, budget = search_space(spec), spec.tuning
    sampler = optuna.samplers.TPESampler(seed=spec.seed, n_startup_trials=5)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    deadline = time.monotonic() + (budget.seconds or np.inf)
    with progress_bar("Tuning", budget.trials, "trial") as bar:
        trials = [attempt({})]
        for _ in range(budget.trials - 1):
            bar.update()
            if time.monotonic() > deadline:
                break
            asked = study.ask()
            params = {key: _suggest(asked, key, entry) for key, entry in space.items()}
            earlier = next((trial for trial in trials if trial["params"] == params), None)
            try:
                result = earlier or attempt(params)
            except PipelineError as error:  # such as a learning rate that diverges
                say(f"Skipping {params}: {error}")
                study.tell(asked, min(0.0, *map(merit, trials)))
                continue
            study.tell(asked, merit(result))
            if not earlier:
                trials.append(result)
    return trials


def _suggest(asked: Any, key: str, dimension: Range | Alternatives) -> Any:
    if isinstance(dimension, Alternatives):  # by position, since Optuna can't store a list
        return dimension.choices[asked.suggest_categorical(key, range(len(dimension.choices)))]
    is_integer = isinstance(dimension.low, int) and isinstance(dimension.high, int)
    suggest = asked.suggest_int if is_integer else asked.suggest_float
    return suggest(key, dimension.low, dimension.high, log=dimension.log)
