"""Which documents are worth labelling next: those a model is least sure of, unlike one another."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pipeline.classifier.classifier import Classifier
from pipeline.corpora.document import Document, label_lists
from pipeline.models.base.protocol import abilities
from pipeline.models.base.scores import own_threshold
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer

SHORTLIST, SHORTEST_LIST = 20, 2000  # candidates for each document that is wanted, and in all
# A text with a cosine of 0.5 to one already chosen falls back by this many batches in the order of
# doubt, and one that is nearly the same by very many.
LIKENESS_COST = 1.0


class Candidate(NamedTuple):
    margin: float
    document: Document
    predicted: list[str]


def worth_labelling(
    classifier: Classifier, batches: Iterable[list[Document]], count: int
) -> list[Candidate]:
    """In the order chosen. Only a shortlist is ever held in memory."""
    shortlist: list[Candidate] = []
    for batch in batches:
        answers = classifier.decide(classifier.encode([one.full_text for one in batch]))
        predicted = label_lists(answers[1], classifier.classes)
        shortlist += map(Candidate, margins(classifier, *answers).tolist(), batch, predicted)
        shortlist.sort(key=lambda candidate: candidate.margin)
        del shortlist[max(SHORTLIST * count, SHORTEST_LIST) :]
    if len(shortlist) < 2:
        return shortlist
    texts = [candidate.document.full_text for candidate in shortlist]
    rows = _varied(_vectors(classifier, texts), count)
    return [shortlist[row] for row in rows]


def margins(classifier: Classifier, scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """How far each document's scores are from giving another answer."""
    if not classifier.multilabel:
        second, first = np.partition(scores, -2, axis=1)[:, -2:].T
        return first - second
    if classifier.calibration:
        return np.where(chosen, scores - 0.5, 0.5 - scores).min(axis=1)
    usual = own_threshold(classifier.estimator)
    tuned = classifier.thresholds
    return np.abs(scores - (usual if tuned is None else np.nan_to_num(tuned, nan=usual))).min(
        axis=1
    )


def _vectors(classifier: Classifier, texts: list[str]) -> np.ndarray | sparse.csr_array:
    if text_vectors := abilities(classifier.estimator).text_vectors:
        centred = (vectors := text_vectors(texts)) - vectors.mean(axis=0)
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    words = Tokenizer(stop_words=False, emoji=False)
    counts = count_terms(words(text) or [""] for text in texts)
    return Featurizer().fit(counts, np.empty((0, 0))).transform(counts)


def _varied(vectors: np.ndarray | sparse.csr_array, count: int) -> list[int]:
    """The rows come in order of doubt."""
    rows = vectors.shape[0]
    place, likeness, chosen = np.arange(rows) / count, np.zeros(rows), []
    for _ in range(min(count, rows)):
        chosen.append(row := int(np.argmin(place + LIKENESS_COST * likeness / (1.001 - likeness))))
        likeness = np.maximum(likeness, vectors @ vectors[[row]].sum(axis=0))
        place[row] = np.inf
    return chosen
