"""The DVC driver: dvc.yaml calls `python -m pipeline.repro STEP [MODEL]`."""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml

from pipeline.commands import guarded
from pipeline.config.compose import Composer
from pipeline.config.launching import is_hydras
from pipeline.config.plan import Job, make_plan
from pipeline.config.settings import FITTED, Settings
from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import OVERALL, metric_name
from pipeline.stages import Folders
from pipeline.tracking.address import probe, tracking_uri
from pipeline.utils.arguments import quoted
from pipeline.utils.digests import digest, files_digest
from pipeline.utils.disk import read_json, remove_folder, whole_folder, write_json
from pipeline.utils.sources import source_digest
from pipeline.utils.terminal import say

OUTPUTS = Path("outputs")
STAGES = OUTPUTS / "dvc"
SETTINGS = OUTPUTS / "settings"
# Code that changes no score, and so no run's identity, but does shape a stage's files.
ALSO_WRITTEN_BY = {
    "train": ["pipeline.training.describe"],
    "evaluate": ["pipeline.training.describe", "pipeline.report.figures", "pipeline.repro"],
}


def main(arguments: list[str]) -> None:
    match arguments:
        case ["settings"]:
            write_settings()
        case ["watch", key]:
            path = Path(Composer().config([]).dvc.files[key])
            write_json(SETTINGS / "files" / f"{key}.json", files_digest([path]))
        case ["download" | "tokenize" as stage]:
            run_stage(stage, _for_shared_stages())
        case ["tfidf" | "train" | "evaluate" as stage, model]:
            run_stage(stage, _jobs()[model])
        case ["table"]:
            print_table()
        case _:
            raise PipelineError("This module serves dvc.yaml. Run `dvc repro`.")


def write_settings() -> None:
    """Each stage's resolved settings and a digest of its code, in a file for DVC to watch.

    Watching conf/ and the source themselves would miss what is inherited or imported, or rerun
    everything after any edit.
    """
    from pipeline.stages.checks import check_job, check_machine
    from pipeline.stages.fitted import sizes

    files: dict[str, dict[str, Any]] = {}
    for model, job in _jobs().items():
        settings = job.settings
        check_job(settings)
        check_machine(settings)
        rest = settings.decisive()
        files["download"] = {"data": rest.pop("data")}
        del rest["tokenizer"]
        files[f"tfidf-{model}"] = {key: rest.pop(key) for key in ("split", "features")}
        files[f"tfidf-{model}"]["sample_seed"] = settings.sample_seed
        if settings.features.max_features == FITTED:
            files[f"tfidf-{model}"]["sized_for"] = digest(sizes(settings))
        files[f"train-{model}"], files[f"evaluate-{model}"] = rest, {"name": settings.data_name}
        for stage in ("download", "tfidf", "train", "evaluate"):
            name = stage if stage in files else f"{stage}-{model}"
            files[name]["code"] = _code(stage, settings)
    files["tokenize"] = _tokenizing(_for_shared_stages().settings)
    (SETTINGS / "files").mkdir(parents=True, exist_ok=True)
    with whole_folder(SETTINGS / "resolved") as folder:
        for name, values in files.items():
            text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
            (folder / f"{name}.yaml").write_text(text, "utf-8")


def run_stage(stage: str, job: Job) -> None:
    from pipeline.report.single_run import data_lines, erased_lines, reading_lines
    from pipeline.stages.checks import check_corpus

    folders = _folders(job.settings.choices.model)
    if stage == "tokenize":
        say(*reading_lines(folders.download))
    if stage == "tfidf":
        say(*erased_lines(job.settings.features.weighting, folders.tokenize))
    if stage != "download":
        check_corpus(job.settings, folders.download)
    if stage == "train":
        probe(tracking_uri())
        say(*data_lines(job.settings.data_name, folders.download, folders.tfidf))
        remove_folder(folders.checkpoints)
    with whole_folder(getattr(folders, stage)) as out:
        settings = job.settings if stage == "download" else _fitted(stage, job, folders, out)
        resolve_name(f"pipeline.stages.{stage}:{stage}")(settings, folders, out)
        if stage != "evaluate":  # so that an edit to a stage's code reruns all that follows
            write_json(out / "code.json", _code(stage, job.settings))
    remove_folder(folders.checkpoints)
    if stage == "evaluate":
        _publish(job, folders)


