"""MLflow's way into a logged model. A copy of this file travels with each one."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

NAME = "pipeline"
_aside: dict[str, ModuleType] = {}  # our modules, while a user's own `pipeline` has the name
_swapping = threading.RLock()


def _load_pyfunc(classifier: str) -> Any:
    # Last on the path: an installed topicbench wins over the copy that came with the model.
    sys.path.append(str(Path(classifier).parent / "bundled"))
    if _name_is_ours():
        return _load(classifier)
    with _borrowed_name():
        return _BesideNamesake(_load(classifier))


def _load(classifier: str) -> Any:
    from pipeline.tracking.serving import ServedClassifier

    return ServedClassifier(Path(classifier))


class _BesideNamesake:
    def __init__(self, model: Any) -> None:
        self.model, self.classifier = model, model.classifier

    def predict(self, given: Any, params: dict[str, Any] | None = None) -> Any:
        with _borrowed_name():
            return self.model.predict(given, params)


def _name_is_ours() -> bool:
    if NAME in sys.modules:
        folders = getattr(sys.modules[NAME], "__path__", [])
    else:
        folders = getattr(find_spec(NAME), "submodule_search_locations", None) or []
    return not _aside and any(_is_ours(Path(folder)) for folder in folders)


def _is_ours(package: Path) -> bool:
    return (package / "tracking" / "topicbench_loader.py").is_file()


@contextmanager
def _borrowed_name() -> Iterator[None]:
    """Within the block, `pipeline` is our package. Before and after, it is the user's."""
    with _swapping:
        theirs = _take_modules()
        sys.modules.update(_aside)
        try:
            if not _aside:
                _import_ours()
            yield
        finally:
            _aside.update(_take_modules())
            sys.modules.update(theirs)


def _take_modules() -> dict[str, ModuleType]:
    names = [name for name in sys.modules.copy() if name.partition(".")[0] == NAME]
    return {name: sys.modules.pop(name) for name in names}


def _import_ours() -> None:
    package = next(filter(_is_ours, (Path(folder, NAME) for folder in sys.path)))
    spec = spec_from_file_location(NAME, package / "__init__.py")
    assert spec and spec.loader
    sys.modules[NAME] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[NAME])
