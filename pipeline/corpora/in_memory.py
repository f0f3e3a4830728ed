"""Documents that come as Python objects or in a request, read by the same rules as a file."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Number
from operator import length_hint
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pipeline.corpora.document import Document, Record
from pipeline.corpora.files import limits
from pipeline.corpora.files.columns.layout import Layout, find_layout
from pipeline.corpora.files.formats.nested import record_row, scalar_text
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import FileTable, Row
from pipeline.corpora.files.unlabelled import documents_to_label
from pipeline.errors import PipelineError

if TYPE_CHECKING:
    from pandas import DataFrame, Index

_SCALARS = frozenset({str, int, float, bool, type(None)})


class Given(NamedTuple):
    texts: list[str]
    ids: list[Any] | None = None  # as they were sent, if a column holds them


def read_given(given: Any, text_columns: Sequence[str], beside: Sequence[str] = ()) -> Given:
    """`given` is a text, a DataFrame, a dict of columns, or a list of texts, records or rows.

    The model was trained on `text_columns`, and on the columns `beside` them.
    """
    # A DataFrame's first rows show which of its columns are needed.
    items = _items(given.head(limits.SAMPLE_ROWS) if is_frame(given) else given)
    if set(map(type, items)) <= {str} and not (beside and items):
        return Given(list(map(str.strip, items)))
    if all(isinstance(item, Document) for item in items):
        return Given([document.record for document in items])

    settings = FileOptions(
        text_hint=tuple(text_columns), columns=tuple(beside), for_model=True, takes_text_key=False
    )
    text_columns = [*text_columns, *beside]  # the names of a row that has none
    has_columns = any(
        _has_names(item) or (_is_several(item) and length_hint(item) > 1) for item in items
    )
    try:
        table = FileTable("records", _rows(items, text_columns), "record", has_columns=has_columns)
        layout = find_layout(table, settings)
        columns = _flat_columns(given, layout) if is_frame(given) else {}
        if columns:
            table.rows = _flat_rows(columns, layout.text + layout.columns)
        elif is_frame(given):
            items = _items(given)
            table.rows = _rows(items, text_columns)
        texts = [document.record for document in documents_to_label(table, layout, _warn)]
    except PipelineError as error:
        raise PipelineError(f"The input: {error}") from None
    if not (has_columns and layout.id):
        return Given(texts)
    return Given(texts, columns[layout.id] if columns else [_id(item, layout.id) for item in items])


def read_one(given: Any, text_columns: Sequence[str], beside: Sequence[str] = ()) -> str:
    """The text of one document: a string, a record, a row, or a table of one row."""
    if isinstance(given, Record):
        return given
    texts = read_given(given if hasattr(given, "columns") else [given], text_columns, beside).texts
    if len(texts) != 1:
        raise PipelineError(f"The table has {len(texts):,} rows. Give one document.")
    return texts[0]


def index_of(given: Any) -> "Index | None":
    """The pandas index of a series, a table or a dict of series; else None."""
    columns = given.values() if isinstance(given, Mapping) else [given]
    return next((column.index for column in columns if hasattr(column, "iloc")), None)


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def columns_of(frame: "DataFrame") -> dict[str, list[Any]]:
    """A DataFrame's cells, with None for those that are missing."""
    columns = {str(name): _cells(column) for name, column in frame.items()}
    if len(columns) < len(frame.columns):
        raise PipelineError("Two columns have the same name. Rename one.")
    return columns


def _flat_columns(frame: "DataFrame", layout: Layout) -> dict[str, list[Any]]:
    """The layout's columns alone, which are quick to read. Nothing if they need flattening."""
    present = {name: column for name, column in frame.items() if isinstance(name, str)}
    used = [*layout.text, *layout.columns, *filter(None, [layout.id])]
    if not present.keys() >= set(used):
        return {}
    columns = {name: _cells(present[name]) for name in used}
    is_flat = all(_SCALARS.issuperset(map(type, cells)) for cells in columns.values())
    return columns if is_flat else {}


