"""Small jobs, several at once. Much of a small job can use only one core."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from multiprocessing.connection import wait
from typing import cast

from pipeline.config.plan import Job
from pipeline.errors import PipelineError
from pipeline.sweep.sweep import Outcome, Sweep
from pipeline.sweep.worker import Worker
from pipeline.utils.digests import digest
from pipeline.utils.processes import count_cores
from pipeline.utils.terminal import say

MOST_WORKERS = 5  # each takes about a gigabyte
ENCODING = ("embed", "embed_semi")  # the first job of each encodes the texts for the others
SHARING = ("embed", "stack", "stack_embeddings")  # on one fold, these have work in common


def run_side_by_side(jobs: list[Job], sweep: Sweep, first: Worker) -> list[Outcome]:
    cores, outcomes = count_cores(jobs[0].settings.n_jobs), dict[int, Outcome]()
    alone, teams = _arranged(jobs)
    # The jobs on one split mostly follow one another, so more processes would stand idle.
    count = min(cores, MOST_WORKERS, len(set(map(_split_of, jobs))))
    started = iter(range(1, len(jobs) + 1))

    def start(worker: Worker, number: int) -> None:
        say(f"[{next(started)}/{len(jobs)}] {jobs[number].name}")
        worker.send("pipeline.sweep.job:run_job", jobs[number], sweep)

    def finish(worker: Worker, number: int) -> None:
        outcomes[number] = outcome_of(worker.receive, jobs, number)

    with ExitStack() as stack:
        workers = [first, *(stack.enter_context(closing(Worker())) for _ in range(count - 1))]
        for worker in workers[1:]:
            worker.send("pipeline.sweep.job:load_libraries")
        for number in alone:
            start(first, number)
            finish(first, number)
        said = first.call("pipeline.sweep.job:said_so_far")
        for worker in workers[1:]:
            worker.receive()
        waiting = {worker: deque[int]() for worker in workers}
        for worker in workers if count > 1 else []:
            worker.call("pipeline.sweep.job:join_others", said, cores // count)

        running: dict[Worker, int] = {}
        while len(outcomes) < len(jobs):
            for worker, own in waiting.items():
                if worker not in running and (own or teams):
                    if not own:
                        own += teams.popleft()
                        worker.call("pipeline.utils.shared_work:start_sharing")
                    running[worker] = own.popleft()
                    start(worker, running[worker])
            for worker in cast(list[Worker], wait(running)):  # type: ignore[arg-type]
                finish(worker, running.pop(worker))
    first.call("pipeline.utils.processes:limit_cores", None)
    return [outcomes[number] for number in range(len(jobs))]


def outcome_of(run: Callable[[], Outcome], jobs: list[Job], number: int) -> Outcome:
    """Whatever became of the job's process."""
    try:
        outcome = run()
    except PipelineError as error:
        outcome = Outcome(jobs[number].name, error=str(error))
    if outcome.error and len(jobs) > 1:
        say(f"{jobs[number].name} failed. The cause is in the summary.")
    return outcome


def _arranged(jobs: list[Job]) -> tuple[list[int], deque[list[int]]]:
    """The jobs that get every core, and the lists of jobs that follow one another in a process.

    At least one runs alone, so that what it finds in the data is said once. The lists that share
    work take longest, and go first.
    """
    models = [job.settings.choices.model for job in jobs]
    alone = [models.index(model) for model in ENCODING if model in models]
    alone += [number for number, model in enumerate(models) if model == "finetune"]
    alone = alone or [models.index("naive_bayes") if "naive_bayes" in models else 0]
    teams: dict[object, list[int]] = {}
    for number, (job, model) in enumerate(zip(jobs, models, strict=True)):
        if number not in alone:
            teams.setdefault(_split_of(job) if model in SHARING else number, []).append(number)
    return alone, deque(sorted(teams.values(), key=lambda team: models[team[0]] not in SHARING))


def _split_of(job: Job) -> str:
    return digest(job.settings.data, job.settings.split, job.settings.seed)
