"""Before the first job: everything that can fail early does."""

from contextlib import suppress

from pipeline.config.plan import Plan
from pipeline.digests import digest
from pipeline.errors import PipelineError
from pipeline.stages.checks import check_job
from pipeline.sweep.cache import cached_documents
from pipeline.sweep.locks import using
from pipeline.sweep.sweep import Sweep
from pipeline.tracking.address import probe


def open_sweep(plan: Plan, sweep: Sweep) -> None:
    for job in plan.jobs:
        check_job(job.settings)
    probe(sweep.uri)

    from pipeline.tracking.store import open_store

    open_store(sweep.uri).close_dead_runs()


def fetch_corpora(plan: Plan) -> None:
    for settings in {digest(job.settings.data): job.settings for job in plan.jobs}.values():
        with using(settings.output_dir), suppress(PipelineError):  # its jobs will report it
            cached_documents(settings)
