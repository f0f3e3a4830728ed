"""The source files of a user's own model, which travel with the saved model."""

import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pipeline.errors import PipelineError
from pipeline.persistence.sub_estimators import configured_parts
from pipeline.utils.digests import files_digest
from pipeline.utils.sources import PACKAGE, imports_in

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
# Python imports a module once, so in a notebook the file may no longer be the code that runs.
_first_seen: dict[str, tuple[object, str]] = {}


def plugin_modules(plugin: Any) -> dict[str, Path]:
    """The user's top-level modules and packages that define `plugin`, and those they import."""
    found: dict[str, Path] = {}
    waiting, seen = [name.partition(".")[0] for name in _defining_modules(plugin)], set()
    while waiting:
        name = waiting.pop()
        if name not in seen and (source := _users_source(name)):
            found[name] = source
            waiting += (module.partition(".")[0] for module in _imports(source))
        seen.add(name)
    return dict(sorted(found.items()))


def modules_used(plugin: Any) -> set[str]:
    """The modules that define an estimator or a function, and all that the user's own import."""
    sources = plugin_modules(plugin).values()
    return _defining_modules(plugin) | {name for source in sources for name in _imports(source)}


def plugin_digest(plugin: Any) -> str:
    sources = plugin_modules(plugin)
    for name, source in sources.items():
        require_running(name, source)
    return files_digest(sources.values(), "*.py")


def require_running(name: str, source: Path) -> None:
    """Refuse to go on if this process has imported another version of the module."""
    if name not in sys.modules or not (imported := _users_source(name)):
        return
    spec = sys.modules[name].__spec__  # a reload makes a new one
    if name not in _first_seen or _first_seen[name][0] is not spec:
        _first_seen[name] = spec, files_digest([imported], "*.py")
    if _first_seen[name][1] != files_digest([source], "*.py"):
        raise PipelineError(
            f"{source} is not the version of {name} that this process has imported. Restart Python."
        )


def copy_sources(source: Path, folder: Path) -> None:
    """Copy a module, or a package's Python files, into `folder`."""
    for file in _files(source):
        copy = folder / file.relative_to(source.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _defining_modules(plugin: Any) -> set[str]:
    kinds = (kind for part in configured_parts(plugin) for kind in (part, *type(part).__mro__))
    return {module for kind in kinds if (module := getattr(kind, "__module__", None))}


def _imports(source: Path) -> Iterator[str]:
    return (module for file in _files(source) for module in imports_in(file))


def _files(source: Path) -> list[Path]:
    return sorted(source.rglob("*.py")) if source.is_dir() else [source]


def _users_source(name: str) -> Path | None:
    """The module's file or the package's folder, unless it is a library's or ours."""
    if name == "__main__" or name in sys.stdlib_module_names or not (spec := find_spec(name)):
        return None
    source = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
    is_source = source.suffix == ".py" or bool(spec.submodule_search_locations)
    installed = _LIBRARY_FOLDERS.intersection(source.parts)
    return source if is_source and not installed and source != PACKAGE else None
