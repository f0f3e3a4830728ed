"""What `[]` or an empty cell means: a document that is in no class, or one not labelled yet."""

from __future__ import annotations

from pipeline.corpora.files import names
from pipeline.corpora.files.formats.annotations import DISAGREE
from pipeline.corpora.files.labels.cells import split_list
from pipeline.corpora.files.labels.judgements import is_prodigy
from pipeline.corpora.files.labels.rows import UNLABELLED, Labelling, Labels, our_answers
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile
from pipeline.corpora.files.table import FileTable, Row, trimmed
from pipeline.errors import PipelineError


def with_empty_labels(
    labelling: Labelling,
    table: FileTable,
    rows: list[Row],
    columns: list[Profile],
    others: list[Profile],
    settings: FileOptions,
) -> Labelling:
    """`columns` hold the labels. The user's setting decides, or else the format, or we ask."""
    empty = [
        at
        for at, (row, found) in enumerate(zip(rows, labelling.labels, strict=True))
        if found in ((), UNLABELLED) and not row.fault and _is_empty(row, columns)
    ]
    # A folder's documents lack a class only where its name says that they are unlabelled.
    if not empty or table.unit == "file":
        return labelling
    if settings.empty_labels:
        return _meaning(labelling, empty, settings.empty_labels, rows)
    if not any(type(found) is tuple and found for found in labelling.labels):
        return labelling  # as in a test set whose labels are held back
    if (answers := our_answers(columns, others)) and _gives_any_number(answers, len(rows)):
        return _meaning(labelling, empty, "no_class", rows)

    lists = [at for at in empty if _holds_a_list(rows[at], columns)]
    is_annotation = columns[0].name.startswith(names.ANNOTATED)
    if not lists or is_annotation or not (table.has_columns or settings.labels_apart):
        return labelling
    # Hugging Face marks a missing label with -1, and Prodigy has the answer "ignore".
    if (labelling.class_names and labelling.form == "plain") or is_prodigy(others):
        return _meaning(labelling, lists, "no_class", rows)
    raise PipelineError(
        f"column {columns[0].name} holds an empty list in {len(lists):,} of {len(rows):,} rows "
        f"({table.where([rows[at].place for at in lists])}). If those documents belong to none of "
        f"the classes, set {settings.key('empty_labels', 'no_class')}. If they are not labelled "
        f"yet, set {settings.key('empty_labels', 'unlabelled')}."
    )


def _meaning(labelling: Labelling, empty: list[int], meaning: str, rows: list[Row]) -> Labelling:
    labels: list[Labels | str] = list(labelling.labels)
    empty = [at for at in empty if rows[at].remark != DISAGREE]
    for at in empty:
        labels[at] = () if meaning == "no_class" else UNLABELLED
    notes = [f"empty labels mean no class: {len(empty):,} rows"] if meaning == "no_class" else []
    return labelling._replace(labels=labels, notes=labelling.notes + notes)


def _is_empty(row: Row, columns: list[Profile]) -> bool:
    cells = (trimmed(row.cells.get(column.name, "")) for column in columns)
    return all(not cell or split_list(cell) == () for cell in cells)


def _holds_a_list(row: Row, columns: list[Profile]) -> bool:
    return any(trimmed(row.cells.get(column.name, "")) != "" for column in columns)


def _gives_any_number(answers: Profile, rows: int) -> bool:
    """Whether the model is one of several labels, whose "none" we write as an empty cell."""
    return len(answers.values) < rows or any("|" in cell for cell in answers.counts)
