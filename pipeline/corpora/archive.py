"""Reading a corpus archive in place. Nothing is unpacked, so no member can escape a folder."""

import gzip
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from pipeline.errors import PipelineError

DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)


class DamagedArchiveError(PipelineError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} is damaged: {reason}. Delete it or replace it with a whole copy.")


def members(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. A folder is named as the archive made from it would be."""
    path = Path(path)
    try:
        if path.is_dir():
            for file in sorted(path.rglob("*")):
                if file.is_file():
                    yield file.relative_to(path.parent).as_posix(), file.read_bytes()
        elif path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                for entry in archive.infolist():
                    if not entry.is_dir():
                        yield entry.filename, archive.read(entry)
        else:
            with tarfile.open(path, "r|*") as stream:
                for member in stream:
                    if member.isfile() and (content := stream.extractfile(member)):
                        yield member.name.removeprefix("./"), content.read()
    except DAMAGE as error:
        raise DamagedArchiveError(path, str(error)) from error


def expect_count(path: Path, what: str, found: int, expected: int) -> None:
    """Mirrors repack archives, so their copies are checked by content and not by checksum."""
    if found != expected:
        raise DamagedArchiveError(path, f"it holds {found:,} {what}, not {expected:,}")
