"""Rows that are judgements of a document rather than documents: Prodigy's, or one per label."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from pipeline.corpora.files import names
from pipeline.corpora.files.annotations import DISAGREE, majority
from pipeline.corpora.files.columns import Layout
from pipeline.corpora.files.labels import Labels
from pipeline.corpora.files.profile import Profile
from pipeline.corpora.files.table import MergedCell, Row, as_text

JOINED = "joined to an earlier row of the same document"
_ANSWERS = {"accept", "reject", "ignore"}
_WHO = frozenset({"annotator", "rater", "worker", "workerid", "labeler", "labeller", "coder"})


def is_prodigy(columns: Iterable[Profile]) -> bool:
    return any(one.name == "answer" and one.values and {*one.counts} <= _ANSWERS for one in columns)


def apply_answers(rows: list[Row], labels: list[Labels | str]) -> list[Labels | str]:
    """Only an accepted label counts. Where all rows ask about one, the answer is the class."""
    is_yes_or_no = len({found for found in labels if not isinstance(found, str)}) == 1
    reasons = {"reject": "rejected", "ignore": "ignored"}

    def judged(answer: str, found: Labels | str) -> Labels | str:
        if is_yes_or_no and answer in ("accept", "reject"):
            return (answer,)
        return found if answer == "accept" else reasons.get(answer, "without an answer")

    answers = (as_text(row.cells.get("answer", "")) for row in rows)
    return list(map(judged, answers, labels))


def join_rows(rows: list[Row], labels: list[Labels | str], layout: Layout) -> None:
    """Rows with one id and text, but other labels, are one document: the first gets its labels.

    Those are all of them, or the majority's if the rows come from different annotators.
    """
    for numbers in _same_documents(rows, labels, layout):
        given = [found for at in numbers if not isinstance(found := labels[at], str)]
        if len(set(given)) == 1:
            continue
        by_annotator = defaultdict[tuple[str, ...], list[str]](list)
        for at, found in zip(numbers, given, strict=True):
            cells = rows[at].cells.items()
            by_annotator[tuple(as_text(v) for k, v in cells if names.mentions(k, _WHO))] += found
        agreed = majority([tuple(sorted(set(found))) for found in by_annotator.values()])
        for at in numbers:
            labels[at] = DISAGREE if agreed is None else JOINED
        if agreed is not None:
            labels[numbers[0]] = agreed


def _same_documents(rows: list[Row], labels: list[Labels | str], layout: Layout) -> list[list[int]]:
    groups = defaultdict[tuple[object, ...], list[int]](list)
    first = 0  # the row in which a merged text cell starts
    for at, row in enumerate(rows):
        first = first if type(row.cells.get(layout.text[-1])) is MergedCell else at
        name = row.cells.get(layout.id or "_input_hash") or first
        if not row.fault and not isinstance(labels[at], str):
            cells = (
                as_text(row.cells.get(column or "", "")) for column in (*layout.text, layout.side)
            )
            groups[name, *cells].append(at)
    return [numbers for numbers in groups.values() if len(numbers) > 1]
