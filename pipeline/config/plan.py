"""A command line becomes a list of jobs: comma lists, an experiment's grids, and folds."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra.types import RunMode
from omegaconf import DictConfig

from pipeline.config.compose import GROUPS, Composer, UnknownKeyError
from pipeline.config.grid import Grid, parse_grid, product
from pipeline.config.launching import is_hydras, swept_params
from pipeline.config.recipe import packaged
from pipeline.config.settings import ANSWERS, FeatureSettings, Settings, TokenizerSettings
from pipeline.corpora.naming import paths_in
from pipeline.errors import PipelineError
from pipeline.utils.digests import digest

_PLAIN_KEYS = ("model", "data", "split", "seed", "split.seed", "split.fold", "data.name")
_READING_KEYS = ["text", "label", "answers", "format", "encoding", "separator", "header", "sheet"]
_READING_KEYS += ["label_separator", "empty_labels", "columns", "ignore"]


@dataclass(frozen=True)
class Job:
    settings: Settings
    overrides: tuple[str, ...]
    swept: tuple[str, ...] = ()  # the overrides, beyond plain choices, that other jobs lack
    is_twin: bool = False  # a leader without its columns, run only to show what they add

    @property
    def name(self) -> str:
        choices, split = self.settings.choices, self.settings.split
        words = [choices.model, *self.swept, self.settings.data_name, choices.split]
        words.append(f"seed={self.settings.seed}")
        if split.seed not in (None, self.settings.seed):
            words.append(f"split.seed={split.seed}")
        if split.fold is not None:
            words.append(f"fold={split.fold}")
        return " ".join(words)


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    experiment: str | None
    hydra_overrides: list[str]
    hydra_changes: dict[str, Any]  # Hydra's own settings, whether typed or in a file
    is_small: bool = False  # whether the data is known to be so small that jobs may run at once

    @property
    def fits(self) -> list[Job]:
        """The jobs that train a model."""
        return [job for job in self.jobs if not job.settings.compared_answers]


def make_plan(composer: Composer, arguments: Sequence[str]) -> Plan:
    typed = parse_grid(arguments)
    for_hydra = {key: typed.pop(key) for key in list(typed) if is_hydras(key)}
    for key, values in for_hydra.items():
        if len(values) > 1:
            raise PipelineError(f"{key} is Hydra's own, and can't be swept. Give it one value.")
    _refuse_misplaced(typed)
    experiments = typed.get("experiment", [None])
    if len(experiments) > 1:
        raise PipelineError("Run one experiment at a time.")
    hydras = next(product(for_hydra))
    base = composer.config([*hydras, *(f"experiment={name}" for name in experiments if name)])
    compose = _JobComposer(composer, hydras, composer.hydra_changes(base))
    grids = _grids(base, typed)

    jobs = list(_compose_all(compose, [row for grid in grids for row in product(grid)]))
    if experiments[0]:  # narrowing an experiment may leave pairs that it never meant
        jobs = [job for job in jobs if not _mismatch(job.settings)] or jobs
    for job in jobs:
        if reason := _mismatch(job.settings):
            raise PipelineError(reason)
    jobs = _distinct([fold for job in jobs for fold in _folds(job)])
    common = {f"{key}={values[0]}" for key, values in typed.items() if len(values) == 1}
    if len(jobs) > 1 and base.hydra.mode is RunMode.RUN:
        raise PipelineError(f"hydra.mode=RUN allows one job, and these are {len(jobs)}. Drop it.")
    jobs = _finish(jobs, common)
    return Plan(jobs + answer_jobs(jobs), experiments[0], list(hydras), compose.hydra_changes)


def text_only_twin(job: Job) -> Job:
    """It reads the file as the job does, so the columns are ignored and not just left out."""
    data = job.settings.data
    ignored = [name for key in ("ignore", "columns") for name in paths_in(data.get(key))]
    changes = {"data": data | {"columns": None, "ignore": ignored}, "keep_model": False}
    swept = tuple(it for it in job.swept if not it.startswith("data.columns"))
    return Job(job.settings.model_copy(update=changes), job.overrides, (*swept, "text only"), True)


def answer_jobs(jobs: list[Job]) -> list[Job]:
    """A job for each column of answers on each split. It trains nothing."""
    found: dict[str, Job] = {}
    for job in jobs:
        settings = job.settings
        for column in settings.answer_columns:
            own = _for_answers(settings, column)
            data = {key: it for key, it in own.data.items() if key not in ("answers", "columns")}
            key = digest(column, data, own.split, own.sample_seed)
            swept = tuple(it for it in job.swept if it.startswith(("split.", "data.")))
            swept = tuple(it for it in swept if not it.startswith(("data.answers", "data.columns")))
            found.setdefault(key, Job(own, job.overrides, swept))
    return list(found.values())


def _for_answers(settings: Settings, column: str) -> Settings:
    """With the plainest tokens and features, since it only needs the stages' checks of the data."""
    features = packaged("features", "tfidf") | {"weighting": "documents", "pair_weight": 1.0}
    tokenizer = packaged("tokenizer", "words") | {"fold": "case"}
    return settings.model_copy(
        update={
            "choices": settings.choices.model_copy(update={"model": ANSWERS + column}),
            "model": {"input": features},
            "features": FeatureSettings.model_validate(features),
            "tokenizer": TokenizerSettings.model_validate(tokenizer),
            "tuning": settings.tuning.model_copy(update={"thresholds": False}),
            **{"tune": False, "keep_model": False},
        }
    )


