"""The first three stages' outputs, under a digest of their settings, data and code."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pipeline.config.settings import Settings
from pipeline.stages import Folders
from pipeline.stages.download import data_digest, download, unlabelled_digest
from pipeline.stages.fitted import fitted
from pipeline.stages.identity import stage_code
from pipeline.stages.locks import exclusive
from pipeline.stages.survey import survey
from pipeline.stages.tfidf import tfidf
from pipeline.stages.tokenize import tokenize
from pipeline.utils.digests import digest, files_digest
from pipeline.utils.disk import sealed_folder, still_sound

Stage = Callable[[Settings, Folders, Path], None]


def cached_documents(settings: Settings) -> Folders:
    folders = Folders.under(settings.output_dir / "cache")
    return _cached(
        download, settings, folders, settings.data_source, files_digest(settings.user_files)
    )


def settled(settings: Settings, folders: Folders) -> tuple[Settings, Folders]:
    """With a value for each setting that is `fitted`. The stages from here on need that."""
    if settings.is_open:
        inputs = settings.tokenizer, settings.split, settings.sample_seed
        folders = _cached(survey, settings, folders, data_digest(folders.download), *inputs)
    return fitted(settings, folders.survey), folders


def cached_counts(settings: Settings, folders: Folders) -> Folders:
    return _cached(tokenize, settings, folders, data_digest(folders.download), settings.tokenizer)


def cached_features(settings: Settings, folders: Folders) -> Folders:
    split = settings.split, settings.sample_seed, unlabelled_digest(folders.download)
    return _cached(tfidf, settings, folders, folders.tokenize.name, split, settings.features)


def _cached(stage: Stage, settings: Settings, folders: Folders, *inputs: object) -> Folders:
    path = getattr(folders, stage.__name__) / digest(inputs, stage_code(stage.__name__, settings))
    with exclusive(path):
        if not still_sound(path):
            with sealed_folder(path) as out:
                stage(settings, folders, out)
    return replace(folders, **{stage.__name__: path})
