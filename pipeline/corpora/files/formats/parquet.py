"""Parquet, a batch at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.class_names import names_in_parquet
from pipeline.corpora.files.formats.nested import record_rows
from pipeline.corpora.files.formats.source import CHUNK, Source
from pipeline.corpora.files.table import FileTable, Row
from pipeline.errors import PipelineError

if TYPE_CHECKING:
    from pyarrow import RecordBatch, Scalar


def read_parquet(source: Source) -> FileTable:
    class_names: dict[str, tuple[str, ...]] = {}
    return FileTable("Parquet", _rows(source, class_names), "row", class_names=class_names)


def _rows(source: Source, class_names: dict[str, tuple[str, ...]]) -> Iterator[Row]:
    """Fills `class_names` before it yields the first row."""
    import pyarrow
    import pyarrow.parquet

    with source.seekable() as file:
        try:
            parquet = pyarrow.parquet.ParquetFile(file, buffer_size=CHUNK, pre_buffer=False)
            metadata = parquet.metadata
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            source.check_size(size, metadata.num_rows)
            limits.check_expansion(source.packed_size, size)
            limits.check_columns(metadata.num_columns)
            class_names |= names_in_parquet(metadata.metadata or {})
            batches = parquet.iter_batches(batch_size=256, use_threads=False)
            yield from record_rows(record for batch in batches for record in _records(batch))
        except (pyarrow.ArrowException, OSError) as error:
            raise PipelineError(f"not a readable Parquet file ({error}). Export again.") from error


def _records(batch: "RecordBatch") -> list[dict[str, Any]]:
    try:
        return batch.to_pylist()
    except (OverflowError, ValueError, LookupError):
        return [_value(record) for record in batch.to_struct_array()]


def _value(scalar: "Scalar") -> Any:
    """A date, time or zone that Python can't hold is given as its stored number."""
    import pyarrow

    if not scalar.is_valid:
        return None
    if isinstance(scalar, pyarrow.StructScalar):
        return {name: _value(field) for name, field in scalar.items()}
    if isinstance(scalar, pyarrow.ListScalar):
        return [_value(item) for item in scalar.values]
    try:
        return scalar.as_py()
    except (OverflowError, ValueError, LookupError):
        if not pyarrow.types.is_temporal(scalar.type):
            raise
        return scalar.value
