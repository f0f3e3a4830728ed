"""The first three stages' outputs, under a digest of their settings, data and code."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pipeline.config.settings import Settings
from pipeline.digests import code_digest, digest, files_digest
from pipeline.files import whole_folder
from pipeline.stages import Folders
from pipeline.stages.download import data_digest, download
from pipeline.stages.identity import reader_code
from pipeline.stages.tfidf import tfidf
from pipeline.stages.tokenize import tokenize
from pipeline.sweep.locks import exclusive

Stage = Callable[[Settings, Folders, Path], None]


def cached_documents(settings: Settings) -> Folders:
    sources = files_digest(settings.user_files), reader_code(settings)
    return _cached(download, settings, Folders(*[Path()] * 6), settings.data, sources)


def cached_features(settings: Settings, folders: Folders) -> Folders:
    inputs = data_digest(folders.download), settings.tokenizer
    folders = _cached(tokenize, settings, folders, *inputs)
    split = settings.split, settings.sample_seed
    return _cached(tfidf, settings, folders, *inputs, split, settings.features)


def _cached(stage: Stage, settings: Settings, folders: Folders, *inputs: object) -> Folders:
    path = settings.output_dir / "cache" / stage.__name__ / digest(inputs, code_digest())
    with exclusive(path):
        if not path.exists():
            with whole_folder(path) as out:
                stage(settings, folders, out)
    return replace(folders, **{stage.__name__: path})