def _refuse_misplaced(typed: Grid) -> None:
    if typed.get("experiment") == ["null"]:
        del typed["experiment"]
    for key, values in typed.items():
        if key in GROUPS and not all(re.fullmatch(r"(?!null$)[\w./-]+", name) for name in values):
            raise PipelineError(f"{key} takes a name, or several as {key}=a,b. See --help.")
        if key.startswith("dvc."):
            raise PipelineError(f"{key} is for `dvc repro`. Set it in conf/config.yaml.")


def _grids(base: DictConfig, typed: Grid) -> list[Grid]:
    """A typed model or corpus that the experiment has narrows it. Any other value replaces."""
    grids = [
        swept_params(base) | parse_grid(str(line).split()) for line in base.get("sweeps", [""])
    ]
    typed = dict(typed)
    for key in ("model", "data"):
        listed = {value for grid in grids for value in grid.get(key, [])}
        if key in typed and listed.issuperset(typed[key]):
            wanted = typed.pop(key)
            for grid in grids:
                grid[key] = [value for value in grid.get(key, wanted) if value in wanted]
    if not any(all(grid.values()) for grid in grids):
        raise PipelineError("The experiment never pairs that model with that corpus.")
    return [one for grid in grids for one in _by_data_name(grid | typed)]


def _by_data_name(grid: Grid) -> list[Grid]:
    """With several names, the other lists about the data hold a value for each name in turn."""
    if (count := len(grid.get("data.name", ()))) < 2:
        return [grid]
    lists = [key for key in grid if key.partition(".")[0] == "data" and len(grid[key]) > 1]
    for key in lists:
        if len(grid[key]) != count:
            raise PipelineError(
                f"data.name lists {count} data sets, and {key} {len(grid[key])}. Give {key} one "
                "value for all, or one for each, with null for none."
            )
    if lists == ["data.name"]:
        raise PipelineError("data.name lists several data sets. List a data.path for each.")
    return [grid | {key: [grid[key][at]] for key in lists} for at in range(count)]


