"""Read documents to label, in order and in bounded memory."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pipeline.corpora.document import Document
from pipeline.corpora.files.columns.layout import find_layout
from pipeline.corpora.files.formats.detection import check_mostly_sound, naming, open_table
from pipeline.corpora.files.layouts.sides import refuse_several_sides
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import FileTable
from pipeline.utils.terminal import printable

logger = logging.getLogger(__name__)


def stream_documents(
    path: str | Path,
    text: str | int | Sequence[str | int] | None = None,
    *,
    text_hint: Sequence[str] | None = None,
    prefix: str = "",
    **settings: Any,
) -> Iterator[Document]:
    """Yield the documents of a file, a folder or standard input ("-"), without their labels.

    The settings are those of `read_files`, and errors put `prefix` before their names. The columns
    in `text_hint` are preferred where they exist. A row that cannot be read is logged and skipped.
    """
    parsed = FileOptions.parse(
        text=text, text_hint=text_hint, prefix=prefix, streaming=True, **settings
    )
    path = Path(str(path)).expanduser()
    with naming(path, parsed), ExitStack() as stack:
        refuse_several_sides(path, parsed)
        yield from _documents(open_table(path, parsed, stack), path, parsed)


def _documents(table: FileTable, path: Path, settings: FileOptions) -> Iterator[Document]:
    check_mostly_sound(table, table.sample, settings)
    if table.has_columns and not table.sample:
        return
    layout = find_layout(table, settings)
    logger.info("%s: %s; text = %s", path, table.description, ", ".join(layout.text))
    for note in table.notes:
        logger.warning("%s: %s", path, printable(note))

    # A blank row is an empty document if no other column could have shown that it is a row.
    # Sheets and CSV files often end in blank rows, so there it counts once a row follows it.
    filled = {name for row in table.sample for name, cell in row.cells.items() if cell}
    keeps_blanks = filled <= set(layout.text)
    number = blanks = 0
    for row in table.rows:
        if table.is_grid and row.is_blank:
            blanks += keeps_blanks
            continue
        yield from (Document(str(number + blank), "") for blank in range(1, blanks + 1))
        number, blanks = number + blanks + 1, 0
        if row.fault:
            logger.warning(
                "%s: skipped %s: %s", path, printable(table.where([row.place])), row.fault
            )
        else:
            yield layout.document(row, number)
