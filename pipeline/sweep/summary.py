"""After the last job: the side-by-side table, the verdict, plots and summary runs."""

import shlex
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from pipeline import report
from pipeline.config.plan import Job, Plan, text_only_twin
from pipeline.errors import PipelineError, TrackingError
from pipeline.evaluation.run import Run
from pipeline.report.overview import NO_SCORE
from pipeline.report.papers.published import PAPERS
from pipeline.report.parents import parent_table
from pipeline.report.printing import print_table, print_text
from pipeline.report.verdict import (
    agreement_warning,
    majority_baseline,
    single_run_warning,
    verdict,
)
from pipeline.report.writing import plot_ranks
from pipeline.sweep.results import Results
from pipeline.sweep.sweep import Outcome, Sweep
from pipeline.tracking.reading import fits_by_id
from pipeline.tracking.store import open_store
from pipeline.tracking.writing import log_summary
from pipeline.utils.terminal import say


def close_sweep(plan: Plan, sweep: Sweep, outcomes: list[Outcome]) -> None:
    """Raises, after showing what did finish, if any job failed."""
    runs = _finished_runs(sweep, outcomes)
    if runs and not any(run.is_scored for run in runs):
        print_text(NO_SCORE, "bold")
        for run in runs:
            print_text(f"Run id of {run.params['model']}: {run.id}")
        print("To see every class's typical texts: python -m pipeline report output=report.html")
        print("Next: python -m pipeline suggest input=FILE count=100 random=100 output=next.csv")
    elif runs:
        comparisons = report.compare(runs, plan.jobs[0].settings.metric)
        if len(runs) == len(plan.fits) == 1:
            (only,) = comparisons
            if by_parent := parent_table(only, each_parent=False):
                print_table(by_parent)
            print_text(" ".join(agreement_warning(only) + majority_baseline(only)), "dim")
            print_text(verdict(only), "bold")
        else:
            report.print_comparisons(comparisons)
        if plan.experiment and plan.experiment in PAPERS:
            report.print_paper(plan.experiment, runs)
        for plot in report.plot_sweeps(runs, sweep.folder) + plot_ranks(comparisons, sweep.folder):
            print_text(f"Plot: {plot}")
        if all(outcome.run_id for outcome in outcomes if outcome.results):
            _log_summaries(sweep, comparisons)
        with suppress(TrackingError):
            print(open_store(sweep.uri).how_to_view(sweep.id, comparisons))
        _print_next_step(comparisons, {it.run_id for it in outcomes if it.run_id})
    _raise_failures(outcomes)


def twins(plan: Plan, sweep: Sweep, outcomes: list[Outcome]) -> list[Job]:
    """The jobs of each best model that reads columns, without them, unless the sweep has those."""
    finished = finished_jobs(plan, sweep, outcomes)
    job_of, found = {run.id: job for run, job in finished}, []
    for comparison in report.compare([run for run, _ in finished], plan.jobs[0].settings.metric):
        if (best := comparison.best_with_columns) and not comparison.twin_of(best):
            found += [text_only_twin(job_of[run.id]) for run in best.runs]
    return found


def finished_jobs(plan: Plan, sweep: Sweep, outcomes: list[Outcome]) -> list[tuple[Run, Job]]:
    return [
        (run, job)
        for job, outcome in zip(plan.jobs, outcomes, strict=True)
        for run in _finished_runs(sweep, [outcome])
    ]


def _print_next_step(comparisons: list[report.Comparison], logged: set[str]) -> None:
    best = {one: entry for one in comparisons if (entry := one.best_model)}
    leaders = {one: entry.runs[0] for one, entry in best.items() if entry.runs[0].id in logged}
    if not leaders:
        return
    for one, run in leaders.items():
        if len(logged) == 1:
            print_text(f"Run id: {run.id}")
        else:
            where = f" on {one.title}" if len(comparisons) > 1 else ""
            who = "Leader" if best[one] is one.leader else "Best model"
            print_text(f"{who}{where}: {best[one].label}, run {run.id}")
    print("Next, for what to fix: python -m pipeline report output=report.html")
    if len(comparisons) == 1 and run.tags.get("has_model") == "True":
        print(f"To label new documents: python -m pipeline predict run={run.id} input=FILE")
    which = "" if len(comparisons) == 1 else " run=ID"
    print(f"To refit it on all documents, for production: python -m pipeline ship{which}")
    rivals = [entry.answers for entry in comparisons[0].entries if entry.answers]
    if rivals and len(comparisons) == 1:
        setting = shlex.quote(f"defer_to={rivals[0]}")
        print_text(f"To ask {rivals[0]} only when unsure: python -m pipeline ship {setting}")


def _finished_runs(sweep: Sweep, outcomes: list[Outcome]) -> list[Run]:
    runs = []
    reachable = True
    for outcome in outcomes:
        if outcome.run_id and reachable:
            try:
                runs += fits_by_id(open_store(sweep.uri), [outcome.run_id])
                continue
            except TrackingError:
                reachable = False
        if outcome.results:
            runs.append(Results(Path(outcome.results)).as_run())
        elif outcome.run_id:
            say(f"{outcome.name} is left out of the table: the store that holds it went away.")
    return runs


def _log_summaries(sweep: Sweep, comparisons: list[report.Comparison]) -> None:
    with suppress(TrackingError):  # they can be made again from the runs, by resume=true
        store = open_store(sweep.uri)
        store.close_dead_runs()
        for comparison in comparisons:
            said = " ".join([verdict(comparison), *single_run_warning(comparison.pairs)])
            for entry in reversed(comparison.entries):  # the UI lists the latest first
                if len(entry.runs) > 1:
                    log_summary(store, comparison, entry, sweep.id, said)


def _raise_failures(outcomes: list[Outcome]) -> None:
    failed = defaultdict(list)
    for outcome in outcomes:
        if outcome.error:
            failed[outcome.error].append(outcome.name)
    if failed and len(outcomes) == 1:
        raise PipelineError(outcomes[0].error)
    if failed:
        lines = [f"{sum(map(len, failed.values()))} of {len(outcomes)} jobs failed."]
        for cause, names in failed.items():
            lines += [*(f"  {name}" for name in names), f"    {cause}"]
        raise PipelineError("\n".join([*lines, "resume=true repeats only what is unfinished."]))
