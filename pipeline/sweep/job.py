"""One job: the five stages, then the store. It reports a failure and never raises one."""

import re
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

from pipeline.config.plan import Job
from pipeline.config.targets import allow_plugins
from pipeline.errors import EXPECTED, PipelineError, TrackingError, describe
from pipeline.report.single_run import CHOSEN, print_class_scores
from pipeline.stages import Folders
from pipeline.stages.checks import check_labels, check_machine
from pipeline.stages.evaluate import why_not_compared
from pipeline.stages.identity import identify_on
from pipeline.stages.locks import exclusive, using
from pipeline.stages.record import make_record
from pipeline.stages.runner import run_stage, run_stages
from pipeline.sweep.results import Results
from pipeline.sweep.sweep import Outcome, Sweep
from pipeline.tracking.address import Destination
from pipeline.utils.digests import digest
from pipeline.utils.disk import remove_folder
from pipeline.utils.processes import limit_cores
from pipeline.utils.progress import hide_bars
from pipeline.utils.terminal import masked, say

# A corpus that failed once in a sweep is not fetched again for each of its jobs.
_unreadable: dict[str, PipelineError] = {}
_said: dict[tuple[str, str], set[str]] = {}


def run_job(job: Job, sweep: Sweep) -> Outcome:
    try:
        allow_plugins(job.settings)
        with using(job.settings.output_dir):
            return _run(job, sweep)
    except EXPECTED as error:
        return Outcome(job.name, error=describe(error))
    except (Exception, SystemExit) as error:  # a bug, perhaps in a user's own model
        log = sweep.folder / f"error-{digest(job.name)}.log"
        with suppress(OSError):
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text(masked(traceback.format_exc()), "utf-8")
        return Outcome(job.name, error=f"{masked(describe(error))} (the traceback is in {log})")


def _run(job: Job, sweep: Sweep) -> Outcome:
    settings = job.settings
    check_machine(settings)
    tell = partial(_say_once, (sweep.id, digest(settings.data)))
    folders = _documents(job, sweep, tell)
    if column := settings.compared_answers:
        if reason := why_not_compared(column, run_stage("split", settings, folders)):
            tell([reason])
            return Outcome(job.name)
    else:
        check_labels(settings, folders.download)
    identity = identify_on(settings, folders.download)
    name = f"{settings.choices.model}-{settings.choices.data}-{identity.fit}"
    name = re.sub(r"[^\w.-]", "-", name)[-100:]  # a column's name may be anything
    results = Results(settings.output_dir / "runs" / name)
    with exclusive(results.path):
        if settings.resume and (run_id := _join_if_finished(job, sweep, identity.fit)):
            if results.waiting:
                results.mark_logged(run_id)
            say("Already finished.")
            return Outcome(job.name, run_id)
        if results.logged or not (settings.resume or results.waiting):
            remove_folder(results.path)

        folders = results.complete(run_stages("tfidf", settings, ("download", folders), tell))
        results.drop_damaged_model()
        if not (folders.train.exists() or column):
            run_stage("train", settings, folders, folders.train)
        run_stage("evaluate", settings, folders, folders.evaluate)
        results.write_record(make_record(job, folders, identity, sweep.id), Destination.current())
        outcome = _log(job, sweep, results)
        print_class_scores(results.as_run(), sweep.jobs)
        return outcome


def _log(job: Job, sweep: Sweep, results: Results) -> Outcome:
    try:
        return Outcome(job.name, results.log(sweep.uri), str(results.path))
    except (TrackingError, OSError) as error:
        remedy = "The results are on disk: `python -m pipeline sync` will log them."
        return Outcome(job.name, None, str(results.path), f"{describe(error)} {remedy}")


def load_libraries() -> None:
    """Ahead of this process's first job."""
    for name in ("pipeline.tracking.writing", "pipeline.models.base.jit"):
        import_module(name)


def said_so_far() -> dict[tuple[str, str], set[str]]:
    return _said


def join_others(said: dict[tuple[str, str], set[str]], cores: int) -> None:
    """Before jobs that share the cores and the terminal with those of other processes."""
    _said.update(said)
    limit_cores(cores)
    hide_bars()


def _say_once(sweep_and_data: tuple[str, str], lines: list[str]) -> None:
    said = _said.setdefault(sweep_and_data, set())
    say(*(line for line in lines if _gist(line) not in said))
    said.update(map(_gist, lines))


def _gist(line: str) -> str:
    """Each seed's split would repeat the same sentences with slightly different figures."""
    if line.startswith(CHOSEN):
        return line
    return re.sub(r"\d[\d,.]*", "", line.partition(": ")[0] if line.startswith("Classes") else line)


def _documents(job: Job, sweep: Sweep, tell: Callable[[list[str]], None]) -> Folders:
    key = digest(sweep.id, job.settings.data, job.settings.tuning.thresholds)
    if key in _unreadable:
        raise _unreadable[key]
    try:
        return run_stages("download", job.settings, tell=tell)
    except PipelineError as error:
        _unreadable[key] = error
        raise


def _join_if_finished(job: Job, sweep: Sweep, identity: str) -> str | None:
    from pipeline.tracking.reading import finished_fit
    from pipeline.tracking.store import open_store
    from pipeline.tracking.writing import join_sweep

    with suppress(TrackingError):  # if the store went away, train on and log later
        store = open_store(sweep.uri)
        if run := finished_fit(store, identity, with_model=bool(job.settings.keep_model)):
            join_sweep(store, run, sweep.id, masked(" ".join(job.swept)))
            return run.info.run_id
    return None
