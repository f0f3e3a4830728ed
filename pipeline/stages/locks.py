"""Locks that the system releases when their holder dies, so that none is ever stale."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.errors import PipelineError
from pipeline.utils.disk import PARTIAL, scraps_of


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """The sole right to write `path`. Clears away what a killed writer left of it."""
    with FileLock(path.with_name(f".{path.name}.lock")):
        for leftover in [*scraps_of(path), *path.glob(f".*{PARTIAL}")]:
            shutil.rmtree(leftover, ignore_errors=True)
        yield


@contextmanager
def using(output_dir: Path) -> Iterator[None]:
    """Held by every job, so that nothing is pruned under it."""
    mine = FileLock(output_dir / ".users" / f"{uuid.uuid4().hex}.lock")
    with FileLock(output_dir / ".users" / "gate"):
        mine.acquire()
    try:
        yield
    finally:
        mine.release()
        Path(mine.lock_file).unlink(missing_ok=True)


@contextmanager
def unused(output_dir: Path) -> Iterator[None]:
    """Refuses if a job is running, and keeps new ones waiting."""
    with FileLock(output_dir / ".users" / "gate"):
        for file in (output_dir / ".users").glob("*.lock"):
            try:
                with FileLock(file, timeout=0):
                    file.unlink(missing_ok=True)
            except Timeout:
                raise PipelineError(
                    f"A job is using {output_dir}. Prune when it has finished."
                ) from None
        yield
