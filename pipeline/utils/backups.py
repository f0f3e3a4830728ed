"""Writing a file that the user named, without destroying one that we did not write.

A file is ours only while it holds the very bytes that we wrote, so corrections made in it are safe.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from platformdirs import user_state_path

from pipeline.utils.digests import digest, files_digest
from pipeline.utils.disk import whole_file
from pipeline.utils.terminal import say


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` if the block ends well."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    with whole_file(path) as scratch:
        yield scratch
        receipt = _receipt(path.name, scratch)
        if _is_there(path) and not is_ours(path) and _receipt(path.name, path) != receipt:
            say(f"{path} was not written by topicbench, or was edited. Kept as {set_aside(path)}.")
    with suppress(OSError):  # without a receipt, the next write merely keeps a backup
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def is_ours(path: Path) -> bool:
    with suppress(OSError):
        return not path.is_symlink() and _receipt(path.name, path).exists()
    return False


def set_aside(path: Path) -> Path:
    """Rename it to a backup's name that is free."""
    names = (f"{path.stem}.backup{number}{path.suffix}" for number in count(1))
    return path.rename(next(free for free in map(path.with_name, names) if not _is_there(free)))


def _is_there(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _receipt(name: str, content: Path) -> Path:
    return user_state_path("topicbench") / "written" / digest(name, files_digest([content]))
