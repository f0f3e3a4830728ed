"""Rows that are judgements of a document rather than documents: Prodigy's, or one per label."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from pipeline.corpora.files import names
from pipeline.corpora.files.columns.layout import Layout
from pipeline.corpora.files.formats.annotations import DISAGREE, majority
from pipeline.corpora.files.labels.rows import Labelling, Labels
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile
from pipeline.corpora.files.table import MergedCell, Row, as_text

RARE = 0.01
JOINED = "joined to an earlier row of the same document"
UNANSWERED = "without an answer"
_ANSWER = re.compile("accept|reject|ignore", re.IGNORECASE)


def is_prodigy(columns: Iterable[Profile]) -> bool:
    found = {column.name: column for column in columns}
    is_its_own = not found.keys().isdisjoint({"label", "accept", "_input_hash"})
    return is_its_own and "answer" in found and found["answer"].looks_like(_ANSWER)


def apply_answers(rows: list[Row], labelling: Labelling, settings: FileOptions) -> Labelling:
    """Only an accepted label counts. Where all rows ask about one, the answer is the class."""
    asked = {found for found in labelling.labels if not isinstance(found, str)}
    form = settings.label_form or ("answers" if len(asked) == 1 else labelling.form)
    reasons = {"reject": "rejected", "ignore": "ignored"}

    def judged(answer: str, found: Labels | str) -> Labels | str:
        if form == "answers" and answer in ("accept", "reject"):
            return (answer,)
        return found if answer == "accept" else reasons.get(answer, UNANSWERED)

    answers = (as_text(row.cells.get("answer", "")).lower() for row in rows)
    return labelling._replace(labels=list(map(judged, answers, labelling.labels)), form=form)


def join_rows(rows: list[Row], labels: list[Labels | str], layout: Layout) -> None:
    """Rows with one id and text are one document: the first gets its labels.

    Those are all of them, or the majority's if the rows come from different annotators. In a file
    where that is rare, such rows are accidents, and stay as they are.
    """
    documents = []
    for numbers in _same_documents(rows, labels, layout):
        votes = defaultdict[tuple[str, ...], set[str]](set)
        for at in numbers:
            who = (as_text(cell) for name, cell in rows[at].cells.items() if _is_who(name))
            votes[tuple(who)].update(labels[at])
        documents.append((numbers, [tuple(sorted(vote)) for vote in votes.values()]))
    telling = sum(
        len(votes) > 1 or len({labels[at] for at in numbers}) > 1 for numbers, votes in documents
    )
    if telling < RARE * len(rows):
        return
    for numbers, given in documents:
        agreed = majority(given)
        for at in numbers:
            labels[at] = DISAGREE if agreed is None else JOINED
        if agreed is not None:
            labels[numbers[0]] = agreed


def _is_who(name: str) -> bool:
    return names.mentions(name, names.ANNOTATOR) or name in ("user", "username", "_session_id")


def _same_documents(rows: list[Row], labels: list[Labels | str], layout: Layout) -> list[list[int]]:
    is_own_id = layout.id and not names.mentions(layout.id, names.PERSON)
    id_column = str(layout.id) if is_own_id else "_input_hash"
    ids, first = [], 0  # without an id, the row in which a merged text cell starts stands for one
    for at, row in enumerate(rows):
        first = first if type(row.cells.get(layout.text[-1])) is MergedCell else at
        ids.append(row.cells.get(id_column) or first)
    columns = (*layout.text, layout.id, layout.side)
    counts, groups = Counter(ids), defaultdict[tuple[object, ...], list[int]](list)
    for at, row in enumerate(rows):
        if counts[ids[at]] > 1 and not row.fault and not isinstance(labels[at], str):
            cells = (as_text(row.cells.get(name or "", "")) for name in columns)
            groups[ids[at], *cells].append(at)
    return [numbers for numbers in groups.values() if len(numbers) > 1]
