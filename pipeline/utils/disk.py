"""Writing files whole or not at all, and the small formats that several parts share."""

import glob
import json
import os
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pipeline.errors import PipelineError
from pipeline.utils.terminal import say

PARTIAL = ".partial"
SEAL = ".checksums.json"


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
    scratch, earlier = _scratch_beside(path), _scratch_beside(path)
    scratch.mkdir()
    try:
        yield scratch
        if path.exists():
            path.rename(earlier)
        scratch.rename(path)
    finally:
        if earlier.exists() and not path.exists():  # interrupted between the two renames
            earlier.rename(path)
        for leftover in (scratch, earlier):
            shutil.rmtree(leftover, ignore_errors=True)


def scraps_of(path: Path) -> list[Path]:
    """What a killed writer of `path` has left beside it."""
    return list(path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}{PARTIAL}"))


def remove_folder(path: Path) -> None:
    """Rename first, so that a kill never leaves half a folder under its real name."""
    if path.exists():
        shutil.rmtree(path.rename(_scratch_beside(path)), ignore_errors=True)


def link_tree(source: Path, target: Path) -> None:
    """Copy a folder without using more disk, where the file system allows hard links."""

    def link(file: Path, copy: Path) -> None:
        try:
            # DVC may have left only a link into its cache.
            os.link(file.resolve() if file.is_symlink() else file, copy)
        except OSError:
            shutil.copyfile(file, copy)

    copy_tree(source, target, link)


def copy_tree(
    source: Path, target: Path, copy: Callable[[Path, Path], object] = shutil.copyfile
) -> None:
    """It stops at the first error, where `shutil.copytree` would go on and list them all."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if entry.name in (SEAL, "__pycache__"):
            continue
        if entry.is_dir():
            copy_tree(entry, target / entry.name, copy)
        else:
            copy(entry, target / entry.name)


def checksums(folder: Path) -> dict[str, int]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): _crc32(file) for file in files}


def first_changed(folder: Path, expected: dict[str, int]) -> str | None:
    for name, checksum in expected.items():
        if not (folder / name).is_file() or _crc32(folder / name) != checksum:
            return name
    return None


@contextmanager
def sealed_folder(path: Path) -> Iterator[Path]:
    """A whole folder, with a record of its checksums."""
    with whole_folder(path) as scratch:
        yield scratch
        write_json(scratch / SEAL, checksums(scratch))


def still_sound(path: Path) -> bool:
    """Whether a sealed folder is there and unchanged. A damaged one is removed, with a word."""
    if not path.exists():
        return False
    try:
        changed = first_changed(path, read_json(path / SEAL))
    except (FileNotFoundError, ValueError, AttributeError):
        changed = SEAL
    if changed:
        say(f"{path / changed} is damaged, so its folder will be computed again.")
        remove_folder(path)
    return not changed


def is_as_sealed(path: Path) -> bool:
    """Whether a sealed folder has gained, lost and changed no file, beyond Python's own caches."""
    try:
        sealed = read_json(path / SEAL)
    except (OSError, ValueError):
        return False
    found = checksums(path).items()
    return sealed == {name: it for name, it in found if name != SEAL and "__pycache__/" not in name}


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


def _crc32(file: Path) -> int:
    checksum = 0
    with file.open("rb") as content:
        while block := content.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _scratch_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL}")
