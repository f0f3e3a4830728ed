"""A caller's DataFrame as a file, which a run can name and a later command can read again."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.corpora.files import names
from pipeline.corpora.in_memory import columns_of
from pipeline.errors import PipelineError
from pipeline.utils.digests import LENGTH
from pipeline.utils.disk import whole_file

if TYPE_CHECKING:
    from pandas import DataFrame

NAME = "DataFrame"
_LISTS = (list, tuple, set, np.ndarray)


def save_frame(frame: "DataFrame", folder: Path) -> Path:
    """Under a digest of its content. The index gives the ids, unless a column does."""
    columns = columns_of(frame)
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


def _array(cells: list[Any]) -> pa.Array:
    if any(isinstance(cell, _LISTS) for cell in cells):  # Arrow would spell out a lone string
        cells = [cell if cell is None or isinstance(cell, _LISTS) else [cell] for cell in cells]
    elif len({type(cell) for cell in cells if cell is not None}) > 1:  # or make 1.0 of 1
        cells = list(map(_text, cells))
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, ValueError, OverflowError):
        return pa.array(list(map(_text, cells)))


def _text(cell: Any) -> Any:
    if isinstance(cell, _LISTS):
        return list(map(_text, cell))
    return None if cell is None else str(cell).encode(errors="replace").decode()
