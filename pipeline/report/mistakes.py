"""Where a model went wrong: its worst classes, what it confuses, and its surest mistakes."""

from collections.abc import Sequence
from dataclasses import replace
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


class ConfusedPair(NamedTuple):
    true: str
    predicted: str
    documents: int
    share: float  # of the true class
    reverse: int  # documents that went the other way
    examples: list[tuple[str, str]]  # ids and texts


class Mistake(NamedTuple):
    id: str
    true: list[str]
    predicted: list[str]
    wrong_about: str  # the class whose score is furthest from the truth
    score: float
    text: str


def without_overlap(runs: Sequence[Run], most: int = 21) -> tuple[list[Run], Predictions]:
    """The first run, with those that test other documents, such as its fellow folds, as one."""
    said = runs[0].predictions()
    taken, seen = [runs[0]], set(said.ids)
    if "split.folds" not in runs[0].params:
        return taken, said
    for run in runs[1:most]:
        more = run.predictions()
        if more.classes == said.classes and seen.isdisjoint(more.ids):
            taken.append(run)
            seen.update(more.ids)
            said = replace(
                said,
                ids=said.ids + more.ids,
                texts=said.texts + more.texts,
                true=np.vstack([said.true, more.true]),
                predicted=np.vstack([said.predicted, more.predicted]),
                scores=np.vstack([said.scores, more.scores]),
                groups=None,
                invalid=None if more.invalid is None else np.r_[said.invalid, more.invalid],
            )
    return taken, said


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


def confused_pairs(predictions: Predictions, most: int, examples: int) -> list[ConfusedPair]:
    """Each with the distinct texts on which the model was surest."""
    missed, wrong = _missed_and_wrong(predictions)
    counts, names = _pair_counts(missed, wrong), [*predictions.classes, NONE]
    scores = np.column_stack([np.nan_to_num(predictions.scores), np.zeros(len(missed))])
    sizes, pairs = [*predictions.true.sum(axis=0), 0], []
    commonest = np.argsort(-counts, axis=None, kind="stable")[: np.count_nonzero(counts)]
    for cell in commonest[:most]:
        true, given = divmod(int(cell), len(names))
        rows = np.flatnonzero(missed[:, true] & wrong[:, given])
        texts: dict[str, tuple[str, str]] = {}
        for row in rows[np.argsort(scores[rows, true] - scores[rows, given], kind="stable")]:
            name, text = predictions.ids[row], predictions.texts[row]
            texts.setdefault(text_key(text) or name, (name, text))
        share = len(rows) / sizes[true] if sizes[true] else 0.0
        shown = list(texts.values())[:examples]
        reverse = int(counts[given, true])
        pairs.append(ConfusedPair(names[true], names[given], len(rows), share, reverse, shown))
    return pairs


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
        found.setdefault(name, Mistake(name, expected, given, culprit, scores[cell], text))
        if len(found) == most:
            break
    return list(found.values())
