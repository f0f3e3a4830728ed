"""Short fingerprints of settings and files, for caching and for a run's identity."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

LENGTH = 16
DIGEST_GLOB = "[0-9a-f]" * LENGTH


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def files_digest(paths: Iterable[Path], pattern: str = "*") -> str:
    """Of the content of files and folders, wherever they lie."""
    entries = []
    for path in paths:
        for file in sorted(path.rglob(pattern)) if path.is_dir() else [path]:
            if file.is_file():
                entries.append((file.relative_to(path).as_posix(), _checksum(file)))
    return digest(entries)


def _checksum(file: Path) -> str:
    if file.suffix == ".py":  # git may change its line endings, which Python ignores
        return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
