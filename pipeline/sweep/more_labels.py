"""After `experiment=auto`: what twice the labels would gain its best model."""

from collections.abc import Iterator
from contextlib import suppress

from pipeline.config.plan import Job, Plan
from pipeline.errors import EXPECTED
from pipeline.evaluation.comparison import DOUBLING_GAIN, compare
from pipeline.evaluation.run import Run
from pipeline.stages.locks import using
from pipeline.stages.restore import spec_of
from pipeline.stages.runner import run_stages
from pipeline.stages.split import read_side
from pipeline.stages.train import read_documents
from pipeline.sweep.summary import finished_jobs
from pipeline.sweep.sweep import Outcome, Sweep
from pipeline.tracking.store import open_store
from pipeline.tracking.writing import add_metrics
from pipeline.training.learning_curve import Fitted, doubling_gain


def log_doubling_gain(plan: Plan, sweep: Sweep, outcomes: list[Outcome]) -> None:
    """On that model's runs, where every later report finds it."""
    finished = finished_jobs(plan, sweep, outcomes)
    job_of = {run.id: job for run, job in finished}
    for comparison in compare([run for run, _ in finished], plan.jobs[0].settings.metric):
        best = comparison.best_model
        if not best or comparison.agreement_with or best.doubling_gain:
            continue
        seconds = best.metrics["fit_seconds"].mean
        # It is only advice, and a quarter of the labels may be too few for this model.
        with suppress(*EXPECTED), using(plan.jobs[0].settings.output_dir):
            if gain := doubling_gain(_fits(best.runs, job_of), comparison.metric, seconds):
                names = [f"{name}/{comparison.metric}" for name in DOUBLING_GAIN]
                store, metrics = open_store(sweep.uri), dict(zip(names, gain, strict=True))
                for run in best.runs:
                    add_metrics(store, run.id, metrics)


def _fits(runs: list[Run], job_of: dict[str, Job]) -> Iterator[Fitted]:
    for run in runs:
        spec, folders = spec_of(run), run_stages("tfidf", job_of[run.id].settings)
        test = read_side(folders, "test")
        yield Fitted(spec, *read_documents(spec, folders), test, run.predictions())
