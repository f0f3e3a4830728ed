"""Excel workbooks."""

import posixpath
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import Any
from xml.etree import ElementTree

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.grid import GridLine, grid_table
from pipeline.corpora.files.formats.header import known_names
from pipeline.corpora.files.formats.source import CHUNK, Source
from pipeline.corpora.files.names import match_or_number
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import FileTable, MergedCell, join_surrogates, listing
from pipeline.errors import PipelineError

ROWS_IN_A_SHEET = 1_048_576
# A read-only sheet does not tell its merged cells, which are listed after all its rows.
MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")

Merges = dict[int, list[tuple[int, int]]]  # for a top row, the column and bottom row of each


def read_spreadsheet(source: Source, stack: ExitStack) -> FileTable:
    from openpyxl import load_workbook

    file = stack.enter_context(source.seekable())
    with _reading_workbook():
        archive = stack.enter_context(zipfile.ZipFile(file))
        _check_archive(archive, source)
        workbook = load_workbook(file, read_only=True, data_only=True, keep_links=False)
    stack.enter_context(closing(workbook))
    sheet = _choose_sheet(workbook.worksheets, source.settings)
    with _reading_workbook():
        merges = _merges(archive, sheet.title)
    description = f"xlsx, sheet {sheet.title!r}"
    table = grid_table(_unmerged(sheet, merges), description, "row", source.settings, ragged=True)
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


def _check_archive(archive: zipfile.ZipFile, source: Source) -> None:
    # The declared sizes can be trusted: zipfile never reads past them.
    parts = archive.infolist()
    if not any(part.filename.startswith("xl/") for part in parts):
        raise PipelineError("a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx.")
    for part in parts:
        limits.check_expansion(part.compress_size, part.file_size)
    size = sum(part.file_size for part in parts)
    limits.check_expansion(source.packed_size, size)
    limits.check_size(size)


def _choose_sheet(sheets: list[Any], settings: FileOptions) -> Any:
    titles = [sheet.title for sheet in sheets]
    if settings.sheet is not None:
        if title := match_or_number(settings.sheet, titles):
            return sheets[titles.index(title)]
        wrong = settings.key("sheet", settings.sheet)
        raise PipelineError(f"{wrong} names no sheet; the sheets are {listing(titles)}.")

    def rank(sheet: Any) -> tuple[bool, bool, bool, bool]:
        rows = [record.cells for record in islice(_records(sheet), 100) if any(record.cells)]
        known = max((known_names(cells, settings) for cells in rows[:-1]), default=0)
        is_table = sum(sum(map(bool, cells)) > 1 for cells in rows) > 1
        return bool(rows), sheet.sheet_state == "visible", is_table or known > 0, known > 1

    ranks = [rank(sheet) for sheet in sheets]
    best = [sheet for sheet, its in zip(sheets, ranks, strict=True) if its == max(ranks)]
    if len(best) > 1 and max(ranks)[0]:
        found = listing(sheet.title for sheet in best)
        choice = " or ".join(settings.key("sheet", sheet.title) for sheet in best[:2])
        raise PipelineError(f"several sheets hold data: {found}. Set {choice}.")
    if not best:
        raise PipelineError("the workbook has no sheet of cells.")
    return best[0]


def _merges(archive: zipfile.ZipFile, title: str) -> Merges:
    from openpyxl.utils.cell import range_boundaries

    merges = defaultdict(list)
    with archive.open(_sheet_part(archive, title)) as xml:
        tail = b""
        while chunk := xml.read(CHUNK):
            for cells in MERGED.findall(tail := tail[-100:] + chunk):
                column, top, _, bottom = range_boundaries(cells.decode())
                merges[top].append((column - 1, bottom))
    return merges


def _sheet_part(archive: zipfile.ZipFile, title: str) -> str:
    """The name of the sheet's XML in the archive."""
    workbook = next(name for name in archive.namelist() if re.fullmatch(r"xl/workbook[^/]*", name))
    sheets = ElementTree.fromstring(archive.read(workbook)).iterfind("{*}sheets/{*}sheet")
    attributes = next(sheet.attrib for sheet in sheets if sheet.get("name") == title)
    link_id = next(value for name, value in attributes.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read(f"xl/_rels/{posixpath.basename(workbook)}.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return posixpath.normpath(posixpath.join("xl", target)).removeprefix("/")


def _unmerged(sheet: Any, merges: Merges) -> Iterator[GridLine]:
    """A cell that is merged down several rows is in each of them."""
    running: dict[int, tuple[int, str]] = {}
    for record in _records(sheet):
        running = {column: merge for column, merge in running.items() if merge[0] >= record.line}
        cells = record.as_typed
        if cells and running:
            cells += [""] * (max(running) + 1 - len(cells))
            for column, (_, text) in running.items():
                cells[column] = MergedCell(text)
        for column, bottom in merges.get(record.line, []):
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

            value = join_surrogates(unescape(value))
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
