"""From whatever holds a caller's texts to the texts, each put together as it was in training."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pipeline.errors import PipelineError

_TITLES = ("title", "subject", "headline")


def texts_in(given: Any, trained: Sequence[str], lenient: bool = False) -> list[str]:
    """`given` is a text, a table, a dict of columns, or a list of texts, records or rows.

    `trained` names the training file's text columns. If `lenient`, a missing cell is an empty text
    and a number is its digits.
    """
    return [row if type(row) is str else _text(row, trained, lenient) for row in _rows(given)]


def index_of(given: Any) -> Any:
    """The pandas index of a series, a table or a dict of series; else None."""
    columns = given.values() if isinstance(given, Mapping) else [given]
    return next((column.index for column in columns if hasattr(column, "iloc")), None)


def _rows(given: Any) -> Iterable[Any]:
    if hasattr(given, "columns"):
        names = list(given.columns)
        if len(set(names)) < len(names):
            raise PipelineError("Two columns have the same name. Rename one.")
        given = {name: given[name] for name in names}
        if all(str(name) == str(number) for number, name in enumerate(names)):
            return zip(*given.values(), strict=True)
    if not isinstance(given, Mapping):
        return given if _is_several(given) else [given]
    if not given or not all(map(_is_several, given.values())):
        return [given]
    columns = [list(column) for column in given.values()]
    if len(set(map(len, columns))) > 1:
        raise PipelineError("The columns differ in length. Give each a cell for every text.")
    return (dict(zip(given, row, strict=True)) for row in zip(*columns, strict=True))


def _text(row: Any, trained: Sequence[str], lenient: bool) -> str:
    if isinstance(row, Mapping):
        cells = [row[name] for name in _text_names(row, trained)]
    else:
        cells = list(row) if _is_several(row) else [row]
        if len(cells) not in (1, len(trained) or 1):
            raise PipelineError(
                f"A row has {len(cells)} cells and no names. Give one text for each document, or "
                f"name the columns, with the text in {_expected(trained)}."
            )
    parts = [_string(cell, lenient) for cell in cells]
    return parts[0] if len(parts) == 1 else "\n".join(filter(None, map(str.strip, parts)))


def _text_names(record: Mapping[Any, Any], trained: Sequence[str]) -> list[Any]:
    """The title's name, if there is one, and then the text's. Any other column is an extra."""
    given = {_plain(name): name for name in record}
    # A nested key, such as data.body, may come without its path.
    wanted = [name if name in given else name.rpartition(".")[2] for name in map(_plain, trained)]
    if not wanted or wanted[-1] not in given:
        wanted = [*wanted[:-1], "text"]
    if wanted[-1] not in given and (len(record) != 1 or "id" in given):
        raise PipelineError(
            f"None of the columns {', '.join(map(repr, list(record)[:10]))} is the text. "
            f"Name its column {_expected(trained)}."
        )
    if not any(name in given for name in wanted[:-1]):
        wanted[:0] = [name for name in _TITLES if name in given and name not in wanted][:1]
    return [given[name] for name in dict.fromkeys(wanted) if name in given] or list(record)


def _string(cell: Any, lenient: bool) -> str:
    cell = cell.item() if isinstance(cell, np.ndarray | np.generic) and not cell.ndim else cell
    if isinstance(cell, str):
        return cell
    if lenient and not _is_several(cell):
        from pandas import isna

        if isna(cell):
            return ""
        if isinstance(cell, int | float):
            return str(cell)
    raise PipelineError(
        f"Every text must be a string, and one is a {type(cell).__name__}. "
        "Replace missing ones with ''."
    )


def _is_several(value: Any) -> bool:
    is_one = isinstance(value, str | bytes) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_one


def _plain(name: object) -> str:
    return str(name).strip().casefold()


def _expected(trained: Sequence[str]) -> str:
    return " or ".join(map(repr, dict.fromkeys(["text", *trained[-1:]])))
