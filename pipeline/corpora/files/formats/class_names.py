"""The names that a Hugging Face data set gives its class numbers, by column."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

Names = dict[str, tuple[str, ...]]
_NOT_AS_EXPECTED = (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError)


def names_in_parquet(metadata: dict[bytes, bytes]) -> Names:
    with suppress(*_NOT_AS_EXPECTED):
        return _by_column(json.loads(metadata[b"huggingface"])["info"]["features"])
    return {}


def names_in_card(folder: Path) -> Names:
    """From the opening of a repository's README.md."""
    with suppress(*_NOT_AS_EXPECTED):
        opening = (folder / "README.md").read_text("utf-8").split("---\n")[1]
        features = yaml.load(opening, yaml.BaseLoader)["dataset_info"]["features"]
        return _by_column({feature["name"]: feature for feature in features})
    return {}


def _by_column(features: dict[str, Any]) -> Names:
    return {column: names for column, kind in features.items() if (names := _names(kind))}


def _names(kind: Any) -> tuple[str, ...]:
    """A list of classes is wrapped in one of several ways."""
    if isinstance(kind, list) and len(kind) == 1:
        return _names(kind[0])
    if not isinstance(kind, dict):
        return ()
    if isinstance(names := kind.get("names"), list | dict):
        return tuple(map(str, names.values() if isinstance(names, dict) else names))
    wrappers = ("feature", "dtype", "sequence", "list", "class_label")
    return next(filter(None, (_names(kind.get(key)) for key in wrappers)), ())
