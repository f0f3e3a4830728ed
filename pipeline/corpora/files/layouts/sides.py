"""Layouts that bring their own split: folders or files named for a side, or keys in a JSON file."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.corpora.files import names
from pipeline.corpora.files.formats.folders import side_folders
from pipeline.corpora.files.formats.json_records import keys_of_records
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.layouts.data_folders import data_set_in
from pipeline.corpora.files.options import FileOptions
from pipeline.errors import PipelineError

_SIDE_AS_KEY = re.compile(rf'"(?:{names.SIDE.pattern})[-\w ]*"\s*:\s*[\[{{]', re.IGNORECASE)
_OPENS_OBJECT = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*\{")  # in UTF-8, UTF-16 or UTF-32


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
    if path.is_dir() and (found := data_set_in(path, settings)):
        files, unused = found
        pieces = {side: Piece(*of_side, root=path) for side, of_side in files.items()}
        return _arranged(pieces, unused)
    return Sides(Piece([path]))


def _arranged(pieces: dict[str, Piece], unused: list[str]) -> Sides:
    if "test" not in pieces:
        return Sides(pieces["train"], pieces.get("validation"), unused=unused)
    return Sides(pieces["train"], pieces["test"], pieces.get("validation"), unused)


def _json_sides(path: Path, settings: FileOptions) -> Sides | None:
    source = Source(path, settings)
    if settings.format not in (None, "json") or not _OPENS_OBJECT.match(source.head):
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


def refuse_several_sides(path: Path, settings: FileOptions) -> None:
    """Each of their files would pass for one document."""
    sides = Sides(Piece([path]))
    with suppress(PipelineError):  # to label, a folder of data files may well be documents
        sides = find_sides(path, settings)
    if sides.train.json_key:
        raise PipelineError("it holds the sides of a split. Save one as a file of its own.")
    if sides.test and (file := sides.test.paths[0]).is_file():
        raise PipelineError(f"it holds the sides of a split. Name one, as in input={file}.")