def _flat_rows(columns: dict[str, list[Any]], wanted: Sequence[str]) -> Iterator[Row]:
    rows = zip(*(map(scalar_text, columns[name]) for name in wanted), strict=True)
    return (Row(at, dict(zip(wanted, row, strict=True))) for at, row in enumerate(rows, 1))


def _cells(column: Any) -> list[Any]:
    if not hasattr(column, "iloc"):
        return list(column)
    cells = column.astype(object).where(column.notna(), None).tolist()
    # pandas makes 1.0 of 1 where a cell is missing.
    if column.dtype.kind == "f" and all(cell is None or cell % 1 == 0 for cell in cells):
        return [None if cell is None else int(cell) for cell in cells]
    return cells


def _items(given: Any) -> list[Any]:
    """One for each document."""
    if hasattr(given, "columns"):
        columns = columns_of(given) if is_frame(given) else _columns_by_name(given)
        if list(columns) == [str(number) for number in range(len(columns))]:
            return list(zip(*columns.values(), strict=True))
    elif isinstance(given, Mapping) and given and all(map(_is_several, given.values())):
        columns = {name: _cells(column) for name, column in given.items()}
    elif _is_several(given) and not isinstance(given, Mapping):
        return _cells(given)
    else:
        return [given]
    if len(set(map(len, columns.values()))) > 1:
        raise PipelineError("The columns differ in length. Give each a cell for every text.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _columns_by_name(table: Any) -> dict[str, list[Any]]:
    """Of another library's table, such as Polars'."""
    return {str(name): list(table[name]) for name in table.columns}


def _record(item: Any, text_columns: Sequence[str]) -> dict[str, Any]:
    """A row without names holds one text, or the model's text columns in their order."""
    if _has_names(item):
        return {str(name): _plain(cell) for name, cell in item.items()}
    cells = list(map(_plain, item if _is_several(item) else [item]))
    if not all(isinstance(cell, str | bytes | Number | None) for cell in cells):
        kinds = ", ".join(type(cell).__name__ for cell in cells[:10])
        raise PipelineError(f"a text must be a string or a number, and one row holds: {kinds}.")
    if len(cells) == 1:
        return {"text": cells[0]}
    if not cells or len(cells) != len(text_columns):
        raise PipelineError(
            f"a row has {len(cells)} cells and no names. Give one text for each document, or name "
            "the columns."
        )
    return dict(zip(text_columns, cells, strict=True))


def _rows(items: list[Any], text_columns: Sequence[str]) -> Iterator[Row]:
    """A caller counts on an answer for each, so none may be skipped."""
    for number, item in enumerate(items, 1):
        if (row := record_row(number, _record(item, text_columns))).fault:
            raise PipelineError(f"record {number} is {row.fault}. Send only its id and its text.")
        yield row


def _plain(cell: Any, depth: int = 1) -> Any:
    """In the types that JSON and Parquet give."""
    if type(cell) in _SCALARS:
        return cell
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep()
    if isinstance(cell, np.ndarray | np.generic):
        return _plain(cell.tolist(), depth + 1)
    if isinstance(cell, Mapping):
        return {str(name): _plain(value, depth + 1) for name, value in cell.items()}
    if isinstance(cell, list | tuple | set):
        return [_plain(value, depth + 1) for value in cell]

    from pandas import isna

    return None if isna(cell) is True else cell


def _id(item: Any, column: str) -> Any:
    if not _has_names(item):
        return None
    if column in item:
        return _plain(item[column])
    return record_row(0, _record(item, ())).cells.get(column)  # a nested key


def _has_names(item: Any) -> bool:
    """A record, or a row of a DataFrame whose columns are not just numbered."""
    if isinstance(item, Mapping):
        return True
    return hasattr(item, "iloc") and item.ndim == 1 and item.index.dtype.kind != "i"


def _is_several(value: Any) -> bool:
    is_one = isinstance(value, str | bytes) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_one


def _warn(warning: str) -> None:
    warnings.warn(f"The input: {warning}", stacklevel=2)
