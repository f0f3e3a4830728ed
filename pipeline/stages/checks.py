"""What can be found wrong with a job before any work, beyond types and ranges."""

from inspect import signature
from pathlib import Path

from pipeline.config.settings import FITTED, Settings
from pipeline.corpora.files import check_files, read_files
from pipeline.errors import PipelineError
from pipeline.models.base.protocol import abilities
from pipeline.persistence.sub_estimators import configured_parts, needed_libraries
from pipeline.stages.download import corpus_reader
from pipeline.text.stop_words import stop_words_of
from pipeline.text.tokenizer import load_stemmer
from pipeline.training.building import build_estimator
from pipeline.training.search_space import search_space
from pipeline.utils.disk import read_json


def check_job(settings: Settings) -> None:
    if settings.compared_answers:  # whose files another job's check covers
        return
    needed_libraries(build_estimator(settings))
    if settings.tune:
        search_space(settings)
    if settings.tokenizer.stemmer:
        load_stemmer(settings.tokenizer.stemmer)
    if settings.tokenizer.language not in (None, FITTED):
        stop_words_of(settings.tokenizer.language)
    for path in settings.user_files:
        if not path.exists():
            raise PipelineError(f"{path} does not exist. Check the path.")
    try:
        reader = corpus_reader(settings)
        signature(reader.func).bind_partial(*reader.args, **reader.keywords)
    except TypeError as error:
        raise PipelineError(f"data={settings.choices.data} {error}. See --help.") from error
    if reader.func is read_files:
        check_files(settings.user_files)


def check_machine(settings: Settings) -> None:
    """Only where the job will run: a cluster's login node need not have its GPU."""
    for part in () if settings.compared_answers else configured_parts(build_estimator(settings)):
        if not isinstance(part, type) and (check := abilities(part).check_device):
            try:
                check()
            except ValueError as error:
                raise PipelineError(str(error)) from error


def check_corpus(settings: Settings, documents: Path) -> None:
    if settings.tuning.thresholds and not read_json(documents / "corpus.json")["multilabel"]:
        raise PipelineError(
            f"tuning.thresholds=true needs multi-label data. In data={settings.choices.data}, the "
            "best-scoring class wins, so leave it out."
        )


def check_labels(settings: Settings, documents: Path) -> None:
    """A model of the classes' names alone, that nothing can score, is no use to anyone."""
    if not read_json(documents / "corpus.json")["labelled"] and not settings.pool:
        raise PipelineError(
            f"model={settings.choices.model} learns from labels, and no document has one. Use "
            "model=embed_semi, which starts from the classes' names, or experiment=auto."
        )
