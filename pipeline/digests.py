"""Short fingerprints of settings, files and code, for caching and for a run's identity."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
LENGTH = 16
DIGEST_GLOB = "[0-9a-f]" * LENGTH

# What can change a result. An edit elsewhere, to the report for one, spoils no cache.
_COMPUTING_PACKAGES = ("classifier", "config", "corpora", "evaluation", "models", "stages", "text")
_COMPUTING_LIBRARIES = ("nltk", "numba", "numpy", "regex", "scikit-learn", "scipy", "torch")


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def files_digest(paths: Iterable[Path], pattern: str = "*") -> str:
    """Of the content of files and folders, wherever they lie."""
    entries = []
    for path in paths:
        for file in sorted(path.rglob(pattern)) if path.is_dir() else [path]:
            if file.is_file():
                with file.open("rb") as content:
                    checksum = hashlib.file_digest(content, "sha256").hexdigest()
                entries.append((file.relative_to(path).as_posix(), checksum))
    return digest(entries)


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _COMPUTING_LIBRARIES}


@cache
def code_digest() -> str:
    sources = files_digest((PACKAGE / name for name in _COMPUTING_PACKAGES), "*.py")
    return digest(sources, library_versions())
