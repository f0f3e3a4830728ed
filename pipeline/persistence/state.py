"""A fitted object as a folder with no pickle: JSON for structure, safetensors for arrays.

An object with `save` and `load` hooks stores itself. One of our stored types is its attributes
under a stable name, and anything else goes through skops.
"""

import json
from itertools import count
from pathlib import Path
from pickle import PicklingError
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

from pipeline.models.base.protocol import abilities
from pipeline.persistence.migrations import bring_up_to_date, stored_class, with_header
from pipeline.persistence.stored_types import FORMAT_VERSION, stored_name
from pipeline.utils.disk import check_format

_PLAIN = (type(None), bool, int, float, str)


def save_state(value: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    writer = _Writer(folder)
    state = {"format_version": FORMAT_VERSION, "value": writer.encode(value)}
    (folder / "state.json").write_text(json.dumps(state), "utf-8")
    (folder / "arrays.safetensors").write_bytes(save(writer.arrays))


def load_state(folder: Path) -> Any:
    state = with_header(json.loads((folder / "state.json").read_text("utf-8")))
    check_format(state, FORMAT_VERSION, folder)
    return _Reader(folder, state["format_version"]).decode(state["value"])


def load_attributes(folder: Path, names: list[str]) -> dict[str, Any]:
    """Only these attributes of one of our objects, so that the rest needs no code or library."""
    state = with_header(json.loads((folder / "state.json").read_text("utf-8")))
    check_format(state, FORMAT_VERSION, folder)
    reader, items = _Reader(folder, state["format_version"]), state["value"]["state"]["items"]
    return {name: reader.decode(value) for name, value in items if name in names}


class _Writer:
    """Every JSON object that it makes has a `kind`, so no stored dict can be taken for one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.arrays: dict[str, np.ndarray] = {}
        self.file_names = map("plugin{}".format, count(1))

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
        return self._object(value)

    def _array(self, array: np.ndarray) -> dict[str, Any]:
        if array.dtype.kind not in "biuf":
            return {"kind": "text_array", "items": array.tolist()}
        key = str(len(self.arrays))
        self.arrays[key] = np.asarray(array, order="C")
        return {"kind": "array", "key": key}

    def _object(self, value: Any) -> dict[str, Any]:
        module, attribute = type(value).__module__, type(value).__name__
        name = stored_name(module, attribute)
        if (able := abilities(value)).save and able.load:
            name = name or f"{module}:{attribute}"
            if _is_unfitted(value):  # a template, such as one-vs-rest's, has nothing to `save`
                params = self.encode(value.get_params(deep=False))
                return {"kind": "unfitted", "class": name, "params": params}
            path = self.folder / next(self.file_names)
            path.mkdir()
            able.save(path)
            return {"kind": "hooks", "class": name, "path": path.name}
        if name:
            # The cores are those of the machine that loads it.
            state = vars(value) | {"n_jobs": -1} if "n_jobs" in vars(value) else vars(value)
            return {"kind": "ours", "class": name, "state": self.encode(state)}
        from pipeline.persistence.skops_io import save_with_skops

        path = self.folder / f"{next(self.file_names)}.skops"
        save_with_skops(value, path)
        return {"kind": "skops", "path": path.name}


class _Reader:
    def __init__(self, folder: Path, version: int) -> None:
        self.folder, self.version = folder, version
        self.arrays = load_file(folder / "arrays.safetensors")

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [item if type(item) is str else self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        match node["kind"]:
            case "tuple":
                return tuple(self.decode(node["items"]))
            case "dict":
                return dict(self.decode(node["items"]))
            case "array":
                return self.arrays[node["key"]]
            case "text_array":
                return np.array(node["items"])
            case "csr":
                return sparse.csr_array(tuple(self.decode(node["parts"])), tuple(node["shape"]))
            case "skops":
                from pipeline.persistence.skops_io import load_with_skops

                return load_with_skops(self.folder / node["path"], self.version)
        return self._object(stored_class(node["class"], self.version), node)

    def _object(self, cls: Any, node: dict[str, Any]) -> Any:
        if node["kind"] == "hooks":
            return cls.load(self.folder / node["path"])
        if node["kind"] == "unfitted":
            return cls(**self.decode(node["params"]))
        instance = object.__new__(cls)
        vars(instance).update(self.decode(node["state"]))
        bring_up_to_date(instance, self.version)
        return instance


def _is_unfitted(estimator: Any) -> bool:
    import joblib
    from sklearn.base import clone

    try:
        return joblib.hash(vars(estimator)) == joblib.hash(vars(clone(estimator)))
    except (PicklingError, TypeError):  # state that only its own hooks can store
        return False