def _fitted(stage: str, job: Job, folders: Folders, out: Path) -> Settings:
    """The survey of the training side is part of DVC's tokenize stage."""
    from pipeline.report.single_run import fitted_lines
    from pipeline.stages.fitted import choices, fitted
    from pipeline.stages.survey import survey

    if stage == "tokenize" and job.settings.is_open:
        survey(job.settings, folders, out)
    settings = fitted(job.settings, out if stage == "tokenize" else folders.survey)
    if stage == "tfidf":
        say(*fitted_lines(choices(job.settings, settings)))
    return settings


def print_table() -> None:
    from pipeline.report import compare, print_comparisons
    from pipeline.tracking.reading import existing_store, fits_by_id

    ids = [read_json(STAGES / "runs" / f"{model}.json") for model in _jobs()]
    try:
        runs = fits_by_id(existing_store(), ids)
    except PipelineError as error:
        raise PipelineError(
            f"The store lacks DVC's runs. To log them again, delete {STAGES / 'runs'} and repeat."
        ) from error
    print_comparisons(comparisons := compare(runs))
    print(existing_store().how_to_view(runs[-1].tags["sweep"], comparisons[0].metric))


def _publish(job: Job, folders: Folders) -> None:
    """Log the run, and write the small files that `dvc metrics` and `dvc plots` read."""
    from pipeline.report.single_run import print_class_scores
    from pipeline.stages.identity import identify_on
    from pipeline.stages.record import make_record
    from pipeline.tracking.reading import fits_by_id
    from pipeline.tracking.store import open_store
    from pipeline.tracking.writing import log_fit

    model, store = job.settings.choices.model, open_store(tracking_uri())
    # DVC runs its stages one by one, so its "sweep" is all that share data and split.
    identity = identify_on(job.settings, folders.download)
    record = make_record(job, folders, identity, f"dvc-{digest(identity.data, job.settings.split)}")
    run_id = log_fit(store, record, folders.evaluate, folders.train / "classifier")
    write_json(STAGES / "runs" / f"{model}.json", run_id)

    write_json(OUTPUTS / f"metrics/{model}.json", {key: record.metrics[key] for key in OVERALL})
    classes = read_json(folders.tfidf / "data_check.json")["classes"]
    f1 = {name: record.metrics.get(f"f1/{metric_name(name)}") for name in classes}
    rows = [{"class": name, "f1": value} for name, value in f1.items() if value is not None]
    write_json(OUTPUTS / f"metrics/per_class/{model}.json", rows)
    print_class_scores(fits_by_id(store, [run_id])[0])


@cache
def _jobs() -> dict[str, Job]:
    """By model."""
    composer = Composer()
    chosen = composer.config([]).dvc
    files = [f"data.{key}={quoted(str(path))}" for key, path in chosen.files.items()]
    overrides = [*["data=files"] * bool(files), *files, *chosen.overrides]
    for override in filter(is_hydras, overrides):
        raise PipelineError(f"{override} does nothing in `dvc repro`. Use `python -m pipeline`.")
    jobs = make_plan(composer, [*overrides, f"model={','.join(chosen.models)}"]).jobs
    if len(jobs) != len(chosen.models):
        raise PipelineError(
            "`dvc repro` runs one fit per model. For several seeds or folds, use "
            "`python -m pipeline`."
        )
    named = jobs[0].settings.user_files
    if set(named) != {Path(path).expanduser() for path in chosen.files.values()}:
        raise PipelineError(
            "For DVC to notice edits to your documents, name them in conf/config.yaml under dvc, "
            f"as `files: {{path: {named[0]}}}`."
        )
    return {job.settings.choices.model: job for job in jobs}


def _for_shared_stages() -> Job:
    return max(_jobs().values(), key=lambda job: job.settings.is_open)


def _tokenizing(settings: Settings) -> dict[str, Any]:
    values = {"tokenizer": settings.decisive()["tokenizer"], "code": _code("tokenize", settings)}
    if settings.is_open:
        values |= {"split": settings.decisive()["split"], "sample_seed": settings.sample_seed}
        values["survey"] = [_code(step, settings) for step in ("survey", "fitted")]
    return values


def _code(stage: str, settings: Settings) -> str:
    """Without the libraries' versions, so that the files that git keeps suit every machine."""
    from pipeline.stages.identity import stage_code

    return digest(
        stage_code(stage, settings)["source"], source_digest(ALSO_WRITTEN_BY.get(stage, ()))
    )


def _folders(model: str) -> Folders:
    shared = Folders.under(STAGES)
    own = ("tfidf", "train", "evaluate", "checkpoints")
    below = {stage: getattr(shared, stage) / model for stage in own}
    return replace(shared, survey=shared.tokenize, **below)


if __name__ == "__main__":
    guarded(main, sys.argv[1:])
