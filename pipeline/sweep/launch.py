"""Running a plan's jobs: one after another, or through one of Hydra's launchers."""

import logging
import os
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig

from pipeline.config.compose import Composer
from pipeline.config.hydra_internals import launcher_context
from pipeline.config.launching import needs_launcher
from pipeline.config.plan import Job, Plan
from pipeline.config.targets import allow_plugins
from pipeline.errors import PipelineError
from pipeline.sweep.side_by_side import outcome_of, run_side_by_side
from pipeline.sweep.sweep import Outcome, Sweep
from pipeline.sweep.worker import InProcess, Worker, start_worker
from pipeline.tracking.address import tracking_uri
from pipeline.utils.arguments import quoted
from pipeline.utils.disk import read_json, write_json
from pipeline.utils.processes import exit_with_parent
from pipeline.utils.terminal import masked, say

LOCAL_LAUNCHERS = ("basic", "joblib", "submitit_local")
OUT_OF_TIME = (
    "It ran out of time. Raise hydra.launcher.timeout_min, or let it be requeued with "
    "hydra.launcher.max_num_timeout, and repeat the command with resume=true."
)


def run_sweep(composer: Composer, plan: Plan, worker: InProcess) -> list[Outcome]:
    """Run every job and print the comparison. Raises afterwards if any job failed."""
    config = _launcher_config(composer, plan)
    sweep = Sweep.of(plan, _chosen_folder(plan, config))
    runs_here = config is None or _launcher_name(config) in LOCAL_LAUNCHERS
    is_apart = isinstance(worker, Worker) and config is None
    worker.call("pipeline.sweep.preflight:open_sweep", plan, sweep, runs_here, is_apart)
    if config is not None:  # compute nodes are often offline
        worker.call("pipeline.sweep.preflight:fetch_corpora", plan)

    def run(jobs: list[Job], sweep: Sweep) -> list[Outcome]:
        if config is not None:
            return _launch(composer, replace(plan, jobs=jobs), sweep, config)
        if plan.is_small and isinstance(worker, Worker):
            return run_side_by_side(jobs, sweep, worker)
        return [_attempt(worker, jobs, number, sweep) for number in range(len(jobs))]

    outcomes = run(plan.jobs, sweep)
    if plan.experiment == "auto" and runs_here:
        worker.call("pipeline.sweep.more_labels:log_doubling_gain", plan, sweep, outcomes)
    has_columns = any(job.settings.data.get("columns") for job in plan.jobs)
    if twins := has_columns and worker.call("pipeline.sweep.summary:twins", plan, sweep, outcomes):
        more = replace(sweep, folder=sweep.folder / "text-only", jobs=sweep.jobs + len(twins))
        outcomes += run(twins, more)
    worker.call("pipeline.sweep.summary:close_sweep", plan, sweep, outcomes)
    return outcomes


def _launcher_config(composer: Composer, plan: Plan) -> DictConfig | None:
    if not needs_launcher(plan.hydra_changes):
        return None
    return composer.config([*plan.hydra_overrides, *plan.jobs[0].overrides])


def _launcher_name(config: DictConfig) -> str:
    return config.hydra.runtime.choices["hydra/launcher"]


def _chosen_folder(plan: Plan, config: DictConfig | None) -> Path | None:
    if config is None or "sweep.dir" not in plan.hydra_changes:
        return None
    return Path(config.hydra.sweep.dir).expanduser().absolute()


def _launch(composer: Composer, plan: Plan, sweep: Sweep, config: DictConfig) -> list[Outcome]:
    if "sweep.dir" not in plan.hydra_changes:  # typed, since each job composes its config again
        folder = f"hydra.sweep.dir={quoted(str(sweep.folder))}"
        config = composer.config([folder, *plan.hydra_overrides, *plan.jobs[0].overrides])
    parent = os.getpid() if _launcher_name(config) == "joblib" else None
    # submitit writes the task to disk, so an address with a password travels in the environment.
    public = sweep if masked(sweep.uri) == sweep.uri else replace(sweep, uri="")
    task = partial(_task, _share_cores(plan.jobs, config), public, parent)
    allow_plugins(plan.jobs[0].settings)  # a callback may be the user's own
    try:
        context = launcher_context(composer.loader, config)
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=context, task_function=task, config=config
        )
    except (HydraException, ImportError) as error:
        reason = " ".join(str(error).split())
        raise PipelineError(f"hydra.launcher or hydra.callbacks is wrong: {reason}") from error

    is_sweep = len(plan.jobs) > 1 or config.hydra.mode is RunMode.MULTIRUN
    hooks, failure = context.callbacks, "it never reported back"
    (hooks.on_multirun_start if is_sweep else hooks.on_run_start)(config, config_name="config")
    try:
        launcher.launch([job.overrides for job in plan.jobs], initial_job_idx=0)
    except Exception as error:  # such as a node that fails
        failure = " ".join(str(error).split())[:300]
        _wait_for_queue(config)
    finally:
        _close_own_worker()
    (hooks.on_multirun_end if is_sweep else hooks.on_run_end)(config, config_name="config")
    return [_collect(job, number, sweep, failure) for number, job in enumerate(plan.jobs)]


def _attempt(worker: InProcess, jobs: list[Job], number: int, sweep: Sweep) -> Outcome:
    job = jobs[number]
    say(f"[{number + 1}/{len(jobs)}] {job.name}")
    return outcome_of(partial(worker.call, "pipeline.sweep.job:run_job", job, sweep), jobs, number)


def _share_cores(jobs: list[Job], config: DictConfig) -> list[Job]:
    """Jobs that run side by side on this machine divide its cores."""
    from joblib import effective_n_jobs

    launcher, kind = config.hydra.launcher, _launcher_name(config)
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
    hydra = HydraConfig.get()
    if not hydra.verbose and hydra.runtime.choices["hydra/job_logging"] == "default":
        logging.getLogger().setLevel(logging.WARNING)
    if parent and parent != os.getpid():
        exit_with_parent(parent)
    number, sweep = hydra.job.num, replace(sweep, uri=sweep.uri or tracking_uri())
    folder, job = sweep.folder / str(number), jobs[number]
    if (folder / "started.json").exists():  # the scheduler has requeued it
        job = replace(job, settings=job.settings.model_copy(update={"resume": True}))
    write_json(folder / "started.json", True)
    try:
        if hydra.runtime.choices["hydra/launcher"].startswith("submitit"):
            _own_worker().call("pipeline.sweep.worker:leave_signals_to_parent")
        outcome = _attempt(_own_worker(), [*jobs[:number], job, *jobs[number + 1 :]], number, sweep)
    except RuntimeError as error:
        if "timed-out" not in str(error):  # submitit's word, raised by its signal handler
            raise
        outcome = Outcome(job.name, error=OUT_OF_TIME)
    write_json(folder / "outcome.json", asdict(outcome))


@cache
def _own_worker() -> InProcess:
    return start_worker()


def _close_own_worker() -> None:
    """The basic launcher runs its tasks in this very process."""
    if _own_worker.cache_info().currsize:
        _own_worker().close()
        _own_worker.cache_clear()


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
    on_slurm = _launcher_name(config) == "submitit_slurm"
    kind = submitit.SlurmJob if on_slurm else submitit.LocalJob
    for file in Path(pattern.replace("%j", "")).glob("*/*_submitted.pkl"):
        with suppress(Exception):
            kind(pattern, file.parent.name).wait()
