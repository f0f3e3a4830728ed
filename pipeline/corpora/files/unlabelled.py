"""Documents without their labels: those for a model to label, and the pool of a run."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

from pipeline.corpora.document import Document
from pipeline.corpora.files import names
from pipeline.corpora.files.columns.dates import readable_times
from pipeline.corpora.files.columns.layout import Layout, Side, check_texts, find_layout
from pipeline.corpora.files.formats.detection import (
    check_mostly_sound,
    load_table,
    naming,
    open_table,
)
from pipeline.corpora.files.layouts.sides import Sides, refuse_several_sides
from pipeline.corpora.files.options import Columns, FileOptions
from pipeline.corpora.files.table import FileTable, Row
from pipeline.errors import PipelineError
from pipeline.utils.terminal import printable

logger = logging.getLogger(__name__)
MOST_WAITING = 100_000  # documents without a text, before the first that has one
_POOL_NAME = re.compile(r"(?<![a-z])(unsup(ervised)?|unlabell?ed)(?![a-z])", re.IGNORECASE)


def stream_documents(path: str | Path, text: Columns = None, **settings: Any) -> Iterator[Document]:
    """A file, a folder or standard input ("-") for a model to label, in bounded memory.

    `settings` are fields of FileOptions, among them `text_hint`, the model's text columns.
    """
    options = FileOptions.parse(text=text, prefix="", streaming=True, for_model=True, **settings)
    path = Path(str(path)).expanduser()

    def warn(warning: str) -> None:
        logger.warning("Warning: %s", printable(f"{path}: {warning}"))

    with naming(path, options), ExitStack() as stack:
        refuse_several_sides(path, options)
        table = open_table(path, options, stack)
        check_mostly_sound(table, table.sample, options)
        if table.sample or not table.has_columns:
            yield from documents_to_label(table, find_layout(table, options), warn)


def documents_to_label(
    table: FileTable, layout: Layout, warn: Callable[[str], None]
) -> Iterator[Document]:
    """A document for each row, whatever the table came from."""
    for note in table.notes:
        warn(note)
    documents = bodies = titles = 0
    # Until a text is seen, so that a column without any is refused before anything is answered.
    waiting = []
    for number, row in enumerate(_without_padding(table, layout), 1):
        if row.fault:
            warn(f"skipped {table.where([row.place])}: {row.fault}")
            continue
        waiting.append(document := layout.document(row, number))
        documents += 1
        bodies += bool(document.text)
        titles += bool(document.title)
        if bodies or not table.has_columns or documents > MOST_WAITING:
            yield from waiting
            waiting.clear()
    if table.has_columns:
        for warning in check_texts(layout, documents, bodies, titles):
            warn(warning)
    yield from waiting


def _without_padding(table: FileTable, layout: Layout) -> Iterator[Row]:
    """A grid's blank row is an empty document if no other column could have shown that it is a row.

    Sheets and CSV files often end in blank rows, so those after the last document do not count.
    """
    filled = {name for row in table.sample for name, cell in row.cells.items() if cell}
    keeps_blanks = filled <= set(layout.text)
    blanks, is_all_blank = 0, True
    for row in table.rows:
        if table.is_grid and row.is_blank:
            blanks += 1
            continue
        if blanks and keeps_blanks:
            yield from repeat(Row(0, {}), blanks)
        yield row
        blanks, is_all_blank = 0, False
    if is_all_blank and keeps_blanks:
        yield from repeat(Row(0, {}), blanks)


def read_pool(path: Path, training: Path, trained: FileOptions, notes: list[str]) -> list[Document]:
    """Read like the training file, as far as the two are alike. Any labels in it are ignored."""
    settings = FileOptions(
        encoding=trained.encoding,
        text_hint=trained.text_hint,
        date_order=trained.date_order,
        answers=trained.answers,
        columns=trained.columns,
        ignore=trained.ignore,
        streaming=True,
        takes_text_key=False,
    )
    if path.suffixes == training.suffixes:
        settings = replace(
            settings, format=trained.format, separator=trained.separator, header=trained.header
        )
    with naming(path, settings):
        refuse_several_sides(path, settings)
        table, rows = load_table([path], settings)
        check_mostly_sound(table, rows, settings)
        empty = PipelineError(f"it holds no texts. Leave out {trained.prefix}unlabelled_path.")
        if all(row.fault or row.is_blank for row in rows):
            raise empty
        columns = list(dict.fromkeys(name for row in table.sample for name in row.cells))
        group = trained.group and names.match(trained.group, columns)
        time = trained.time and names.match(trained.time, columns)
        layout = find_layout(table, replace(settings, group=group, time=time))
        if not (documents := [document for _, document in pool_of(rows, layout, settings)]):
            raise empty
    text = f"; text = {', '.join(layout.text)}" if table.has_columns else ""
    notes.append(f"{path}: {table.description if path.is_file() else 'a folder'}{text}")
    notes.append(
        f"  {len(rows):,} rows read = {len(rows) - len(documents):,} empty or unreadable + "
        f"{len(documents):,} unlabelled documents"
    )
    return documents


def read_pools_beside(sides: Sides, trained: FileOptions, notes: list[str]) -> list[Document]:
    """Files or folders named like `unsup`, next to the sides. Those read leave `sides.unused`."""
    training = sides.train.paths[0]
    if not (folder := training.parent if training.is_dir() else sides.train.root):
        return []
    documents: list[Document] = []
    for name in list(filter(_POOL_NAME.search, sides.unused)):
        with suppress(PipelineError):  # nobody asked for it, so it is only named as not used
            documents += read_pool(folder / name, training, trained, notes)
            sides.unused.remove(name)
    return documents


def pool_of(
    rows: list[Row], layout: Layout, settings: FileOptions, side: Side = None
) -> list[tuple[Row, Document]]:
    """The rows with a text and no label. Those that are kept for testing say so."""
    pool = []
    for number, row in enumerate(rows, 1):
        if row.fault or row.is_labelled:
            continue
        own = names.side_called(row.text(layout.side)) or side
        document = layout.document(row, number, "test" if own == "test" else None)
        if document.full_text and own != "validation":
            pool.append((row, document))
    if not layout.time:
        return pool
    times = readable_times([row for row, _ in pool], replace(settings, time=layout.time))
    return [(row, replace(one, time=time)) for (row, one), time in zip(pool, times, strict=True)]
