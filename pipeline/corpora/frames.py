"""A caller's DataFrame as a file, which a run can name and a later command can read again."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.corpora.files import names
from pipeline.errors import PipelineError
from pipeline.utils.digests import LENGTH
from pipeline.utils.disk import whole_file

NAME = "DataFrame"
_LISTS = (list, tuple, set, np.ndarray)


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def save_frame(frame: Any, folder: Path) -> Path:
    """Under a digest of its content. The index gives the ids, unless a column does."""
    columns = {str(name): frame.iloc[:, place] for place, name in enumerate(frame.columns)}
    if len(columns) < len(frame.columns):
        raise PipelineError("Two columns of the DataFrame have the same name. Rename one.")
    if frame.empty:
        raise PipelineError("The DataFrame is empty. Give it a column of texts and one of labels.")
    arrays = {name: _array(column) for name, column in columns.items()}
    if not any(map(names.is_id, columns)):
        arrays = {"id": pa.array(map(str, frame.index.to_flat_index())), **arrays}
    content = pa.BufferOutputStream()
    pq.write_table(pa.table(arrays), content)
    data = content.getvalue()
    path = folder / "frames" / f"{hashlib.sha256(data).hexdigest()[:LENGTH]}.parquet"
    with whole_file(path) as scratch:
        scratch.write_bytes(data)
    return path


def _array(column: Any) -> pa.Array:
    cells = column.astype(object).where(column.notna(), None).tolist()
    if any(isinstance(cell, _LISTS) for cell in cells):  # Arrow would spell out a lone string
        column = [cell if cell is None or isinstance(cell, _LISTS) else [cell] for cell in cells]
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, ValueError, OverflowError):  # cells of several kinds
        return pa.array(list(map(_text, column if isinstance(column, list) else cells)))
    if pa.types.is_floating(array.type) and (column.dropna() % 1 == 0).all():
        return array.cast(pa.int64(), safe=False)  # pandas makes 1.0 of 1 where a cell is missing
    return array


def _text(cell: Any) -> Any:
    if isinstance(cell, _LISTS):
        return list(map(_text, cell))
    return None if cell is None else str(cell).encode(errors="replace").decode()
