"""The one runner of stages, for Hydra's sweeps, for DVC, and for `ship`, `audit` and `suggest`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pipeline.config.settings import Settings
from pipeline.report import single_run
from pipeline.stages import Folders
from pipeline.stages.checks import check_corpus
from pipeline.stages.identity import stage_code
from pipeline.stages.locks import exclusive
from pipeline.stages.split import read_sides
from pipeline.stages.survey import read_survey
from pipeline.training.settling import fitted_values, settle
from pipeline.training.spec import Spec
from pipeline.utils.digests import digest, files_digest
from pipeline.utils.disk import remove_folder, sealed_folder, still_sound, whole_folder

# The earlier stages that each one reads. The survey reaches the others through the spec.
NEEDS = {
    "download": [],
    "split": ["download"],
    "survey": ["split"],
    "tokenize": ["download"],
    "tfidf": ["split", "tokenize"],
    "train": ["tfidf"],
    "evaluate": ["train"],
}
STAGES = list(NEEDS)


def run_stage(name: str, settings: Settings, folders: Folders, out: Path | None = None) -> Folders:
    """Fill the folder `out`. Without one, the cache keeps the output, and may hold it already."""
    if name == "survey" and not settings.is_open:
        return folders
    stage = resolve_name(f"pipeline.stages.{name}:{name}")
    settings = settings_at(name, settings, folders)
    if out:
        with whole_folder(out) as scratch:
            stage(settings, folders, scratch)
    else:
        out = settings.output_dir / "cache" / name / _cache_key(name, settings, folders)
        unfinished = replace(folders, checkpoints=settings.output_dir / "cache/refit" / out.name)
        with exclusive(out):
            if not still_sound(out):
                with sealed_folder(out) as scratch:
                    stage(settings, unfinished, scratch)
                remove_folder(unfinished.checkpoints)
    return replace(folders, **{name: out})


def run_stages(
    last: str,
    settings: Settings,
    done: tuple[str, Folders] | None = None,
    tell: Callable[[list[str]], None] | None = None,
) -> Folders:
    """Every stage up to `last`, through the cache. `done` is the last that has run, if any has."""
    folders = done[1] if done else Folders.under(settings.output_dir / "cache")
    for name in STAGES[STAGES.index(done[0]) + 1 if done else 0 : STAGES.index(last) + 1]:
        folders = run_stage(name, settings, folders)
        if tell:
            tell(findings(name, settings, folders))
        if name == "download":
            check_corpus(settings, folders.download)
    return folders


def settings_at(name: str, settings: Settings, folders: Folders) -> Settings:
    """With all that the stages before this one have settled."""
    if name in ("download", "split"):
        return settings
    if read_sides(folders.split).by_time:
        split = settings.split.model_copy(update={"by_time": True})
        settings = settings.model_copy(update={"split": split})
    if name == "survey":
        return settings
    return settle(settings, read_survey(folders.survey)) if settings.is_open else Spec.of(settings)


def decisive_settings(name: str, settings: Settings) -> dict[str, Any]:
    """Those that decide a stage's output, beyond those of the stages that it reads."""
    rest = settings.decisive()
    data, split, tokenizer, features = map(rest.pop, ("data", "split", "tokenizer", "features"))
    by_stage: dict[str, dict[str, Any]] = {
        "download": {"data": data},
        "split": {"split": split, "sample_seed": settings.sample_seed},
        "survey": {"tokenizer": tokenizer},
        "tokenize": {"tokenizer": tokenizer},
        "tfidf": {"features": features},
        "train": rest,
        "evaluate": {"name": settings.data_name},
    }
    return by_stage[name]


def findings(name: str, settings: Settings, folders: Folders) -> list[str]:
    """What the user should know once the stage has run."""
    match name:
        case "download":
            return single_run.reading_lines(folders.download)
        case "survey":
            spec = settings_at("tokenize", settings, folders)
            return single_run.fitted_lines(fitted_values(settings, spec))
        case "tokenize":
            return single_run.erased_lines(settings.features.weighting, folders.tokenize)
        case "tfidf":
            return single_run.data_lines(settings.data_name, folders.download, folders.tfidf)
    return []


def _cache_key(name: str, settings: Settings, folders: Folders) -> str:
    inputs = [getattr(folders, earlier).name for earlier in NEEDS[name]]
    inputs = inputs or [files_digest(settings.user_files)]
    return digest(inputs, decisive_settings(name, settings), stage_code(name, settings))
