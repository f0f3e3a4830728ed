"""A benchmark's documents and features, from the pipeline's own stages."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scipy import sparse

from pipeline.config.compose import Composer
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus, Document
from pipeline.stages.cache import cached_counts, cached_documents, cached_features, settled
from pipeline.stages.refit import Refit
from pipeline.stages.tfidf import read_side


def sides(settings: Settings) -> tuple[tuple[Corpus, Any], tuple[Corpus, Any]]:
    """The training and the test side, each as documents and the model's input."""
    with TemporaryDirectory() as scratch:
        settings = settings.model_copy(update={"output_dir": Path(scratch)})
        settings, folders = settled(settings, cached_documents(settings))
        folders = cached_features(settings, cached_counts(settings, folders))
        return read_side(folders, "train"), read_side(folders, "test")


def write_csv(path: Path, documents: list[Document]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((one.full_text, "|".join(one.labels)) for one in documents)
        csv.writer(file).writerows([("text", "label"), *rows])


@contextmanager
def as_a_file(settings: Settings, corpus: Corpus) -> Iterator[Refit]:
    """These documents, as `ship` and `audit` would get them from a user's file."""
    with TemporaryDirectory() as scratch:
        write_csv(path := Path(scratch, "train.csv"), corpus.documents)
        reading = ["data=files", f"data.path={path}", "data.label_separator=pipe"]
        run = Composer().settings(reading)
        place = {"data": run.data, "split": run.split, "output_dir": Path(scratch)}
        settings = settings.model_copy(update=place)
        settings, folders = settled(settings, cached_documents(settings))
        yield Refit(settings, {}, cached_counts(settings, folders))


def features(overrides: list[str]) -> tuple[Corpus, sparse.csr_array, sparse.csr_array]:
    """The training documents and both sides' matrices, as the networks get them."""
    (corpus, X), (_, X_test) = sides(Composer().settings(overrides))
    return corpus, X, X_test
