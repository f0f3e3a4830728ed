"""Tell a file's format from its content, and open it as a table."""

import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, cast

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.arff import read_arff
from pipeline.corpora.files.formats.delimited import read_delimited
from pipeline.corpora.files.formats.encoding import detect_encoding
from pipeline.corpora.files.formats.folders import read_folder
from pipeline.corpora.files.formats.json_records import (
    looks_like_json_lines,
    read_json,
    read_json_lines,
)
from pipeline.corpora.files.formats.lines import LABELLED_LINE, read_fasttext, read_lines
from pipeline.corpora.files.formats.parquet import read_parquet
from pipeline.corpora.files.formats.sniffing import sniff_dialect
from pipeline.corpora.files.formats.source import Source, bounded_lines
from pipeline.corpora.files.formats.spreadsheet import read_spreadsheet
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import MALFORMED, FileTable, Row
from pipeline.errors import PipelineError

UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx or CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "not packed by gzip. Unpack it",
    rb"(?s).{257}ustar[\x00 ][ 0]": "a tar archive. Unpack it",
    rb"ARROW1|\xff\xff\xff\xff.{0,4}\x10\x00": "an Arrow file. Save it as Parquet",
    rb"%PDF-": "a PDF. Give its text as a table",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull",
}
JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\[\s*["\[\d]|"[^"]*"\s*[,\]]|\]\s*$))')
ARFF_START = re.compile(r"(?:\s*+%.*+)*+\s*@relation\s", re.IGNORECASE)
READERS = {
    "json": read_json,
    "jsonl": read_json_lines,
    "arff": read_arff,
    "fasttext": read_fasttext,
}


@contextmanager
def naming(path: Path, settings: FileOptions) -> Iterator[None]:
    """Make whatever goes wrong with a file a short message that starts with its name."""
    name = "standard input" if str(path) == "-" else path
    try:
        yield
    except PipelineError as error:
        raise type(error)(f"{name}: {error}") from error
    except UnicodeError as error:
        remedy = f"Mend the file, or set {settings.key('encoding')} to the right encoding."
        raise PipelineError(f"{name}: {_undecodable(error)}. {remedy}") from error
    except FileNotFoundError as error:
        raise PipelineError(f"{name}: no such file or folder.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise PipelineError(f"{name}: damaged or unreadable ({error}).") from error


def _undecodable(error: UnicodeError) -> str:
    """The error's own position counts from the start of some buffer, so quote the place."""
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    around = error.object[max(0, error.start - 30) : error.end + 30]
    return f"a byte in {around.decode(errors='replace')!r} does not fit the encoding"


def open_table(
    path: Path, settings: FileOptions, stack: ExitStack, root: Path | None = None
) -> FileTable:
    """The table can be read for as long as `stack` is open. A folder's ids start at `root`."""
    if str(path) == "-":
        if settings.format in (None, "lines"):
            return read_lines(_standard_input(settings), settings.encoding or "utf-8")
        path = _saved(sys.stdin.buffer, stack)
    elif path.is_dir():
        return read_folder(path, settings, root)
    elif path.is_fifo():
        path = _saved(stack.enter_context(path.open("rb")), stack)
    elif path.exists() and not path.is_file():
        raise PipelineError("not a file or a folder.")
    source = Source(path, settings)
    table = _read(source, stack)
    if source.is_gzipped:
        table.description = f"gzipped {table.description}"
    return table


def load_table(
    paths: list[Path], settings: FileOptions, root: Path | None = None
) -> tuple[FileTable, list[Row]]:
    """A file, a folder or the shards of one table, with all its rows."""
    with ExitStack() as stack:
        table = open_table(paths[0], settings, stack, root)
        if len(paths) > 1:
            table.description += f", in {len(paths):,} files"
            table.rows = chain(table.rows, _shard_rows(paths[1:], settings))
        return table, load_rows(table)


def _shard_rows(paths: list[Path], settings: FileOptions) -> Iterator[Row]:
    for path in paths:
        with naming(path, settings), ExitStack() as stack:
            for row in open_table(path, settings, stack).rows:
                row.place = f"{row.place} of {path.name}"
                yield row


def load_rows(table: FileTable) -> list[Row]:
    held, size = [], 0
    for count, row in enumerate(table.rows, 1):
        # Parquet and xlsx store a repeated text once, so a small file can still fill the memory.
        size += row.size
        limits.check_size(size, count)
        if not (table.is_grid and row.is_blank):
            held.append(row)
    return held


def check_mostly_sound(table: FileTable, rows: list[Row], settings: FileOptions) -> None:
    """A few malformed rows are accidents; many mean that the file was misunderstood."""
    malformed = [row.place for row in rows if row.fault == MALFORMED]
    if len(malformed) > max(4, len(rows) / 5) or 2 * len(malformed) > len(rows):
        keys = [settings.key(name) for name in ("format", "separator", "header")]
        raise PipelineError(
            f"read as {table.description}, {len(malformed):,} of {len(rows):,} rows are malformed "
            f"({table.where(malformed)}). Mend them (in CSV, quote texts that hold the separator), "
            f"or set {keys[0]}, {keys[1]} or {keys[2]}."
        )


def _read(source: Source, stack: ExitStack) -> FileTable:
    settings = source.settings
    if not source.head:
        raise PipelineError("the file is empty.")
    name = "json" if settings.json_key else settings.format or _binary_format(source.head)
    if name == "xlsx":
        return read_spreadsheet(source, stack)
    if name == "parquet":
        return read_parquet(source)

    opening = source.opening  # finding its encoding also counts the lines
    name = name or _text_format(opening, source.suffix)
    if name in ("jsonl", "arff", "fasttext", "lines"):
        source.check_rows(source.line_count, (line for line in source.lines() if line.strip()))
    if name in READERS:
        return READERS[name](source)
    if name != "lines":
        sample = sniff_dialect(source)
        if name or sample.width > 1 or source.suffix in ("csv", "tsv") or settings.header:
            return read_delimited(sample)
    return read_lines(source.lines(), source.describe_encoding())


def _binary_format(head: bytes) -> str | None:
    if head.startswith(b"PK\x03\x04"):
        return "xlsx"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    for signature, message in UNSUPPORTED.items():
        if re.match(signature, head):
            raise PipelineError(f"this is {message}.")
    return None


def _text_format(head: str, suffix: str) -> str | None:
    """None for separated values and plain lines, which only sniffing tells apart."""
    if suffix in ("json", "jsonl", "ndjson") or JSON_START.match(head):
        if re.match(r"\s*\[\s*(\{|$|\n)", head):
            return "json"
        return "jsonl" if suffix in ("jsonl", "ndjson") or looks_like_json_lines(head) else "json"
    if suffix == "arff" or ARFF_START.match(head):
        return "arff"
    lines = [line for line in head.split("\n", 1000)[:1000] if line.strip()]
    labelled = ["__label__" in line and bool(LABELLED_LINE.search(line)) for line in lines]
    if any(labelled[:1] if suffix in ("csv", "tsv") else labelled):
        return "fasttext"
    return None


def _standard_input(settings: FileOptions) -> Iterator[str]:
    buffer = cast(io.BufferedReader, sys.stdin.buffer)
    encoding = settings.encoding or detect_encoding([buffer.peek(1)]) or "utf-8"
    stream = io.TextIOWrapper(buffer, encoding)
    try:
        yield from bounded_lines(stream)
    finally:
        stream.detach()


def _saved(stream: IO[bytes], stack: ExitStack) -> Path:
    """A pipe can be read only once, and sniffing reads more often."""
    path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path
