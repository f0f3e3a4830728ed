"""Which documents are worth labelling next: those a model is least sure of, unlike one another."""

import heapq
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, zip_longest
from operator import attrgetter
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from pipeline.classifier.classifier import Classifier
from pipeline.corpora.document import Document, label_lists
from pipeline.evaluation.grouping import group_by
from pipeline.models.base.protocol import abilities
from pipeline.models.base.scores import own_threshold
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer
from pipeline.training.answer_evidence import USUAL_SKILL
from pipeline.utils.progress import watched

Vectors: TypeAlias = np.ndarray | sparse.csr_array

SHORTLIST, SHORTEST_LIST = 20, 2000  # candidates for each document that is wanted, and in all
# A text with a cosine of 0.5 to one already chosen falls back by this many batches in the order of
# doubt, and one that is nearly the same by very many.
LIKENESS_COST = 1.0
# Comparing each choice with every candidate is quadratic. So in a longer shortlist than this, it is
# compared only with a neighbourhood of similar texts.
LONGEST_COMPARED_WHOLE, NEIGHBOURHOOD = 20_000, 2000

RUNNERS_UP = 2
MOST_TRUST = 0.95  # in another system's answer, so that the model's own doubt still orders them


class Candidate(NamedTuple):
    margin: float
    document: Document
    predicted: list[str]
    runners_up: list[str]


def candidates(classifier: Classifier, batch: list[Document]) -> list[Candidate]:
    scores, chosen = classifier.decide(classifier.encode([one.record for one in batch]))
    predicted, names = label_lists(chosen, classifier.classes), classifier.classes
    doubt = margins(classifier, scores, chosen) * _discounts(classifier, batch, predicted)
    others = np.argsort(np.where(chosen, np.inf, -scores), axis=1, kind="stable")[:, :RUNNERS_UP]
    runners_up = [
        [names[k] for k in best if not own[k]] for best, own in zip(others, chosen, strict=True)
    ]
    return list(map(Candidate, doubt.tolist(), batch, predicted, runners_up))


def worth_labelling(
    classifier: Classifier, batches: Iterable[list[Document]], count: int, spread: bool = False
) -> list[Candidate]:
    """In the order chosen. Only a shortlist is ever held in memory.

    With `spread`, the predicted classes take turns.
    """
    shortlist: list[Candidate] = []
    length = max(SHORTLIST * count, SHORTEST_LIST)
    in_order = _in_turns if spread else partial(sorted, key=attrgetter("margin"))
    for batch in batches:
        shortlist += candidates(classifier, batch)
        if len(shortlist) > 2 * length:
            shortlist = in_order(shortlist)[:length]
    shortlist = in_order(shortlist)[:length]
    if len(shortlist) < 2:
        return shortlist[:count]
    chosen: list[Candidate] = []
    with watched("Choosing") as report:
        vectors = _vectors(classifier, [candidate.document.full_text for candidate in shortlist])
        rows = _varied_in_turns(vectors, shortlist, count) if spread else varied(vectors, count)
        for row in rows:
            chosen.append(shortlist[row])
            report(len(chosen), min(count, len(shortlist)), "documents")
    return chosen


def _discounts(
    classifier: Classifier, batch: list[Document], predicted: list[list[str]]
) -> np.ndarray:
    """Where another system disagrees, the model is likely wrong, as far as that system is good."""
    discounts = np.ones(len(batch))
    columns = classifier.provenance.answers if classifier.provenance else {}
    for number, accuracy in enumerate(columns.values()):
        given = (one.answers[number].labels if one.answers else None for one in batch)
        differs = [
            it is not None and list(it) != own for it, own in zip(given, predicted, strict=True)
        ]
        trust = min(USUAL_SKILL if accuracy is None else accuracy, MOST_TRUST)
        discounts[differs] *= (1 - trust) ** 2
    return discounts


def _by_class(shortlist: list[Candidate]) -> list[list[int]]:
    rows = range(len(shortlist))
    return list(group_by(rows, lambda row: tuple(shortlist[row].predicted)).values())


def _alternating(lists: Iterable[Iterable[int]]) -> Iterator[int]:
    return (row for turn in zip_longest(*lists) for row in turn if row is not None)


def _in_turns(shortlist: list[Candidate]) -> list[Candidate]:
    shortlist = sorted(shortlist, key=attrgetter("margin"))
    return [shortlist[row] for row in _alternating(_by_class(shortlist))]


def _varied_in_turns(vectors: Vectors, shortlist: list[Candidate], count: int) -> Iterator[int]:
    def of_class(rows: list[int]) -> Iterator[int]:
        return (rows[at] for at in varied(vectors[rows], count))

    return islice(_alternating(map(of_class, _by_class(shortlist))), count)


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


def _vectors(classifier: Classifier, texts: list[str]) -> Vectors:
    if text_vectors := abilities(classifier.estimator).text_vectors:
        centred = (vectors := text_vectors(texts)) - vectors.mean(axis=0)
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    words = Tokenizer(stop_words=False, emoji=False)
    counts = count_terms(words(text) or [""] for text in texts)
    return Featurizer().fit(counts, np.empty((0, 0))).transform(counts)


def varied(vectors: Vectors, count: int) -> Iterator[int]:
    """The rows to choose, from rows that come in order of doubt."""
    rows = np.arange(vectors.shape[0])
    is_short = len(rows) <= LONGEST_COMPARED_WHOLE
    parts = [(vectors, rows)] if is_short else _neighbourhoods(vectors, rows)
    cheapest_first = heapq.merge(*(_choices(part, some, count) for part, some in parts))
    return (row for _, row in islice(cheapest_first, min(count, len(rows))))


def _choices(vectors: Vectors, rows: np.ndarray, count: int) -> Iterator[tuple[float, int]]:
    """Each row with its cost, which never falls from one choice to the next."""
    place, likeness = rows / count, np.zeros(len(rows))
    for _ in rows:
        costs = place + LIKENESS_COST * likeness / (1.001 - likeness)
        best = np.argmin(costs)
        yield float(costs[best]), int(rows[best])
        likeness = np.maximum(likeness, vectors @ vectors[[best]].sum(axis=0))
        place[best] = np.inf


def _neighbourhoods(vectors: Vectors, rows: np.ndarray) -> list[tuple[Vectors, np.ndarray]]:
    """Halved again and again along a direction in which they vary much."""
    if isinstance(vectors, sparse.csr_array):
        vectors = vectors[:, np.unique(vectors.indices)]
    if len(rows) <= NEIGHBOURHOOD:
        return [(vectors, rows)]
    along = np.random.default_rng(0).normal(size=len(rows))
    for _ in range(3):  # steps of the power method, towards the first principal component
        along = vectors @ (vectors.T @ (along - along.mean()))
    halves = map(np.sort, np.array_split(np.argsort(along, kind="stable"), 2))
    return [part for half in halves for part in _neighbourhoods(vectors[half], rows[half])]
