"""The source files of a user's own model, which travel with the saved model."""

import ast
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from inspect import getmodule
from pathlib import Path
from types import ModuleType
from typing import Any

from pipeline.digests import PACKAGE

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def plugin_modules(estimator: Any) -> dict[str, Path]:
    """Each of the user's top-level modules and packages that the estimator's classes reach."""
    found: dict[str, Path] = {}
    waiting = [getmodule(part) for part in _parts(estimator)]
    seen = set()
    while waiting:
        module = waiting.pop()
        if module is None or module.__name__ in seen or not _is_users(module):
            continue
        seen.add(module.__name__)
        top = sys.modules[module.__name__.partition(".")[0]]
        found[top.__name__] = Path(next(iter(getattr(top, "__path__", [top.__file__]))))
        waiting += [getmodule(value) for value in vars(module).values()]
        waiting += _imported_by_name(module)
    return dict(sorted(found.items()))


def plugin_libraries(estimator: Any) -> set[str]:
    """The top-level modules that define the estimator's classes."""
    return {type(part).__module__.partition(".")[0] for part in _parts(estimator)}


def copy_sources(source: Path, folder: Path) -> None:
    """Copy a module, or a package's Python files, into `folder`."""
    for file in source.rglob("*.py") if source.is_dir() else [source]:
        copy = folder / file.relative_to(source.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _parts(value: Any) -> Iterator[Any]:
    yield value
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)


def _imported_by_name(module: ModuleType) -> list[ModuleType | None]:
    """`from helpers import LIMIT` leaves no trace of `helpers` among the module's values."""
    tree = ast.parse(Path(str(module.__file__)).read_bytes())
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return [sys.modules.get(node.module or "") for node in imports]


def _is_users(module: ModuleType) -> bool:
    file = Path(getattr(module, "__file__", None) or "")
    return (
        file.suffix == ".py"
        and module.__name__ != "__main__"
        and not _LIBRARY_FOLDERS.intersection(file.parts)
        and not file.is_relative_to(sysconfig.get_path("stdlib"))
        and not file.is_relative_to(PACKAGE)
    )
