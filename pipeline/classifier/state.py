"""A fitted object as a folder with no pickle: JSON for structure, safetensors for arrays.

Another library's estimator goes through skops, or through its own `save` and `load`.
"""

import json
from importlib import import_module
from pathlib import Path
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse
from sklearn.base import clone

from pipeline import models

_PLAIN = (type(None), bool, int, float, str)


def save_state(value: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    writer = _Writer(folder)
    (folder / "state.json").write_text(json.dumps(writer.encode(value)), "utf-8")
    (folder / "arrays.safetensors").write_bytes(save(writer.arrays))


def load_state(folder: Path) -> Any:
    arrays = load_file(folder / "arrays.safetensors")
    return json.loads(
        (folder / "state.json").read_text("utf-8"),
        object_hook=lambda node: _decode(node, arrays, folder),
    )


class _Writer:
    """Every JSON object that it makes has a `kind`, so no stored dict can be taken for one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.arrays: dict[str, np.ndarray] = {}
        self.foreign = 0

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, list):
            return [item if type(item) is str else self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"kind": "tuple", "items": self.encode(list(value))}
        if isinstance(value, dict):
            return {"kind": "dict", "items": self.encode([list(pair) for pair in value.items()])}
        if isinstance(value, np.ndarray):
            return self._array(value)
        if sparse.issparse(value):
            matrix = value.tocsr()
            parts = self.encode([matrix.data, matrix.indices, matrix.indptr])
            return {"kind": "csr", "parts": parts, "shape": matrix.shape}
        if type(value).__module__.startswith("pipeline."):
            return {"kind": "ours", "class": _name(type(value)), "state": self.encode(vars(value))}
        return self._foreign(value)

    def _array(self, array: np.ndarray) -> dict[str, Any]:
        if array.dtype.kind not in "biuf":
            return {"kind": "text_array", "items": array.tolist()}
        key = str(len(self.arrays))
        self.arrays[key] = np.asarray(array, order="C")
        return {"kind": "array", "key": key}

    def _foreign(self, value: Any) -> dict[str, Any]:
        self.foreign += 1
        if hasattr(value, "save") and hasattr(value, "load"):
            if _is_unfitted(value):  # a template, such as one-vs-rest's, has nothing to `save`
                params = self.encode(value.get_params(deep=False))
                return {"kind": "unfitted", "class": _name(type(value)), "params": params}
            path = self.folder / f"plugin{self.foreign}"
            path.mkdir()
            value.save(path)
            return {"kind": "hooks", "class": _name(type(value)), "path": path.name}
        import skops.io

        path = self.folder / f"plugin{self.foreign}.skops"
        skops.io.dump(value, path)
        return {"kind": "skops", "path": path.name}


def _decode(node: dict[str, Any], arrays: dict[str, np.ndarray], folder: Path) -> Any:
    match node["kind"]:
        case "tuple":
            return tuple(node["items"])
        case "dict":
            return dict(node["items"])
        case "array":
            return arrays[node["key"]]
        case "text_array":
            return np.array(node["items"])
        case "csr":
            return sparse.csr_array(tuple(node["parts"]), shape=tuple(node["shape"]))
        case "ours":
            instance = object.__new__(_class(node["class"]))
            vars(instance).update(node["state"])
            return instance
        case "unfitted":
            return _class(node["class"])(**node["params"])
        case "hooks":
            return _class(node["class"]).load(folder / node["path"])
        case "skops":
            import skops.io

            path = folder / node["path"]
            return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))
    raise ValueError(f"unknown entry {node['kind']!r}")


def _is_unfitted(estimator: Any) -> bool:
    try:
        return joblib.hash(vars(estimator)) == joblib.hash(vars(clone(estimator)))
    except (PicklingError, TypeError):  # state that only its own hooks can store
        return False


def _name(cls: type) -> str:
    """A public class is stored under its public name, so that its file can move."""
    public = cls.__name__ in models.__all__ and getattr(models, cls.__name__) is cls
    return f"{models.__name__ if public else cls.__module__}:{cls.__name__}"


def _class(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(import_module(module), attribute)
