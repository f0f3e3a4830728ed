"""Rows that are judgements of a document rather than documents: Prodigy's, or one per label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from pipeline.corpora.files import names
from pipeline.corpora.files.columns.layout import Layout
from pipeline.corpora.files.formats.annotations import DISAGREE, majority
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile
from pipeline.corpora.files.table import MergedCell, Row

RARE = 0.01
JOINED = "joined to an earlier row of the same document"
_ANSWER = re.compile("accept|reject|ignore", re.IGNORECASE)
_NOT_ACCEPTED = {"reject": "rejected", "ignore": "ignored"}


def is_prodigy(columns: Iterable[Profile]) -> bool:
    found = {column.name: column for column in columns}
    is_its_own = not found.keys().isdisjoint({"label", "accept", "_input_hash"})
    return is_its_own and "answer" in found and found["answer"].looks_like(_ANSWER)


def apply_answers(rows: list[Row], form: str, settings: FileOptions) -> str:
    """Only an accepted label counts. If all rows ask about one, the form becomes "answers"."""
    asked = {row.labels for row in rows if row.is_labelled}
    form = settings.label_form or ("answers" if len(asked) == 1 else form)
    for row in rows:
        answer = row.text("answer").lower()
        if form == "answers" and answer in ("accept", "reject"):
            row.labels = (answer,)
        elif answer in _NOT_ACCEPTED:
            row.fault = _NOT_ACCEPTED[answer]
        elif answer != "accept":
            row.labels = None
    return form


def join_rows(rows: list[Row], layout: Layout) -> None:
    """Rows with one id and text are one document: the first gets its labels.

    Those are all of them, or the majority's if the rows come from different annotators. In a file
    where that is rare, such rows are accidents, and stay as they are.
    """
    documents = [(same, _votes(same)) for same in _same_documents(rows, layout)]
    telling = sum(
        len(votes) > 1 or len({row.labels for row in same}) > 1 for same, votes in documents
    )
    if telling < RARE * len(rows):
        return
    for same, votes in documents:
        if (agreed := majority(votes)) is None:
            for row in same:
                row.fault = DISAGREE
        else:
            same[0].labels = agreed
            for row in same[1:]:
                row.remark = JOINED


def _votes(rows: list[Row]) -> list[tuple[str, ...]]:
    """All the labels that each annotator gave."""
    votes = defaultdict[tuple[str, ...], set[str]](set)
    for row in rows:
        annotator = tuple(row.text(name) for name in row.cells if _names_annotator(name))
        votes[annotator].update(row.labels or ())
    return [tuple(sorted(vote)) for vote in votes.values()]


def _names_annotator(name: str) -> bool:
    return names.mentions(name, names.ANNOTATOR) or name in ("user", "username", "_session_id")


def _same_documents(rows: list[Row], layout: Layout) -> list[list[Row]]:
    is_own_id = layout.id and not names.mentions(layout.id, names.PERSON)
    id_column = str(layout.id) if is_own_id else "_input_hash"
    ids, first = [], 0  # without an id, the row in which a merged text cell starts stands for one
    for at, row in enumerate(rows):
        if type(row.cells.get(layout.text[-1])) is not MergedCell:
            first = at
        ids.append(row.cells.get(id_column) or first)
    counts, groups = Counter(ids), defaultdict[tuple[object, ...], list[Row]](list)
    for key, row in zip(ids, rows, strict=True):
        if counts[key] > 1 and row.is_labelled:
            groups[key, *map(row.text, (*layout.text, layout.id, layout.side))].append(row)
    return [same for same in groups.values() if len(same) > 1]
