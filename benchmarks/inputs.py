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
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus
from pipeline.stages.restore import Refit, for_all_documents
from pipeline.stages.runner import run_stages, settings_at
from pipeline.stages.split import read_side
from pipeline.training.dataset import Dataset
from pipeline.training.settling import settle, survey
from pipeline.training.spec import Spec
from pipeline.utils.disk import read_json


def whole_corpus(data: str) -> Corpus:
    """A built-in one, with both its sides."""
    return read_corpus(run_stages("download", Composer().settings([f"data={data}"])).download)


def settled_sides(settings: Settings) -> tuple[Spec, Dataset, Dataset]:
    """A run's spec, its training side and its test side."""
    with TemporaryDirectory() as scratch:
        folders = run_stages("survey", settings.model_copy(update={"output_dir": Path(scratch)}))
        spec = Spec.of(settings_at("tokenize", settings, folders))
        train, test = read_side(folders, "train"), read_side(folders, "test")
    return spec, Dataset.of(train, spec.tokenizer), Dataset.of(test, spec.tokenizer)


def sides(settings: Settings) -> tuple[tuple[Corpus, Any], tuple[Corpus, Any]]:
    """The training and the test side, each as documents and the model's input."""
    spec, train, test = settled_sides(settings)
    featurizer, X = train.features(spec.features)
    return (train.corpus, X), (test.corpus, test.encoded(featurizer))


def settled_on(settings: Settings, corpus: Corpus) -> tuple[Spec, Dataset]:
    spec = settle(settings, survey(settings, corpus))
    return spec, Dataset.of(corpus, spec.tokenizer)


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
        folders = run_stages("survey", settings)
        spec = Spec.of(settings_at("tokenize", settings, folders))
        yield Refit.of(for_all_documents(spec), folders)


def features(overrides: list[str]) -> tuple[Corpus, sparse.csr_array, sparse.csr_array]:
    """The training documents and both sides' matrices, as the networks get them."""
    (corpus, X), (_, X_test) = sides(Composer().settings(overrides))
    return corpus, X, X_test


def scored_run(overrides: list[str]) -> tuple[Folders, dict[str, float]]:
    """One run's folders and metrics, through the cache in `output_dir`. Nothing is logged."""
    folders = run_stages("evaluate", Composer().settings(overrides))
    return folders, read_json(folders.evaluate / "metrics.json")
