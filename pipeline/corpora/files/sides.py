"""Layouts that bring their own split: folders or files named for a side, or keys in a JSON file."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from pipeline.corpora.files import names
from pipeline.corpora.files.folders import ABOUT, files_below, side_folders
from pipeline.corpora.files.json_records import keys_of_records
from pipeline.corpora.files.label_file import LABEL_FILE
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.source import Source
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError

MOST_DATA_FILES = 2000
FEWEST_DOCUMENTS_IN_A_FOLDER = 10  # with fewer, files of data are tables and not documents
_DATA = re.compile(r".*\.(csv|tsv|jsonl?|ndjson|parquet|xlsx|arff|arrow)(\.gz)?", re.IGNORECASE)
_NOT_DATA = re.compile(r"dataset_\w+\.json|state\.json|.*\.py|_SUCCESS")
_SHARD = re.compile(r"\d+-of-\d+.*?(?=\.)|(?<=part-)\d+.*?(?=\.)|(?<![^/_-])\d+(?=\.)")
_HUMP = "(?-i:(?<=[a-z])(?=[A-Z]))"
_SIDE_IN_NAME = re.compile(
    rf"(?:(?<![a-z])|{_HUMP})(?:{names.SIDE.pattern})(?:(?![a-z])|{_HUMP})", re.IGNORECASE
)
_SIDE_AS_KEY = re.compile(rf'"(?:{names.SIDE.pattern})[-\w ]*"\s*:\s*[\[{{]', re.IGNORECASE)


@dataclass
class Piece:
    """Where one side's documents are."""

    paths: list[Path]  # a file, its shards, or a folder of classes
    label_path: Path | None = None
    json_key: str | None = None
    root: Path | None = None  # the folder that holds every side


@dataclass
class Sides:
    train: Piece
    test: Piece | None = None
    spare: Piece | None = None  # a validation set, which stands in for a test set with no labels
    unused: list[str] = field(default_factory=list)


def find_sides(path: Path, settings: FileOptions) -> Sides:
    if path.is_file():
        return _json_sides(path, settings) or Sides(Piece([path]))
    if path.is_dir() and (folders := side_folders(path)):
        train, test, beside = folders
        return Sides(Piece([train], root=path), Piece([test], root=path), unused=beside)
    return (path.is_dir() and _data_file_sides(path, settings)) or Sides(Piece([path]))


def _arranged(pieces: dict[str, Piece], unused: list[str]) -> Sides:
    if "test" not in pieces:
        return Sides(pieces["train"], pieces.get("validation"), unused=unused)
    return Sides(pieces["train"], pieces["test"], pieces.get("validation"), unused)


def _json_sides(path: Path, settings: FileOptions) -> Sides | None:
    source = Source(path, settings)
    if settings.format not in (None, "json") or b"{" not in source.head[:20]:
        return None
    with source.text() as stream:
        head = stream.read(200_000)
    if not head.lstrip().startswith("{") or not _SIDE_AS_KEY.search(head):
        return None
    try:
        keys = keys_of_records(source)
    except PipelineError:  # reading it will say what is wrong, or skip the line
        return None
    pieces = {side: Piece([path], json_key=key) for key in keys if (side := names.side_called(key))}
    if "train" not in pieces or any(names.is_called(key, names.BODY - {"data"}) for key in keys):
        return None
    used = {piece.json_key for piece in pieces.values()}
    return _arranged(pieces, [key for key in keys if key not in used])


def _data_file_sides(root: Path, settings: FileOptions) -> Sides | None:
    """None for a folder of documents. One of data files must hold exactly one data set."""
    files = [
        file.relative_to(root)
        for file in islice(files_below(root), MOST_DATA_FILES)
        if not (ABOUT.fullmatch(file.name) or _NOT_DATA.fullmatch(file.name))
    ]
    # In class folders, a document's own name may mention a side.
    is_flat = len({file.parent for file in files}) == 1
    data = [
        file for file in files if _DATA.fullmatch(file.name) or (is_flat and _side_of(file.name))
    ]
    sided = [file for file in data if _side_of(file.as_posix()) or file.name.startswith("part-")]
    is_crowded = len(files) >= FEWEST_DOCUMENTS_IN_A_FOLDER * len({file.parent for file in files})
    is_sharded = is_flat or 2 * sum(
        "-of-" in one.name or "part-" in one.name for one in sided
    ) > len(files)
    if 2 * len(data) <= len(files) or (
        is_crowded and not (is_sharded and 2 * len(sided) >= len(files))
    ):
        return None

    sets = defaultdict[str, dict[str, Piece]](dict)
    for file in sided:
        if not (LABEL_FILE.search(file.name) and file.suffix == ".txt"):
            name = _SIDE_IN_NAME.sub("", _SHARD.sub("", file.as_posix()))
            side = _side_of(file.as_posix()) or "train"
            labels = [one for one in sided if _are_labels_for(one, file)]
            piece = sets[name].setdefault(side, Piece([], root=root))
            piece.paths.append(root / file)
            piece.label_path = root / labels[0] if labels else None
    whole = [pieces for pieces in sets.values() if "train" in pieces]
    if len(whole) != 1:
        first = whole[0] if whole else {"train": Piece([root / data[0]])}
        file = first["train"].paths[0]
        is_apart = len({pieces["train"].paths[0].parent for pieces in whole}) == len(whole) > 1
        raise PipelineError(
            f"it holds files of data, and not a folder of documents per class: {listing(data)}. "
            f"Name one, as in {settings.key('path', file.parent if is_apart else file)}."
        )
    used = {path for piece in whole[0].values() for path in (*piece.paths, piece.label_path)}
    return _arranged(whole[0], [str(file) for file in files if root / file not in used])


def _side_of(name: str) -> str | None:
    sides = [found.lastgroup for found in _SIDE_IN_NAME.finditer(name)]
    return sides[-1] if sides else None


def _are_labels_for(labels: Path, texts: Path) -> bool:
    is_beside = labels.parent == texts.parent and labels.suffix == texts.suffix == ".txt"
    return (
        is_beside
        and bool(LABEL_FILE.search(labels.name))
        and _side_of(labels.name) == _side_of(texts.name)
    )
