"""`suggest`: the documents to label next."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.provenance import Provenance, text_hashes
from pipeline.corpora.document import Document, batches
from pipeline.corpora.files import stream_documents
from pipeline.errors import PipelineError
from pipeline.labelling.active_learning import worth_labelling
from pipeline.persistence.storage import classifier_in, load_classifier
from pipeline.stages.restore import refitted, spec_of
from pipeline.tracking.choosing import find_run
from pipeline.tracking.reading import existing_store
from pipeline.utils.csv_cells import labels_cell
from pipeline.utils.progress import counted
from pipeline.utils.terminal import say


def suggest(run: str | Path, path: str | Path, count: int, **reading: Any) -> dict[str, list[Any]]:
    """The columns of a table. `reading` holds the settings for the file."""
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise PipelineError(f"count={count} is not allowed. Give a whole number, such as 100.")
    classifier = _model_of_every_label(run)
    if not classifier.provenance:
        raise PipelineError(
            f"{run} is from 0.1.0, and does not know its training texts. Give its run's id."
        )
    if classifier.tokenizer is None:
        raise PipelineError("This model reads numbers, not text, so it can't suggest documents.")
    sieve = _Sieve(classifier.provenance)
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

    def __init__(self, provenance: Provenance) -> None:
        self._by_word = provenance.hashed_by_word
        self._labelled = set(provenance.text_hashes.tolist())
        self._seen = set(text_hashes([""], self._by_word).tolist())
        self.read = self.labelled = self.passed = 0

    def new(self, batches: Iterable[list[Document]]) -> Iterator[list[Document]]:
        for batch in batches:
            if fresh := [document for document in batch if self._is_new(document.full_text)]:
                yield fresh

    def _is_new(self, text: str) -> bool:
        (key,) = text_hashes([text], self._by_word).tolist()
        is_labelled = key in self._labelled
        is_new = not is_labelled and key not in self._seen
        self._seen.add(key)
        self.read += 1
        self.labelled += is_labelled
        self.passed += is_new
        return is_new


def _model_of_every_label(name: str | Path) -> Classifier:
    """A run's own model lacks its test side, so the run is fitted again, as for `ship`."""
    if folder := classifier_in(name):
        return load_classifier(folder)
    run = find_run(existing_store(), str(name))
    say(f"Using {run.name} ({run.id}).")
    if run.tags["kind"] == "shipment":
        return load_classifier(run.artifact("model/classifier"))
    if run.tags["has_model"] == "True" and not all(map(Path.exists, spec_of(run).user_files)):
        say("Its labelled documents are not here, so only its training side counts as labelled.")
        return load_classifier(run.artifact("model/classifier"))
    with refitted(run) as refit:
        return refit.classifier
