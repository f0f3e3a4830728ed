"""A folder per class and a file per document, perhaps below train/ and test/."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from pipeline.corpora.files import limits, names
from pipeline.corpora.files.formats.parquet import read_parquet
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import FileTable, Row, listing
from pipeline.errors import PipelineError

SYSTEM_FILE = re.compile(r"\..*|~\$.*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini", re.IGNORECASE)
ABOUT = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)
UNLABELLED = re.compile(r"unsup|unlabell?ed", re.IGNORECASE)
SIDES = [re.compile(rf"(.*[-_ ])?{side}(ing)?", re.IGNORECASE) for side in ("train", "test")]
PARTITION = re.compile(r"([^=]+)=(.*)")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
NOT_TEXT = (b"%PDF", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\xd0\xcf\x11\xe0", b"PAR1")


def read_folder(folder: Path, settings: FileOptions, root: Path | None = None) -> FileTable:
    """Ids are paths from `root`, which is the folder itself unless it is one side of a split."""
    if parts := parquet_partitions(folder):
        return _read_partitions(parts, folder, settings)
    base = folder if settings.streaming else unwrapped(folder)
    entries = entries_in(base)
    if settings.streaming or (settings.for_model and not folders_in(base)):
        used = [entry for entry in entries if not ABOUT.fullmatch(entry.name)]
    else:
        used = _class_folders(base, settings)

    def rows() -> Iterator[Row]:
        for entry in used:
            is_class = entry.is_dir() and not UNLABELLED.fullmatch(entry.name)
            label = _printable(entry.name) if is_class else ""
            for path in files_below(entry):
                name = _printable(path.relative_to(root or folder).as_posix())
                yield _row(path, name, label, settings)

    table = FileTable("a folder per class", rows(), "file", has_columns=False)
    if beside := sorted(entry.name for entry in set(entries) - set(used)):
        table.notes.append(f"not used: {_printable(listing(beside))}")
    return table


def parquet_partitions(folder: Path) -> list[Path]:
    """The files, if this is one table in folders named column=value, as Hive and Spark write it."""
    # Names that start with an underscore are the writer's own, such as _SUCCESS.
    folders = [one for one in folders_in(folder) if "=" in one.name or not one.name.startswith("_")]
    if not all(PARTITION.fullmatch(one.name) for one in folders):
        return []
    files = [file for one in folders for file in files_below(one) if not file.name.startswith("_")]
    return files if files and Source(files[0], FileOptions()).head.startswith(b"PAR1") else []


def _read_partitions(files: list[Path], folder: Path, settings: FileOptions) -> FileTable:
    class_names: dict[str, tuple[str, ...]] = {}

    def rows() -> Iterator[Row]:
        for file in files:
            name = _printable(file.relative_to(folder).as_posix())
            cells = {
                unquote(found[1]): "" if found[2] == NULL_PARTITION else unquote(found[2])
                for found in filter(None, map(PARTITION.fullmatch, name.split("/")[:-1]))
            }
            try:
                table = read_parquet(Source(file, settings))
                class_names.update(table.class_names)
                for row in table.rows:
                    yield Row(f"{row.place} of {name}", cells | row.cells, row.fault, row.remark)
            except PipelineError as error:
                raise PipelineError(f"{name}: {error}") from error

    description = f"Parquet, partitioned in {len(files):,} files"
    return FileTable(description, rows(), "row", class_names=class_names)


def _class_folders(base: Path, settings: FileOptions) -> list[Path]:
    folders = folders_in(base)
    if not folders:
        found = listing(entry.name for entry in entries_in(base)) or "nothing"
        raise PipelineError(
            f"it has no folder per class; it holds {found}. "
            f"To read one file, name it with {settings.key('path')}."
        )
    splits = [*SIDES, names.SIDE]
    if all(any(split.fullmatch(folder.name) for split in splits) for folder in folders):
        raise PipelineError(
            f"{listing(folder.name for folder in folders)} look like parts of a split, not classes."
            f" Name the parts to use with {settings.key('path')} and {settings.key('test_path')}."
        )
    return folders


def _row(path: Path, name: str, label: str, settings: FileOptions) -> Row:
    if not path.is_file():
        return Row(name, {}, "not text")
    source = Source(path, settings)
    if source.head.startswith(NOT_TEXT) or source.detected_encoding is None:
        return Row(name, {}, "not text")
    try:
        with source.text() as stream:
            text = stream.read(limits.MAX_FIELD + 1)
    except UnicodeError:
        return Row(name, {}, f"not {source.encoding}")
    if len(text) > limits.MAX_FIELD:
        raise PipelineError(f"{name} is {limits.too_long()}")
    is_usual = source.encoding == "utf-8" or settings.encoding
    remark = "" if is_usual else f"read as {source.encoding}"
    # As a tuple, a folder's name is never split into several labels.
    labels = (label,) if label else ()
    return Row(name, {"id": name, "text": text.strip(), "label": labels}, remark=remark)


def files_below(path: Path, depth: int = 1) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif depth > limits.MAX_DEPTH:
        raise limits.past_limit(limits.MAX_DEPTH, "levels of folders")
    else:
        for entry in entries_in(path):
            # A link to a folder above would never end.
            if not (entry.is_symlink() and path.resolve().is_relative_to(entry.resolve())):
                yield from files_below(entry, depth + 1)


def unwrapped(folder: Path) -> Path:
    """Step into the lone outer folder that unpacking an archive leaves."""
    inner = folders_in(folder)
    return inner[0] if len(inner) == 1 and len(folders_in(inner[0])) > 1 else folder


def entries_in(folder: Path) -> list[Path]:
    entries = (entry for entry in folder.iterdir() if not SYSTEM_FILE.fullmatch(entry.name))
    return sorted(entries, key=lambda entry: entry.name)


def folders_in(folder: Path) -> list[Path]:
    return [entry for entry in entries_in(folder) if entry.is_dir()] if folder.is_dir() else []


def _printable(name: str) -> str:
    """File names are bytes, and not always UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
