"""Where a model went wrong: its worst classes, what it confuses, and its surest mistakes."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from pipeline.corpora.document import label_lists
from pipeline.evaluation.metrics import METRICS, PER_CLASS, Totals
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.run import Run
from pipeline.report.layout import Table
from pipeline.report.wording import percent
from pipeline.splitting.groups import text_key

MOST_CLASSES = 20
NONE, OTHER = "(none)", "(other)"


class Confusion(NamedTuple):
    classes: list[str]
    # True classes down, predicted across. Multi-label adds a row and a column for "none", and a
    # partial matrix a last one for "other".
    counts: np.ndarray
    shares: np.ndarray  # of the whole row
    left_out: int
    names: list[str]  # of every row


class Example(NamedTuple):
    id: str
    text: str
    true: str = ""  # its class, in a pair


class ConfusedPair(NamedTuple):
    first: str  # the one that is more often taken for the other
    second: str
    documents: int  # of the first, taken for the second
    reverse: int
    examples: list[Example]


class LoneMistakes(NamedTuple):
    """Of a class that was left out, or given, with no other in its place."""

    name: str
    documents: int
    examples: list[Example]


class Mistake(NamedTuple):
    id: str
    true: list[str]
    predicted: list[str]
    wrong_about: str  # the class whose score is furthest from the truth
    score: float
    sureness: float  # what the mistakes are sorted by
    text: str


def without_overlap(runs: Sequence[Run], most: int = 21) -> tuple[list[Run], Predictions]:
    """The first run, with those that test other documents, such as its fellow folds, as one."""
    taken, seen = {}, set[str]()
    for run in runs[: most if "split.folds" in runs[0].params else 1]:
        if seen.isdisjoint((said := run.predictions()).ids):
            taken[run.id] = run, said
            seen.update(said.ids)
    kept, parts = zip(*taken.values(), strict=True)
    return list(kept), Predictions.joined(parts)


def worst_classes(predictions: Predictions, most: int) -> Table:
    """Those with mistakes, lowest F1 first."""
    totals, rows = Totals.of(predictions.true, predictions.predicted), []
    missed, wrong = totals.support - totals.hits, totals.predicted - totals.hits
    for k in np.flatnonzero(missed + wrong).tolist():
        scores = {kind: float(METRICS[kind].score(totals.of_class(k))) for kind in PER_CLASS}
        known = {"precision": totals.predicted[k], "recall": totals.support[k], "f1": True}
        cells = [percent(scores[kind], 1) if known[kind] else "–" for kind in PER_CLASS]
        counts = [f"{count[k]:,}" for count in (totals.support, missed, wrong)]
        place = not totals.support[k], scores["f1"], -missed[k] - wrong[k]
        rows.append((place, [predictions.classes[k], *cells, *counts]))
    titles = [METRICS[kind].title for kind in PER_CLASS]
    header = ["class", *titles, "test", "missed", "wrongly given"]
    return Table("The worst classes", header, [row for _, row in sorted(rows)[:most]])


def worth_a_look(predictions: Predictions, most: int) -> list[int]:
    """Every tested class, largest first. Of more than `most`, those with the most mistakes."""
    support = predictions.true.sum(axis=0)
    tested, errors = (
        np.flatnonzero(support),
        (predictions.true != predictions.predicted).sum(axis=0),
    )
    merit = errors if len(tested) > most else support
    return list(tested[np.argsort(-merit[tested], kind="stable")][:most].tolist())


def confused_pairs(predictions: Predictions, most: int, examples: int) -> list[ConfusedPair]:
    """By their mistakes in both directions, each with the texts on which the model was surest."""
    missed, wrong = (side[:, :-1] for side in _missed_and_wrong(predictions))
    counts, names, pairs = _pair_counts(missed, wrong), predictions.classes, []
    both, scores = np.triu(counts + counts.T), np.nan_to_num(predictions.scores)
    for cell in np.argsort(-both, axis=None, kind="stable")[: min(most, np.count_nonzero(both))]:
        one, two = divmod(int(cell), len(names))
        ways = sorted([(one, two), (two, one)], key=lambda way: -counts[way])
        found = [
            _surest(predictions, missed[:, a] & wrong[:, b], scores[:, b] - scores[:, a], names[a])
            for a, b in ways
        ]
        shown = list(filter(None, chain(*zip_longest(*found))))[:examples]
        first, second = (names[k] for k in ways[0])
        pairs.append(ConfusedPair(first, second, int(counts[ways[0]]), int(counts[ways[1]]), shown))
    return pairs


def lone_mistakes(
    predictions: Predictions, most: int, examples: int
) -> dict[str, list[LoneMistakes]]:
    """The classes that were most often `missed` or `added`, and not confused with another."""
    missed, wrong = _missed_and_wrong(predictions)
    scores, found = np.nan_to_num(predictions.scores), {}
    for kind, own, other, sign in (("missed", missed, wrong, -1), ("added", wrong, missed, 1)):
        lone = own[:, :-1] & other[:, -1:]
        counts = lone.sum(axis=0)
        found[kind] = [
            LoneMistakes(
                predictions.classes[k],
                int(counts[k]),
                _surest(predictions, lone[:, k], sign * scores[:, k])[:examples],
            )
            for k in np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
        ]
    return found


def _surest(
    predictions: Predictions, chosen: np.ndarray, sureness: np.ndarray, true: str = ""
) -> list[Example]:
    """The distinct texts of the chosen rows."""
    rows, texts = np.flatnonzero(chosen), dict[str, Example]()
    for row in rows[np.argsort(-sureness[rows], kind="stable")]:
        name, text = predictions.ids[row], predictions.texts[row]
        texts.setdefault(text_key(text) or name, Example(name, text, true))
    return list(texts.values())


def confusion(predictions: Predictions) -> Confusion:
    """Hits on the diagonal, and each missed class against each class wrongly given with it.

    With one label per document this is the usual matrix. Of many classes, those with the most
    mistakes are kept.
    """
    missed, wrong = _missed_and_wrong(predictions)
    errors = (missed.sum(axis=0) + wrong.sum(axis=0))[:-1]
    shown = sorted(np.argsort(-errors, kind="stable")[:MOST_CLASSES].tolist())
    classes, left_out = [predictions.classes[k] for k in shown], len(errors) - len(shown)
    names = list(classes)
    if predictions.multilabel or not predictions.predicted.any(axis=1).all():
        shown.append(len(errors))
        names.append(NONE)
    if left_out:
        names.append(OTHER)

    hits = (predictions.true & predictions.predicted).sum(axis=0)
    full = _pair_counts(missed, wrong) + np.diag([*hits, 0])
    sizes = full.sum(axis=1)[shown]
    counts = with_other(full, shown)
    shares = counts / np.maximum([*sizes, full.sum() - sizes.sum()], 1)[:, None]
    cells = np.s_[: len(names), : len(names)]
    return Confusion(classes, counts[cells], shares[cells], left_out, names)


def with_other(counts: np.ndarray, shown: Sequence[int]) -> np.ndarray:
    """The shown classes of a confusion matrix, then a row and a column for all the others.

    Their corner counts only the mistakes among them, so that the matrix holds every mistake.
    """
    place = np.full(len(counts), len(shown))
    place[list(shown)] = range(len(shown))
    folded = np.zeros((len(shown) + 1, len(shown) + 1), dtype=counts.dtype)
    np.add.at(folded, (place[:, None], place), counts)
    folded[-1, -1] -= counts.diagonal()[place == len(shown)].sum()
    return folded


def _missed_and_wrong(predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """By document and class. A last column marks the mistaken documents that have no other."""
    true, predicted = predictions.true, predictions.predicted
    faulty = (true != predicted).any(axis=1)
    missed, wrong = (
        np.column_stack([side, faulty & ~side.any(axis=1)])
        for side in (true & ~predicted, predicted & ~true)
    )
    return missed, wrong


def _pair_counts(missed: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    faulty = missed.any(axis=1)
    return (missed[faulty].T.astype(np.float32) @ wrong[faulty].astype(np.float32)).astype(int)


def confident_mistakes(predictions: Predictions, most: int) -> list[Mistake]:
    true, predicted, classes = predictions.true, predictions.predicted, predictions.classes
    rows, columns = np.nonzero(true != predicted if predictions.multilabel else predicted & ~true)
    scores = predictions.scores[rows, columns].astype(float)
    if predictions.multilabel:  # how far the class's score is on the wrong side
        undecided = 0.5 if predictions.probabilities else 0.0
        confidence = np.where(true[rows, columns], undecided - scores, scores - undecided)
    else:  # how far the chosen class is above the right one
        confidence = scores - predictions.scores[rows, true[rows].argmax(axis=1)]

    found: dict[str, Mistake] = {}
    # A class that was never trained has NaN scores, which sort last.
    for cell in np.argsort(-confidence, kind="stable"):
        row, culprit = rows[cell], classes[columns[cell]]
        name, text = predictions.ids[row], predictions.texts[row]
        expected, given = label_lists(np.array([true[row], predicted[row]]), classes)
        figures = scores[cell], confidence[cell]
        found.setdefault(name, Mistake(name, expected, given, culprit, *figures, text))
        if len(found) == most:
            break
    return list(found.values())
