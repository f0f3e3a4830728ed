"""A benchmark's documents and features, from the pipeline's own stages."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scipy import sparse

from pipeline.config.compose import Composer
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.stages.tfidf import read_side
from pipeline.sweep.cache import cached_counts, cached_documents, cached_features


def sides(settings: Settings) -> tuple[tuple[Corpus, Any], tuple[Corpus, Any]]:
    """The training and the test side, each as documents and the model's input."""
    with TemporaryDirectory() as scratch:
        settings = settings.model_copy(update={"output_dir": Path(scratch)})
        folders = cached_features(settings, cached_counts(settings, cached_documents(settings)))
        return read_side(folders, "train"), read_side(folders, "test")


def features(overrides: list[str]) -> tuple[Corpus, sparse.csr_array, sparse.csr_array]:
    """The training documents and both sides' matrices, as the networks get them."""
    (corpus, X), (_, X_test) = sides(Composer().settings(overrides))
    return corpus, X, X_test
