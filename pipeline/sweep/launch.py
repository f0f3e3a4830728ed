"""Running a plan's jobs: one after another, or through one of Hydra's launchers."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from omegaconf import DictConfig

from pipeline.config.compose import Composer
from pipeline.config.grid import quoted
from pipeline.config.hydra_internals import launcher_context
from pipeline.config.plan import Job, Plan
from pipeline.disk import read_json, write_json
from pipeline.errors import PipelineError
from pipeline.processes import exit_with_parent
from pipeline.sweep.sweep import Outcome, Sweep
from pipeline.sweep.worker import InProcess, start_worker
from pipeline.terminal import printable, say
from pipeline.tracking.address import tracking_uri


def run_sweep(composer: Composer, plan: Plan, worker: InProcess) -> list[Outcome]:
    """Run every job and print the comparison. Raises afterwards if any job failed."""
    sweep = Sweep.of(plan)
    outcomes = _launch(composer, plan, sweep, worker)
    worker.call("pipeline.sweep.closing:close_sweep", plan, sweep, outcomes)
    return outcomes


def _launch(composer: Composer, plan: Plan, sweep: Sweep, worker: InProcess) -> list[Outcome]:
    config = _launcher_config(composer, plan, sweep)
    worker.call("pipeline.sweep.opening:open_sweep", plan, sweep)
    if config is None:
        return [_attempt(worker, plan.jobs, number, sweep) for number in range(len(plan.jobs))]

    worker.call("pipeline.sweep.opening:fetch_corpora", plan)  # compute nodes are often offline
    local = config.hydra.runtime.choices["hydra/launcher"] == "joblib"
    # submitit writes the task to disk, so an address with a password travels in the environment.
    public = sweep if printable(sweep.uri) == sweep.uri else replace(sweep, uri="")
    task = partial(_task, _share_cores(plan.jobs, config), public, os.getpid() if local else None)
    context = launcher_context(composer.loader, config)
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=context, task_function=task, config=config
    )
    failure = "it never reported back"
    try:
        launcher.launch([job.overrides for job in plan.jobs], initial_job_idx=0)
    except Exception as error:  # such as the scheduler's time limit
        failure = " ".join(str(error).split())[:300]
        _wait_for_queue(config)
    return [_collect(job, number, sweep, failure) for number, job in enumerate(plan.jobs)]


def _launcher_config(composer: Composer, plan: Plan, sweep: Sweep) -> DictConfig | None:
    if not plan.hydra_overrides:
        return None
    folder = f"hydra.sweep.dir={quoted(str(sweep.folder))}"
    config = composer.config([folder, *plan.hydra_overrides, *plan.jobs[0].overrides])
    return None if config.hydra.runtime.choices["hydra/launcher"] == "basic" else config


def _attempt(worker: InProcess, jobs: Sequence[Job], number: int, sweep: Sweep) -> Outcome:
    job = jobs[number]
    say(f"[{number + 1}/{len(jobs)}] {job.name}")
    try:
        outcome = worker.call("pipeline.sweep.job:run_job", job, sweep)
    except PipelineError as error:
        outcome = Outcome(job.name, error=str(error))
    if outcome.error and len(jobs) > 1:
        say(f"{job.name} failed. The cause is in the summary.")
    return outcome


def _share_cores(jobs: list[Job], config: DictConfig) -> list[Job]:
    """Jobs that run side by side on this machine divide its cores."""
    from joblib import effective_n_jobs

    launcher, kind = config.hydra.launcher, config.hydra.runtime.choices["hydra/launcher"]
    cores = effective_n_jobs(jobs[0].settings.n_jobs)
    if kind == "joblib":
        wanted = cores if launcher.n_jobs == -1 else effective_n_jobs(launcher.n_jobs)
        at_once = launcher.n_jobs = min(wanted, len(jobs))
    elif kind == "submitit_local":
        at_once = len(jobs)
    else:
        return jobs
    share = {"n_jobs": max(1, cores // at_once)}
    return [replace(job, settings=job.settings.model_copy(update=share)) for job in jobs]


def _task(jobs: list[Job], sweep: Sweep, parent: int | None, _: DictConfig) -> None:
    """What a launcher runs. The settings are those planned, whatever conf/ holds by now."""
    logging.getLogger().setLevel(logging.WARNING)
    if parent and parent != os.getpid():
        exit_with_parent(parent)
    number, sweep = HydraConfig.get().job.num, replace(sweep, uri=sweep.uri or tracking_uri())
    outcome = _attempt(_own_worker(), jobs, number, sweep)
    write_json(sweep.folder / str(number) / "outcome.json", asdict(outcome))


@cache
def _own_worker() -> InProcess:
    return start_worker()


def _collect(job: Job, number: int, sweep: Sweep, failure: str) -> Outcome:
    file = sweep.folder / str(number) / "outcome.json"
    if file.exists():
        return Outcome(**read_json(file))
    return Outcome(job.name, error=f"The launcher lost this job: {failure}")


def _wait_for_queue(config: DictConfig) -> None:
    """submitit's launcher gives up at the first lost job, while the others are still running."""
    if "submitit_folder" not in config.hydra.launcher:
        return
    import submitit

    pattern = config.hydra.launcher.submitit_folder
    on_slurm = config.hydra.runtime.choices["hydra/launcher"] == "submitit_slurm"
    kind = submitit.SlurmJob if on_slurm else submitit.LocalJob
    for file in Path(pattern.replace("%j", "")).glob("*/*_submitted.pkl"):
        with suppress(Exception):
            kind(pattern, file.parent.name).wait()
