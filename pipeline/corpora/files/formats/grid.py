"""From the bare cells of a CSV file or a sheet to a table: title rows, header, row widths."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Self

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.header import count_subheaders, find_header
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import MALFORMED, FileTable, Row, peek
from pipeline.errors import PipelineError
from pipeline.utils.csv_cells import unguarded


class GridLine(NamedTuple):
    line: int
    cells: list[str]
    as_typed: list[str]  # the cells with their outer spaces
    remark: str

    @classmethod
    def of(cls, line: int, as_typed: list[str], remark: str = "") -> Self:
        return cls(line, [cell.strip() for cell in as_typed], as_typed, remark)

    @property
    def size(self) -> int:
        return sum(map(len, self.cells)) + len(self.cells)


def usual_width(records: Sequence[GridLine]) -> int:
    """The commonest number of cells, not counting rows of one cell if there are others."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def grid_table(
    records: Iterator[GridLine], description: str, unit: str, settings: FileOptions, *, ragged: bool
) -> FileTable:
    """In a `ragged` grid, as a sheet is, a row may have any number of cells."""
    sample, records = peek(records, lambda record: record.size)
    widest = max((len(record.cells) for record in sample), default=0)
    limits.check_columns(widest)
    at = _header_index(sample, settings)
    header: list[str] = []
    start, again = 0, []
    if at is not None:
        header, rest = sample[at].cells, sample[at + 1 :]
        again = rest[: count_subheaders(header, [record.cells for record in rest])]
        start = at + 1 + len(again)

    fewest = widest if ragged else usual_width(sample[start:])
    if header and not ragged:
        # Rows that are wider than their header hold unquoted separators, however many they are.
        named = max(number for number, name in enumerate(header, 1) if name or number == 1)
        fewest = min(fewest if fewest > 1 else named, named)
    names = _column_names(header, max(fewest, len(header)))
    rows = _rows(islice(records, start, None), names, header, 0 if ragged else fewest, ragged)

    found = "no header" if at is None else f"header on {unit} {sample[at].line}"
    table = FileTable(f"{description}, {found}", rows, unit, has_names=at is not None, is_grid=True)
    if above := [record.line for record in sample[: at or 0] if any(record.cells)]:
        table.notes.append(f"skipped above the header: {table.where(above)}")
    if again:
        table.notes.append(
            f"skipped as more of the header: {table.where([one.line for one in again])}"
        )
    return table


def _header_index(sample: list[GridLine], settings: FileOptions) -> int | None:
    if settings.header is False:
        return None
    if settings.header is None or settings.header is True:
        return find_header([record.cells for record in sample], settings)
    for index, record in enumerate(sample):
        if record.line == settings.header and any(record.cells):
            return index
    raise PipelineError(f"{settings.key('header', settings.header)} is not a line with names.")


def _column_names(header: list[str], width: int) -> list[str]:
    """A column without a name goes by its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header + [""] * (width - len(header)), 1):
        name = " ".join(cell.split()) or str(number)
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def _rows(
    records: Iterator[GridLine], names: list[str], header: list[str], fewest: int, ragged: bool
) -> Iterator[Row]:
    width = len(names)
    for line, cells, as_typed, remark in records:
        if not cells and width > 1 and not ragged:
            continue
        if cells == header and len(header) > 1:
            yield Row(line, {}, "repeating the header")
        elif not ragged and any(cells) and (len(cells) < fewest or any(cells[width:])):
            yield Row(line, {}, MALFORMED)
        else:
            padded = list(map(unguarded, as_typed)) + [""] * (width - len(cells))
            yield Row(line, dict(zip(names, padded, strict=False)), remark=remark)
