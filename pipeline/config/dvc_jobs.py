"""What `dvc repro` runs: the section `dvc` of conf/config.yaml, as one job per model."""

from pathlib import Path

from omegaconf import OmegaConf
from pydantic import Field, ValidationError

from pipeline.config.compose import Composer
from pipeline.config.launching import is_hydras
from pipeline.config.plan import Job, make_plan
from pipeline.config.settings import Checked, describe_invalid
from pipeline.corpora.naming import paths_in
from pipeline.errors import PipelineError
from pipeline.utils.arguments import quoted


class DvcSettings(Checked):
    models: list[str] = Field(min_length=1)
    files: dict[str, str | list[str]]
    overrides: list[str]


def dvc_settings(composer: Composer) -> DvcSettings:
    try:
        return DvcSettings.model_validate(OmegaConf.to_object(composer.config([]).dvc))
    except ValidationError as error:
        raise PipelineError(describe_invalid(error, "dvc")) from error


def dvc_jobs(composer: Composer) -> dict[str, Job]:
    """By model."""
    chosen = dvc_settings(composer)
    for override in chosen.overrides:
        if is_hydras(override):
            raise PipelineError(
                f"{override} does nothing in `dvc repro`. Use `python -m pipeline`."
            )
        if override.startswith("model="):
            raise PipelineError(f"{override} does nothing in dvc.overrides. Set dvc.models.")
    files = [
        f"data.{key}={quoted(it) if isinstance(it, str) else '[' + ','.join(map(quoted, it)) + ']'}"
        for key, it in chosen.files.items()
    ]
    overrides = ["data=files", *files, *chosen.overrides] if files else chosen.overrides
    jobs = make_plan(composer, [*overrides, f"model={','.join(chosen.models)}"]).fits
    if len(jobs) != len(chosen.models):
        raise PipelineError(
            "`dvc repro` runs one fit per model. For several seeds or folds, use "
            "`python -m pipeline`."
        )
    if any(job.settings.split != jobs[0].settings.split for job in jobs):
        raise PipelineError("`dvc repro` makes one split for all models. Set it in dvc.overrides.")
    watched = {Path(path).expanduser() for it in chosen.files.values() for path in paths_in(it)}
    if unwatched := [path for path in jobs[0].settings.user_files if path not in watched]:
        raise PipelineError(
            "For DVC to notice edits to your documents, name them in conf/config.yaml under dvc, "
            f"as `files: {{path: {unwatched[0]}}}`."
        )
    return {job.settings.choices.model: job for job in jobs}
