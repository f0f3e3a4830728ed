"""Documents that nobody has labelled yet: rows of the training file, or files of their own."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from pipeline.corpora.document import Document
from pipeline.corpora.files import names
from pipeline.corpora.files.columns.layout import Layout, find_layout
from pipeline.corpora.files.columns.origins import with_readable_origins
from pipeline.corpora.files.formats.detection import (
    check_mostly_sound,
    load_rows,
    naming,
    open_table,
)
from pipeline.corpora.files.labels.judgements import UNANSWERED
from pipeline.corpora.files.labels.rows import UNLABELLED, Labels
from pipeline.corpora.files.layouts.sides import Sides, refuse_several_sides
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import FileTable, Row, as_text
from pipeline.errors import PipelineError

_NAME = re.compile(r"(?<![a-z])(unsup(ervised)?|unlabell?ed)(?![a-z])", re.IGNORECASE)


def rows_without_labels(
    rows: list[Row], labels: list[Labels | str], layout: Layout, settings: FileOptions
) -> list[Document]:
    """Apart from those that a side column keeps for testing or validation."""
    numbered = [
        (number, row)
        for number, (row, found) in enumerate(zip(rows, labels, strict=True), 1)
        if found in (UNLABELLED, UNANSWERED)
        and names.side_called(as_text(row.cells.get(layout.side or "", ""))) in ("train", None)
    ]
    return _documents(numbered, layout, settings)


def read_unlabelled(
    path: Path, training: Path, taught: FileOptions, notes: list[str]
) -> list[Document]:
    """Read like the training file, as far as the two are alike. Any labels in it are ignored."""
    settings = FileOptions(
        encoding=taught.encoding,
        text_hint=taught.text_hint,
        date_order=taught.date_order,
        streaming=True,
    )
    if path.suffixes == training.suffixes:
        settings = replace(
            settings, format=taught.format, separator=taught.separator, header=taught.header
        )
    with naming(path, settings), ExitStack() as stack:
        refuse_several_sides(path, settings)
        table = open_table(path, settings, stack)
        rows = load_rows(table)
        check_mostly_sound(table, rows, settings)
        empty = PipelineError(f"it holds no texts. Leave out {taught.prefix}unlabelled_path.")
        if all(row.fault or row.is_blank for row in rows):
            raise empty
        columns = list(dict.fromkeys(name for row in table.sample for name in row.cells))
        group, time = (name and names.match(name, columns) for name in (taught.group, taught.time))
        layout = _layout(table, replace(settings, group=group, time=time))
        if not (documents := _documents(list(enumerate(rows, 1)), layout, settings)):
            raise empty
    text = f"; text = {', '.join(layout.text)}" * table.has_columns
    notes.append(f"{path}: {table.description if path.is_file() else 'a folder'}{text}")
    notes.append(
        f"  {len(rows):,} rows read = {len(rows) - len(documents):,} empty or unreadable + "
        f"{len(documents):,} unlabelled documents"
    )
    return documents


def read_those_beside(sides: Sides, taught: FileOptions, notes: list[str]) -> list[Document]:
    """Files or folders named like `unsup`, next to the sides. Those read leave `sides.unused`."""
    documents: list[Document] = []
    training = sides.train.paths[0]
    folder = training.parent if training.is_dir() else sides.train.root
    for name in [name for name in sides.unused if folder and _NAME.search(name)]:
        with suppress(PipelineError):  # nobody asked for it, so it is only named as not used
            documents += read_unlabelled(Path(folder or "", name), training, taught, notes)
            sides.unused.remove(name)
    return documents


def _layout(table: FileTable, settings: FileOptions) -> Layout:
    try:
        return find_layout(table, settings)
    except PipelineError as error:
        raise PipelineError(
            f"its text column can't be told. Name it {settings.text_hint[-1]}, as in the training "
            "file."
        ) from error


def _documents(
    numbered: Sequence[tuple[int, Row]], layout: Layout, settings: FileOptions
) -> list[Document]:
    found = [(layout.document(row, number), row) for number, row in numbered if not row.fault]
    found = [(document, row) for document, row in found if document.full_text]
    documents, rows = [document for document, _ in found], [row for _, row in found]
    return with_readable_origins(documents, rows, layout, settings)
