"""Writing files whole or not at all, and the small formats that several parts share."""

import csv
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from pipeline.errors import PipelineError

PARTIAL = ".partial"


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` if the block ends well."""
    scratch = _scratch_beside(path)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path` if the block ends well."""
    scratch = _scratch_beside(path)
    scratch.mkdir()
    try:
        yield scratch
        remove_folder(path)
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_folder(path: Path) -> None:
    """Rename first, so that a kill never leaves half a folder under its real name."""
    if path.exists():
        shutil.rmtree(path.rename(_scratch_beside(path)), ignore_errors=True)


def link_tree(source: Path, target: Path) -> None:
    """Copy a folder without using more disk, where the file system allows hard links."""

    def link(file: str, copy: str) -> None:
        try:
            os.link(file, copy)
        except OSError:
            shutil.copyfile(file, copy)

    shutil.copytree(source, target, copy_function=link, dirs_exist_ok=True)


def write_json(path: Path, content: Any) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def check_format(header: dict[str, Any], newest: int, path: Path) -> None:
    if header["format_version"] > newest:
        raise PipelineError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"{newest}. Upgrade topicbench to open it."
        )


def csv_writer(file: TextIO) -> Callable[[Iterable[object]], None]:
    """A function that writes one row, in which no cell runs as a spreadsheet formula."""
    writer = csv.writer(file)

    def write_row(cells: Iterable[object]) -> None:
        writer.writerow(map(_inert, cells))

    return write_row


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    if cell.startswith("-") and cell[1:].replace(".", "", 1).isdecimal():
        return cell  # a label such as -1 is a number, not a formula
    runs = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if runs else cell


def _scratch_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL}")