def _compose_all(compose: "_JobComposer", rows: list[tuple[str, ...]]) -> Iterator[Job]:
    """`model.max_epochs=2` applies to the models that have that key, and one must have it."""
    unknown: dict[str, UnknownKeyError] = {}
    used: set[str] = set()
    for row in rows:
        overrides = {override.partition("=")[0]: override for override in row}
        while True:
            try:
                job = compose(tuple(overrides.values()))
                break
            except UnknownKeyError as error:
                if not error.key.startswith(("model.", "split.")):
                    raise
                unknown.setdefault(error.key, error)
                del overrides[error.key]
        used.update(overrides)
        yield job
    if unused := [key for key in unknown if key not in used]:
        raise unknown[unused[0]]


@dataclass(frozen=True)
class _JobComposer:
    composer: Composer
    hydra_overrides: tuple[str, ...]
    hydra_changes: dict[str, Any]

    def __call__(self, overrides: tuple[str, ...]) -> Job:
        config = self.composer.config([*self.hydra_overrides, *overrides])
        for key, value in self.composer.hydra_changes(config).items():
            if value != self.hydra_changes.get(key):
                raise PipelineError(
                    f"hydra.{key} can't be set for one job. Set it on the command line, in "
                    "config.yaml or at the top level of an experiment's file."
                )
        settings = self.composer.settings_of(config)
        split_chosen = any(override.startswith("split=") for override in overrides)
        if not split_chosen and settings.choices.split == "holdout" and _has_own_test_set(settings):
            return self((*overrides, "split=official"))
        return Job(settings, overrides)


def _has_own_test_set(settings: Settings) -> bool:
    if settings.data.get("test_path") or settings.data.get("side"):
        return True
    paths = (Path(name).expanduser().absolute() for name in paths_in(settings.data.get("path")))
    reading = json.dumps({key: settings.data.get(key) for key in _READING_KEYS})
    return any(_brings_test_set(it, it.stat().st_mtime_ns, reading) for it in paths if it.exists())


@lru_cache
def _brings_test_set(path: Path, _modified: int, reading: str) -> bool:
    from pipeline.corpora.files import brings_test_set

    return brings_test_set(path, **json.loads(reading))


def _mismatch(settings: Settings) -> str | None:
    model, data = settings.choices.model, settings.choices.data
    if settings.data.get("numeric") and settings.features.weighting != "tfidf":
        return (
            f"model={model} reads words, and data={data} holds points in a plane. "
            "Use model=gaussian_bayes, or a text corpus."
        )
    return None


def _folds(job: Job) -> Iterator[Job]:
    split = job.settings.split
    if split.folds is None:
        yield job
    elif split.fold is None:
        for fold in range(split.folds):
            one_fold = split.model_copy(update={"fold": fold})
            settings = job.settings.model_copy(update={"split": one_fold})
            yield Job(settings, (*job.overrides, f"split.fold={fold}"))
    elif split.fold < split.folds:
        yield job
    else:
        raise PipelineError(f"split.fold={split.fold} is not allowed: use 0 to {split.folds - 1}.")


def _distinct(jobs: list[Job]) -> list[Job]:
    first: dict[str, Job] = {}
    for job in jobs:
        first.setdefault(digest(job.settings.choices, job.settings.decisive()), job)
    return list(first.values())


def _finish(jobs: list[Job], common: set[str]) -> list[Job]:
    """Settle what depends on the other jobs: a job's name, and whether it keeps its model."""
    repeats = Counter(digest(job.settings.variant()) for job in jobs)
    sources = {(job.settings.data_name, digest(job.settings.data)) for job in jobs}
    unsaid = "data." if len(dict(sources)) == len(sources) else ()  # the data's name says it
    finished = []
    for job in jobs:
        settings = job.settings
        if settings.keep_model == "auto":
            alone = repeats[digest(settings.variant())] == 1
            settings = settings.model_copy(update={"keep_model": alone})
        swept = (
            override
            for override in job.overrides
            if override not in common
            and override.partition("=")[0] not in _PLAIN_KEYS
            and not override.startswith(unsaid)
        )
        finished.append(replace(job, settings=settings, swept=tuple(swept)))
    return finished
