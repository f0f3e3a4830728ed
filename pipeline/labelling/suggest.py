"""`suggest`: the documents to label next."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.provenance import Provenance, text_hashes
from pipeline.corpora.answers import answer_cells, meanings_for, read_answers
from pipeline.corpora.document import Document, batches, column_cells
from pipeline.corpora.files import stream_documents
from pipeline.corpora.files.labels.answer_text import AnswerReader
from pipeline.errors import PipelineError
from pipeline.labelling.active_learning import Candidate, candidates, worth_labelling
from pipeline.persistence.storage import classifier_in, load_classifier
from pipeline.stages.restore import refitted, spec_of
from pipeline.stages.split import read_side
from pipeline.tracking.choosing import find_run
from pipeline.tracking.reading import existing_store
from pipeline.utils.csv_cells import labels_cell
from pipeline.utils.progress import counted
from pipeline.utils.terminal import say

ANSWERS_REMEMBERED = 10_000


def suggest(
    run: str | Path, path: str | Path, count: int, random: int = 0, **reading: Any
) -> dict[str, list[Any]]:
    """The columns of a table. `reading` holds the settings for the file."""
    for key, number, least in (("random", random, 0), ("count", count, 0 if random else 1)):
        if isinstance(number, bool) or not isinstance(number, int | np.integer) or number < least:
            raise PipelineError(f"{key}={number} is not allowed. Give a whole number, such as 100.")
    classifier = _model_of_every_label(run)
    if not classifier.provenance:
        raise PipelineError(
            f"{run} is from 0.1.0, and does not know its training texts. Give its run's id."
        )
    if classifier.tokenizer is None:
        raise PipelineError("This model reads numbers, not text, so it can't suggest documents.")
    sieve, columns = _Sieve(classifier.provenance), list(classifier.provenance.answers)
    documents = stream_documents(
        path,
        text_hint=classifier.text_columns,
        answers=columns,
        columns=classifier.columns,
        **reading,
    )
    if columns:
        meanings = meanings_for(classifier.class_list, classifier.classes)
        read = lru_cache(ANSWERS_REMEMBERED)(AnswerReader(meanings, classifier.multilabel).read)
        documents = (read_answers(document, read) for document in documents)
    sample = _Sample(random)
    new = sample.others(sieve.new(batches(counted(documents, "Reading"))))
    is_first = not classifier.provenance.has_labels
    chosen = worth_labelling(classifier, new, count, is_first) if count else []
    deque(new, maxlen=0)  # with no count, nothing else reads them
    say(
        f"Read {sieve.read:,} documents: {sieve.labelled:,} already labelled, "
        f"{sieve.read - sieve.labelled - sieve.passed:,} repeated or empty, {sieve.passed:,} new."
    )
    drawn = [one for batch in batches(sample.documents) for one in candidates(classifier, batch)]
    if not (chosen or drawn):
        raise PipelineError("There is nothing new to label. Give input= other documents.")
    table = _table(chosen + drawn, columns, classifier.columns)
    return table | ({"side": ["train"] * len(chosen) + ["test"] * len(drawn)} if random else {})


def _table(
    chosen: list[Candidate], answer_columns: list[str], columns: list[str]
) -> dict[str, list[Any]]:
    documents = [candidate.document for candidate in chosen]
    table = {
        "id": [document.id for document in documents],
        "text": [document.full_text for document in documents],
        "predicted": [labels_cell(candidate.predicted) for candidate in chosen],
        "guess_2": [labels_cell(candidate.runners_up[:1]) for candidate in chosen],
        "guess_3": [labels_cell(candidate.runners_up[1:]) for candidate in chosen],
    }
    table |= column_cells(columns, documents, taken={*table, "label", "side"})
    answers = answer_cells(answer_columns, documents, taken={*table, "label", "side"})
    table |= {name: cells for name, cells in answers.items() if any(cells)}
    return table | {"label": [""] * len(chosen)}


class _Sample:
    """Draws documents at random from a stream, before any model has seen them."""

    def __init__(self, count: int) -> None:
        self._count, self._drawn = count, list[tuple[bytes, Document]]()

    @property
    def documents(self) -> list[Document]:
        return [document for _, document in sorted(self._drawn)]

    def others(self, batches: Iterable[list[Document]]) -> Iterator[list[Document]]:
        """By a hash of the text, so that neither the rows' order nor an earlier round biases it."""
        if not self._count:
            yield from batches
            return
        for batch in batches:
            others = []
            for document in batch:
                key = blake2b(
                    document.full_text.encode(errors="replace"), person=b"sample"
                ).digest()
                heapq.heappush(self._drawn, (key, document))
                if len(self._drawn) > self._count:
                    others.append(heapq.heappop(self._drawn)[1])
            if others:
                yield others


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
    # A test set that was set apart must not steer what is learned, yet needs no second labels.
    with refitted(run, with_test=False) as refit:
        known, tested = refit.classifier.provenance, read_side(refit.folders, "test").texts
    if not known:
        return refit.classifier
    hashes = np.union1d(known.text_hashes, text_hashes(tested))
    return replace(refit.classifier, provenance=replace(known, text_hashes=hashes))
