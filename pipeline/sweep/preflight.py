"""Before the first job: everything that can fail early does."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from importlib import import_module
from io import StringIO

from pipeline.config.plan import Plan
from pipeline.config.settings import Settings
from pipeline.corpora.fetch import Archive, local_copy
from pipeline.errors import PipelineError
from pipeline.stages.checks import check_job, check_machine
from pipeline.stages.download import read_corpus, read_unlabelled
from pipeline.stages.locks import using
from pipeline.stages.runner import run_stages
from pipeline.sweep.costs import WORDS_AN_ENCODER_READS, Size
from pipeline.sweep.sweep import Sweep
from pipeline.tracking.address import probe
from pipeline.utils.digests import digest
from pipeline.utils.processes import CAN_FORK, forked
from pipeline.utils.terminal import say

MOST_BYTES_AHEAD = 10_000_000


def open_sweep(plan: Plan, sweep: Sweep, runs_here: bool, may_fork: bool) -> None:
    for job in plan.jobs:
        check_job(job.settings)
        if runs_here:
            check_machine(job.settings)
    probe(sweep.uri)
    _mention_crossed_files(plan)
    for job in plan.jobs:
        if job.settings.tuning.thresholds:
            with using(job.settings.output_dir):
                _check_corpus(job.settings)

    first = plan.jobs[0].settings
    if not (may_fork and CAN_FORK and _is_at_hand(first)):
        _open_store(sweep)
        return
    with forked(_early_stages(first)) as stages:
        _open_store(sweep)
        import_module("pipeline.sweep.job")
        with suppress(Exception):  # its job will meet the same fault, and report it
            sys.stderr.writelines(stages)


def _open_store(sweep: Sweep) -> None:
    from pipeline.tracking.store import check_writable, open_store

    check_writable(sweep.uri)
    open_store(sweep.uri).close_dead_runs()


def _is_at_hand(settings: Settings) -> bool:
    """Whether the data is here and small. Other data is read only once the store has answered."""
    files, archive = settings.user_files, settings.data.get("archive")
    if archive and "file" in archive:
        cache = settings.output_dir / "cache/archives"
        files = list(filter(None, [local_copy(Archive(**archive), cache)]))
    if not files or not all(file.is_file() for file in files):
        return False
    most = MOST_BYTES_AHEAD / (10 if settings.is_open else 1)  # a survey takes that much longer
    return sum(file.stat().st_size for file in files) < most


def _early_stages(settings: Settings) -> Iterator[str]:
    """They fill the cache on a second core, while MLflow takes seconds to load."""
    with using(settings.output_dir), redirect_stderr(StringIO()) as said:
        run_stages("tfidf", settings)
    yield said.getvalue()


def _mention_crossed_files(plan: Plan) -> None:
    pairs = {
        tuple(str(job.settings.data.get(key)) for key in ("path", "test_path")) for job in plan.jobs
    }
    trained, tested = (len(set(side)) for side in zip(*pairs, strict=True))
    if min(trained, tested) > 1 and len(pairs) == trained * tested:
        say("Each data.path meets every data.test_path. To pair them, list a data.name for each.")


def _check_corpus(settings: Settings) -> None:
    understood: list[str] = []
    try:
        run_stages("download", settings, tell=understood.extend)
    except PipelineError:
        say(*understood)  # the labels may have been misread
        raise


def fetch_corpora(plan: Plan) -> None:
    for settings in {digest(job.settings.data): job.settings for job in plan.jobs}.values():
        with using(settings.output_dir), suppress(PipelineError):  # its jobs will report it
            run_stages("download", settings)


def measure_data(settings: Settings) -> Size:
    check_job(settings)
    with using(settings.output_dir):
        folder = run_stages("download", settings).download
        corpus, pool = read_corpus(folder), read_unlabelled(folder)
    lengths, waiting = (
        [len(one.full_text.split()) for one in documents] for documents in (corpus.documents, pool)
    )
    encoded, pooled = (
        sum(min(length, WORDS_AN_ENCODER_READS) for length in each) for each in (lengths, waiting)
    )
    training = sum(document.side != "test" for document in corpus.documents) / max(len(lengths), 1)
    counts = len(lengths), len(corpus.all_classes), sum(lengths), encoded
    return Size(*counts, training, len(pool), pooled, bool(corpus.answer_columns))


def why_no_encoders() -> str | None:
    from pipeline.models.encoders.hub import MINILM, check_encoder, locate

    try:
        check_encoder(MINILM)
        locate(MINILM)
    except ValueError as error:
        return f"{str(error).partition('. ')[0]}."
    return None
