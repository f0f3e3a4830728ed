"""The DVC driver: dvc.yaml calls `python -m pipeline.repro STEP [MODEL]`.

dvc.lock holds a hash of every output, so no output may hold a time, a run's id or this folder.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from pipeline.commands import guarded
from pipeline.config.compose import Composer
from pipeline.config.dvc_jobs import dvc_jobs, dvc_settings
from pipeline.config.plan import Job, answer_jobs
from pipeline.config.settings import FITTED, Settings
from pipeline.config.targets import targets_in
from pipeline.corpora.naming import paths_in
from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import OVERALL, as_agreement, metric_name
from pipeline.stages import Folders
from pipeline.tracking.address import probe, tracking_uri
from pipeline.utils.digests import digest, files_digest
from pipeline.utils.disk import read_json, remove_folder, whole_folder, write_json
from pipeline.utils.sources import source_digest
from pipeline.utils.terminal import say

OUTPUTS = Path("outputs")
STAGES = OUTPUTS / "dvc"
SETTINGS = OUTPUTS / "settings"
LOCAL = STAGES / "local"  # no stage's output: times and run ids, each under its results' digest
# DVC's stage `tokenize` covers three of the runner's, each in a folder within its own.
COVERED = {"tokenize": ["split", "survey", "tokenize"]}
# Code that changes no score, and so no run's identity, but does shape a stage's files.
ALSO_WRITTEN_BY = {
    "train": ["pipeline.training.describe"],
    "evaluate": ["pipeline.training.describe", "pipeline.report.figures"],
}


def main(arguments: list[str]) -> None:
    match arguments:
        case ["settings"]:
            write_settings()
        case ["watch", key]:
            paths = [Path(it).expanduser() for it in paths_in(dvc_settings(Composer()).files[key])]
            write_json(SETTINGS / "files" / f"{key}.json", files_digest(paths))
        case ["download" | "tokenize" as stage]:
            run(stage, _for_shared_stages())
        case ["tfidf" | "train" | "evaluate" as stage, model]:
            run(stage, _jobs()[model])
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
    from pipeline.training.settling import sizes

    shared = _for_shared_stages().settings
    files = {stage: _watched(stage, shared) for stage in ("download", "tokenize")}
    for model, job in _jobs().items():
        check_job(job.settings)
        check_machine(job.settings)
        _warn_of_unwatched_code(job.settings)
        for stage in ("tfidf", "train", "evaluate"):
            files[f"{stage}-{model}"] = _watched(stage, job.settings)
        if job.settings.features.max_features == FITTED:
            files[f"tfidf-{model}"]["sized_for"] = digest(sizes(job.settings))
    (SETTINGS / "files").mkdir(parents=True, exist_ok=True)
    with whole_folder(SETTINGS / "resolved") as folder:
        for name, values in files.items():
            text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
            (folder / f"{name}.yaml").write_text(text, "utf-8")


def run(stage: str, job: Job) -> None:
    from pipeline.stages.checks import check_corpus, check_labels
    from pipeline.stages.runner import findings, run_stage
    from pipeline.stages.train import TIMING

    settings, folders = job.settings, _folders(job.settings.choices.model)
    if stage != "download":
        check_corpus(settings, folders.download)
    if stage == "train":
        check_labels(settings, folders.download)
        probe(tracking_uri())
    remove_folder(folders.checkpoints)
    for name in COVERED.get(stage, [stage]):
        run_stage(name, settings, folders, getattr(folders, name))
    remove_folder(folders.checkpoints)
    # The survey and the tokens are shared, but what came of them is each model's own.
    for name in {"download": ["download"], "tfidf": ["survey", "tokenize", "tfidf"]}.get(stage, []):
        say(*findings(name, settings, folders))
    if stage == "train":
        timing = read_json(folders.train / TIMING)
        (folders.train / TIMING).unlink()
        write_json(_timing_file(folders), timing)
    if stage == "evaluate":
        _publish(job, folders)


def print_table() -> None:
    from pipeline.report import compare, print_comparisons
    from pipeline.report.overview import NO_SCORE
    from pipeline.tracking.reading import existing_store, find_fits, fits_by_id

    try:
        logged = [read_json(STAGES / "runs" / f"{model}.json") for model in _jobs()]
        ids = [read_json(LOCAL / f"run-{results}.json") for results in logged]
        runs = fits_by_id(existing_store(), ids)
    except (PipelineError, FileNotFoundError) as error:
        raise PipelineError(
            f"The store lacks DVC's runs. To log them again, delete {STAGES / 'runs'} and repeat."
        ) from error
    columns = _for_shared_stages().settings.answer_columns
    swept = find_fits(existing_store(), runs[-1].tags["sweep"]) if columns else []
    runs += {run.answers: run for run in swept if run.answers in columns}.values()
    if not (comparisons := compare(runs)):
        print(NO_SCORE)
        return
    print_comparisons(comparisons)
    print(existing_store().how_to_view(runs[-1].tags["sweep"], comparisons))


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
    sweep = f"dvc-{digest(identity.data, job.settings.split)}"
    record = make_record(job, folders, identity, sweep, _timing_file(folders))
    run_id = log_fit(store, record, folders.evaluate, folders.train / "classifier")
    results = files_digest([folders.evaluate])
    write_json(LOCAL / f"run-{results}.json", run_id)
    write_json(STAGES / "runs" / f"{model}.json", results)

    (logged,) = fits_by_id(store, [run_id])
    overall = {key: logged.metrics[key] for key in OVERALL if logged.is_scored}
    overall = as_agreement(overall) if logged.agreement_with else overall
    write_json(OUTPUTS / f"metrics/{model}.json", overall)
    classes = read_json(folders.tfidf / "data_check.json")["classes"]
    f1 = {name: logged.metrics.get(f"f1/{metric_name(name)}") for name in classes}
    rows = [{"class": name, "f1": value} for name, value in f1.items() if value is not None]
    write_json(OUTPUTS / f"metrics/per_class/{model}.json", rows)
    print_class_scores(logged)
    for other in answer_jobs([job]):
        _publish_answers(other, folders, sweep)


def _publish_answers(job: Job, folders: Folders, sweep: str) -> None:
    """DVC has no stage for a column of answers, so the first model to be evaluated scores it."""
    from pipeline.stages.evaluate import evaluate, why_not_compared
    from pipeline.stages.identity import identify_on
    from pipeline.stages.record import make_record
    from pipeline.tracking.reading import finished_fit
    from pipeline.tracking.store import open_store
    from pipeline.tracking.writing import log_fit

    identity, store = identify_on(job.settings, folders.download), open_store(tracking_uri())
    found = finished_fit(store, identity.fit, with_model=False)
    if why_not_compared(str(job.settings.compared_answers), folders):
        return
    if found and found.data.tags["sweep"] == sweep:
        return
    with TemporaryDirectory() as scratch:
        folders = replace(folders, evaluate=Path(scratch), train=Path(scratch))
        evaluate(job.settings, folders, folders.evaluate)
        log_fit(store, make_record(job, folders, identity, sweep), folders.evaluate, folders.train)


@cache
def _jobs() -> dict[str, Job]:
    return dvc_jobs(Composer())


def _for_shared_stages() -> Job:
    return max(_jobs().values(), key=lambda job: job.settings.is_open)


def _watched(stage: str, settings: Settings) -> dict[str, Any]:
    from pipeline.stages.runner import decisive_settings

    values: dict[str, Any] = {}
    for name in COVERED.get(stage, [stage]):
        values |= decisive_settings(name, settings)
    if stage == "tokenize":
        values["surveyed"] = settings.is_open
    return values | {"code": _code(stage, settings)}


def _code(stage: str, settings: Settings) -> str:
    """Without the libraries' versions, so that the files that git keeps suit every machine."""
    from pipeline.stages.identity import stage_code
    from pipeline.stages.runner import STAGES as ALL

    # A stage also runs the code of what earlier ones saved, such as a model's `predict`.
    names = [stage] if stage == "download" else ALL[1 : ALL.index(stage) + 1]
    sources = [stage_code(name, settings)["source"] for name in names]
    if stage == "evaluate":  # for `_publish`
        sources.append(files_digest([Path(__file__)]))
    return digest(sources, source_digest(ALSO_WRITTEN_BY.get(stage, ())))


def _warn_of_unwatched_code(settings: Settings) -> None:
    """In a clone, or a project of an earlier `init`, the step `settings` watches only its deps."""
    from pipeline.persistence.plugins import plugin_modules

    step = yaml.safe_load(Path("dvc.yaml").read_bytes())["stages"].get("settings", {})
    deps = [Path(name).resolve() for name in step.get("deps", [])]
    for source in plugin_modules(list(targets_in(settings.resolved()))).values():
        if not (step.get("always_changed") or any(map(source.resolve().is_relative_to, deps))):
            say(
                f"DVC will miss edits to {source}. In dvc.yaml, give the stage `settings` the line "
                "`always_changed: true`."
            )


def _timing_file(folders: Folders) -> Path:
    return LOCAL / f"timing-{files_digest([folders.train])}.json"


def _folders(model: str) -> Folders:
    shared = Folders.under(STAGES)
    own = ("tfidf", "train", "evaluate", "checkpoints")
    below = {stage: getattr(shared, stage) / model for stage in own}
    inside = {name: shared.tokenize / name for name in COVERED["tokenize"]}
    return replace(shared, **inside, **below)


if __name__ == "__main__":
    guarded(main, sys.argv[1:])
