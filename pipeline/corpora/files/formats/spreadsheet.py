"""Excel workbooks."""

from __future__ import annotations

import re
import tempfile
import warnings
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import IO, Any

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.grid import GridLine, grid_table
from pipeline.corpora.files.formats.header import known_names
from pipeline.corpora.files.formats.source import CHUNK, Source
from pipeline.corpora.files.names import match
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import FileTable, MergedCell, listing
from pipeline.errors import PipelineError

ROWS_IN_A_SHEET = 1_048_576
# A read-only sheet does not tell its merged cells, which are listed after all its rows.
MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")


def read_spreadsheet(source: Source, stack: ExitStack) -> FileTable:
    file = stack.enter_context(source.seekable())
    scratch = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with _reading_workbook():
        _check_archive(file, source)
        workbook = _open_workbook(file, scratch)
    stack.enter_context(closing(workbook))
    sheet = _choose_sheet(workbook.worksheets, source.settings)
    description = f"xlsx, sheet {sheet.title!r}"
    table = grid_table(_unmerged(sheet), description, "row", source.settings, ragged=True)
    if others := [other.title for other in workbook.worksheets if other is not sheet]:
        table.notes.append(f"sheets not used: {listing(others)}")
    return table


@contextmanager
def _reading_workbook() -> Iterator[None]:
    """openpyxl warns of styles that do not matter here, and has no one error for damage."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except PipelineError:
        raise
    except Exception as error:
        raise PipelineError(f"not a readable xlsx workbook ({error}). Save it again.") from error


def _check_archive(file: IO[bytes], source: Source) -> None:
    # The declared sizes can be trusted: zipfile never reads past them.
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
    if not any(part.filename.startswith("xl/") for part in parts):
        raise PipelineError("a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx.")
    for part in parts:
        limits.check_expansion(part.compress_size, part.file_size)
    size = sum(part.file_size for part in parts)
    limits.check_expansion(source.packed_size, size)
    limits.check_size(size)


class _SharedStrings:
    """Excel keeps all texts in one list. openpyxl would hold it in memory; this is on disk."""

    def __init__(self, xml: IO[bytes], scratch: IO[bytes]) -> None:
        from openpyxl.xml.functions import iterparse

        self.scratch = scratch
        self.ends = array("Q", [0])
        events = iterparse(xml, ("start", "end"))
        _, root = next(events)
        for event, node in events:
            if event == "end" and node.tag.endswith("}si"):
                runs = node.findall("{*}t") + node.findall("{*}r/{*}t")
                text = "".join(run.text or "" for run in runs)
                self.ends.append(self.ends[-1] + scratch.write(text.encode()))
                root.clear()

    def __getitem__(self, index: int) -> str:
        self.scratch.seek(self.ends[index])
        return self.scratch.read(self.ends[index + 1] - self.ends[index]).decode()


def _open_workbook(file: IO[bytes], scratch: IO[bytes]) -> Any:
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            if part := self.package.find(SHARED_STRINGS):
                with self.archive.open(part.PartName.removeprefix("/")) as xml:
                    self.shared_strings = _SharedStrings(xml, scratch)

    reader = Reader(file, read_only=True, data_only=True, keep_links=False)
    reader.read()
    return reader.wb


def _choose_sheet(sheets: list[Any], settings: FileOptions) -> Any:
    titles = [sheet.title for sheet in sheets]
    if settings.sheet is not None:
        if title := match(settings.sheet, titles):
            return sheets[titles.index(title)]
        if settings.sheet.isdecimal() and 1 <= int(settings.sheet) <= len(sheets):
            return sheets[int(settings.sheet) - 1]
        wrong = settings.key("sheet", settings.sheet)
        raise PipelineError(f"{wrong} names no sheet; the sheets are {listing(titles)}.")

    def promise(sheet: Any) -> tuple[bool, bool, bool, bool]:
        rows = [record.cells for record in islice(_records(sheet), 100) if any(record.cells)]
        known = max((known_names(cells, settings) for cells in rows[:-1]), default=0)
        is_table = sum(sum(map(bool, cells)) > 1 for cells in rows) > 1
        return bool(rows), sheet.sheet_state == "visible", is_table or known > 0, known > 1

    promises = [promise(sheet) for sheet in sheets]
    best = [sheet for sheet, its in zip(sheets, promises, strict=True) if its == max(promises)]
    if len(best) > 1 and max(promises)[0]:
        found = listing(sheet.title for sheet in best)
        choice = " or ".join(settings.key("sheet", sheet.title) for sheet in best[:2])
        raise PipelineError(f"several sheets hold data: {found}. Set {choice}.")
    if not best:
        raise PipelineError("the workbook has no sheet of cells.")
    return best[0]


def _unmerged(sheet: Any) -> Iterator[GridLine]:
    """A cell that is merged down several rows is in each of them."""
    from openpyxl.utils.cell import range_boundaries

    starting = defaultdict(list)
    with _reading_workbook(), sheet._get_source() as xml:
        tail = b""
        while chunk := xml.read(CHUNK):
            for cells in MERGED.findall(tail := tail[-100:] + chunk):
                column, top, _, bottom = range_boundaries(cells.decode())
                starting[top].append((column - 1, bottom))
    running: dict[int, tuple[int, str]] = {}
    for record in _records(sheet):
        running = {column: merge for column, merge in running.items() if merge[0] >= record.line}
        cells = record.as_typed
        if cells and running:
            cells += [""] * (max(running) + 1 - len(cells))
            for column, (_, text) in running.items():
                cells[column] = MergedCell(text)
        for column, bottom in starting.get(record.line, []):
            if column < len(cells):
                running[column] = bottom, cells[column]
        yield GridLine.of(record.line, cells)


def _records(sheet: Any) -> Iterator[GridLine]:
    # Many exporters declare a wrong size, and openpyxl would stop reading at it.
    sheet.reset_dimensions()
    rows = enumerate(sheet.iter_rows(), 1)
    while True:
        with _reading_workbook():
            batch = [GridLine.of(number, _texts(cells)) for number, cells in islice(rows, 100)]
        if not batch:
            return
        if batch[-1].line > ROWS_IN_A_SHEET:
            raise limits.past_limit(ROWS_IN_A_SHEET, "rows in a sheet")
        yield from batch


def _texts(cells: tuple[Any, ...]) -> list[str]:
    texts = ["" if cell.value is None else _as_shown(cell) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _as_shown(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        return ""
    if isinstance(value, str):
        if len(value) > limits.MAX_FIELD:
            raise limits.too_long()
        if "_x" in value:
            from openpyxl.utils.escape import unescape

            value = unescape(value).encode(errors="replace").decode()
        return value.replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        # The format 000 shows 7 as 007, and 0.0 shows 1 as 1.0.
        whole, point, decimals = cell.number_format.partition(".")
        if set(whole + decimals) == {"0"}:
            return f"{int(value):0{len(whole)}d}{point}{decimals}"
        return str(int(value))
    return str(value)
