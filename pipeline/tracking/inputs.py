"""The files that tracked runs read, which no command may overwrite."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pipeline.corpora.naming import FILE_KEYS, paths_in
from pipeline.errors import PipelineError
from pipeline.tracking.address import STORE_FILE, sqlite_file, tracking_uri
from pipeline.tracking.database import logged_values
from pipeline.utils.backups import is_ours

_PARAMS, _TAG = [f"data.{key}" for key in FILE_KEYS], "data_files"


def check_output(path: Path) -> None:
    if path.is_dir():
        raise PipelineError(f"output={path} is a folder. Name a file.")
    if not path.is_file():
        return
    target = path.resolve()
    for source in _files_read(target):
        within = source.is_dir() and target.is_relative_to(source.resolve()) and not is_ours(path)
        if within or (source.is_file() and source.samefile(target)):
            raise PipelineError(f"Tracked runs depend on {path}. Give output= another name.")


def _files_read(target: Path) -> Iterator[Path]:
    """By the store in use, and by that of any project which holds the target."""
    local = sqlite_file(tracking_uri())
    nearby = (folder / STORE_FILE for folder in (Path.cwd(), *target.parents))
    for file in {*nearby, *filter(None, [local])}:
        if file.is_file():
            yield file
            folders = [file.parent, Path.cwd()] if file == local else [file.parent]
            yield from _paths(logged_values(file, [*_PARAMS, _TAG]), folders)
    if local is None:
        with suppress(PipelineError):  # if the server is down, a backup is still kept
            yield from _paths(_on_server(), [Path.cwd()])


def _on_server() -> set[tuple[str, str]]:
    from pipeline.tracking.store import open_store, tracking_errors

    with tracking_errors():
        store = open_store(tracking_uri())
        runs = store.search("params.`data.path` LIKE '%'", everywhere=True)
        logged = (run.data.params | run.data.tags for run in runs)
        return {(key, each[key]) for each in logged for key in (*_PARAMS, _TAG) if key in each}


def _paths(logged: Iterable[tuple[str, str]], folders: list[Path]) -> Iterator[Path]:
    """The tag holds absolute paths. The params, as typed, still hold after a project has moved."""
    for key, value in logged:
        with suppress(ValueError, RuntimeError):
            for name in json.loads(value) if key == _TAG else paths_in(value):
                yield from (folder / Path(name).expanduser() for folder in folders if name)
