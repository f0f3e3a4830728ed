"""Another library's object in a skops file. Our classes inside it go by their stored names."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import skops.io

from pipeline.persistence.migrations import bring_up_to_date, place_of
from pipeline.persistence.stored_types import stored_name
from pipeline.persistence.sub_estimators import held_objects

OURS = "topicbench"  # stands in for the module


def save_with_skops(value: Any, path: Path) -> None:
    def by_stored_name(module: str, attribute: str) -> str:
        name = stored_name(module, attribute)
        return f"{OURS}:{name}" if name else f"{module}:{attribute}"

    path.write_bytes(_renamed(skops.io.dumps(value), by_stored_name))


def load_with_skops(path: Path, version: int) -> Any:
    def by_place(module: str, attribute: str) -> str:
        return place_of(attribute if module == OURS else f"{module}:{attribute}", version)

    archive = _renamed(path.read_bytes(), by_place)
    value = skops.io.loads(archive, trusted=skops.io.get_untrusted_types(data=archive))
    for instance in held_objects(value):
        bring_up_to_date(instance, version)
    return value


def _renamed(archive: bytes, rename: Callable[[str, str], str]) -> bytes:
    def visit(node: dict[str, Any]) -> dict[str, Any]:
        if all(isinstance(node.get(key), str) for key in ("__module__", "__class__")):
            place = rename(node["__module__"], node["__class__"])
            node["__module__"], _, node["__class__"] = place.partition(":")
        return node

    copy = io.BytesIO()
    with ZipFile(io.BytesIO(archive)) as source, ZipFile(copy, "w") as target:
        for entry in source.infolist():
            content = source.read(entry)
            if entry.filename == "schema.json":
                content = json.dumps(json.loads(content, object_hook=visit)).encode()
            target.writestr(entry, content)
    return copy.getvalue()
