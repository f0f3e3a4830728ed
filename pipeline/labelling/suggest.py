"""`suggest`: the documents to label next."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.provenance import text_hashes
from pipeline.config.settings import Settings
from pipeline.corpora.document import Document, batches
from pipeline.corpora.files import stream_documents
from pipeline.errors import PipelineError
from pipeline.evaluation.run import Run
from pipeline.labelling.active_learning import worth_labelling
from pipeline.persistence.storage import classifier_in, load_classifier
from pipeline.stages import Folders
from pipeline.stages.cache import cached_features
from pipeline.stages.restore import recalled
from pipeline.stages.tfidf import read_side
from pipeline.stages.train import train
from pipeline.tracking.choosing import find_run
from pipeline.tracking.reading import existing_store
from pipeline.utils.csv_cells import labels_cell
from pipeline.utils.progress import counted
from pipeline.utils.terminal import say


def suggest(run: str | Path, path: str | Path, count: int, **reading: Any) -> dict[str, list[Any]]:
    """The columns of a table. `reading` holds the settings for the file."""
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise PipelineError(f"count={count} is not allowed. Give a whole number, such as 100.")
    classifier, labelled = _model_and_its_texts(run)
    if classifier.tokenizer is None:
        raise PipelineError("This model reads numbers, not text, so it can't suggest documents.")
    sieve = _Sieve(labelled)
    documents = stream_documents(path, text_hint=classifier.text_columns, **reading)
    chosen = worth_labelling(classifier, sieve.new(batches(counted(documents, "Reading"))), count)
    say(
        f"Read {sieve.read:,} documents: {sieve.labelled:,} already labelled, "
        f"{sieve.read - sieve.labelled - sieve.passed:,} repeated or empty, {sieve.passed:,} new."
    )
    if not chosen:
        raise PipelineError("There is nothing new to label. Give input= other documents.")
    return {
        "id": [candidate.document.id for candidate in chosen],
        "text": [candidate.document.full_text for candidate in chosen],
        "predicted": [labels_cell(candidate.predicted) for candidate in chosen],
    }


class _Sieve:
    """Lets each text through once, unless it is empty or already labelled."""

    def __init__(self, labelled: np.ndarray) -> None:
        self._labelled, self._seen = set(labelled.tolist()), set(text_hashes([""]).tolist())
        self.read = self.labelled = self.passed = 0

    def new(self, batches: Iterable[list[Document]]) -> Iterator[list[Document]]:
        for batch in batches:
            if fresh := [document for document in batch if self._is_new(document.full_text)]:
                yield fresh

    def _is_new(self, text: str) -> bool:
        # In a file that we wrote, an apostrophe stands before what looks like a formula.
        own, *others = text_hashes([text, f"'{text}", text.removeprefix("'")]).tolist()
        is_labelled = not self._labelled.isdisjoint([own, *others])
        is_new = not is_labelled and own not in self._seen
        self._seen.add(own)
        self.read += 1
        self.labelled += is_labelled
        self.passed += is_new
        return is_new


def _model_and_its_texts(name: str | Path) -> tuple[Classifier, np.ndarray]:
    """The texts, as hashes, are those whose labels it was trained or tested on."""
    if folder := classifier_in(name):
        classifier = load_classifier(folder)
        if not classifier.provenance:
            raise PipelineError(
                f"{name} is from 0.1.0, and does not know its training texts. Give its run's id."
            )
        return classifier, classifier.provenance.text_hashes
    run = find_run(existing_store(), str(name))
    say(f"Using {run.name} ({run.id}).")
    has_model = run.tags["has_model"] == "True"
    classifier = load_classifier(run.artifact("model/classifier")) if has_model else _again(run)
    trained = classifier.provenance.text_hashes if classifier.provenance else _training_texts(run)
    tested = run.predictions().texts if run.tags["kind"] == "fit" else []
    return classifier, np.concatenate([trained, text_hashes(tested)])


def _again(run: Run) -> Classifier:
    say("It kept no model, so it is trained again.")
    with _staged(run) as (settings, folders), TemporaryDirectory() as scratch:
        train(settings, replace(folders, checkpoints=Path(scratch, "kept")), Path(scratch))
        return load_classifier(Path(scratch, "classifier"), settings.n_jobs)


def _training_texts(run: Run) -> np.ndarray:
    with _staged(run) as (_, folders):
        return text_hashes(one.full_text for one in read_side(folders, "train")[0].documents)


@contextmanager
def _staged(run: Run) -> Iterator[tuple[Settings, Folders]]:
    with recalled(run) as (settings, folders):
        yield settings, cached_features(settings, folders)
