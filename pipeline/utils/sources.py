"""Which of our source files a piece of work runs, found by following their imports."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from pipeline.utils.digests import digest, files_digest

PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ inside the package; a clone has it beside the package.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"
_version = cache(version)

# The libraries whose version can change a number, by the name that they are imported under.
LIBRARIES = {name: name for name in ("nltk", "numba", "numpy", "regex", "scipy", "torch")}
LIBRARIES |= {"sklearn": "scikit-learn", "stop_words": "stop-words"}

# An edit to one of these changes no prediction and no score, so imports of them are not followed.
# Whatever is not listed counts.
INERT = frozenset(
    f"pipeline.{name}"
    for names in (
        "errors utils.backups utils.digests utils.disk utils.machine utils.processes",
        "utils.progress utils.shared_work utils.shortening utils.sources utils.terminal",
        # Settings and documents are digested by their values.
        "config.hydra_internals config.settings config.targets corpora.fetch",
        "config.recipe corpora.naming models.base.parameters",
        # A run reads its documents in the download stage, and never through a model.
        "corpora.in_memory corpora.files.reading",
        # These count only for the runs that use them; see `stages.identity`.
        "corpora.answers corpora.files.class_file evaluation.drift training.leaks",
        # This only finds a class by its name, and the class's own module counts.
        "models",
        # A model comes back from the disk as it went in.
        "persistence.checkpoints persistence.plugins persistence.state persistence.storage",
        "persistence.migrations persistence.stored_types persistence.sub_estimators",
        "persistence.paths",
        # This only stops a fit.
        "training.resources",
        # These only show a result.
        "classifier.explain training.describe text.erased",
        "report.figures report.overview report.printing report.single_run",
    )
    for name in names.split()
)


def source_digest(modules: Iterable[str]) -> str:
    """Of these modules of ours, and of those that they import, however indirectly."""
    return digest([_file_digest(name) for name in sorted(reached(modules)) if _file(name)])


def library_versions(modules: Iterable[str]) -> dict[str, str]:
    names = (LIBRARIES.get(name.partition(".")[0]) for name in reached(modules))
    return {name: _version(name) for name in set(names) if name}


def reached(modules: Iterable[str]) -> set[str]:
    """Their names. Those of other libraries are among them, but are not followed."""
    found, waiting = set(), list(modules)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _imported_by(name) - INERT
    return found


def imports_in(file: Path) -> Iterator[str]:
    """The modules that a file imports anywhere, inside its functions too."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from (_home(node.module, alias.name) for alias in node.names)


def _home(module: str, name: str) -> str:
    """Where `from module import name` finds it. One of our packages may only pass it on."""
    if _file(f"{module}.{name}"):
        return f"{module}.{name}"
    if (file := _file(module)) and file.name == "__init__.py":
        return getattr(getattr(import_module(module), name, None), "__module__", module)
    return module


@cache
def _imported_by(module: str) -> frozenset[str]:
    return frozenset(imports_in(file) if (file := _file(module)) else ())


@cache
def _file_digest(module: str) -> str:
    """Read once, since this process goes on running the code that it imported."""
    return files_digest(filter(None, [_file(module)]))


@cache
def _file(module: str) -> Path | None:
    top, *names = module.split(".")
    path = PACKAGE.joinpath(*names)
    candidates = (path / "__init__.py", path.with_suffix(".py")) if top == "pipeline" else ()
    # By its exact name: where case is ignored, the class Stack would pass for the module stack.
    return next((file for file in candidates if file.is_file() and module.islower()), None)
