"""A folder of data files, such as a Hugging Face repository, as against one of documents."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pipeline.corpora.files import names
from pipeline.corpora.files.formats.folders import ABOUT, files_below, parquet_partitions
from pipeline.corpora.files.layouts.label_file import LABEL_FILE
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError

MOST_DATA_FILES = 2000
FEWEST_DOCUMENTS_IN_A_FOLDER = 10  # with fewer, files of data are tables and not documents
_DATA = re.compile(r".*\.(csv|tsv|jsonl?|ndjson|parquet|xlsx|arff|arrow)(\.gz)?", re.IGNORECASE)
_NOT_DATA = re.compile(r"dataset_\w+\.json|state\.json|.*\.py|_SUCCESS")
_SHARD = re.compile(r"\d+-of-\d+.*?(?=\.)|(?<=part-)\d+.*?(?=\.)|(?<![^/_-])0\d+(?=\.)")
_HUMP = "(?-i:(?<=[a-z])(?=[A-Z]))"
_SIDE_IN_NAME = re.compile(
    rf"(?:(?<![a-z])|{_HUMP})(?:{names.SIDE.pattern})(?:(?![a-z])|{_HUMP})", re.IGNORECASE
)


class SideFiles(NamedTuple):
    shards: list[Path]
    labels: Path | None


def data_set_in(root: Path, settings: FileOptions) -> tuple[dict[str, SideFiles], list[str]] | None:
    """Each side's files and the names of the others. None for documents, or for one table."""
    parts = [file.relative_to(root).parts for file in parquet_partitions(root)]
    # Folders such as split=train and split=test alone are the sides of a data set.
    if any(len(part) > 2 or not names.side_called(part[0].partition("=")[2]) for part in parts):
        return None
    files = [
        file.relative_to(root)
        for file in islice(files_below(root), MOST_DATA_FILES)
        if not (ABOUT.fullmatch(file.name) or _NOT_DATA.fullmatch(file.name))
    ]
    if not (data := _data_files(files)):
        return None
    whole = [sides for sides in _data_sets(root, data) if "train" in sides]
    if len(whole) != 1:
        firsts = [sides["train"].shards[0] for sides in whole] or [root / data[0]]
        has_own_folder = len({file.parent for file in firsts}) == len(firsts) > 1
        remedy = settings.key("path", firsts[0].parent if has_own_folder else firsts[0])
        raise PipelineError(
            f"it holds files of data, and not a folder of documents per class: {listing(data)}. "
            f"Name one, as in {remedy}."
        )
    used = {path for side in whole[0].values() for path in (*side.shards, side.labels)}
    return whole[0], [str(file) for file in files if root / file not in used]


def _data_files(files: list[Path]) -> list[Path]:
    """None at all if the folder is rather one of documents, whose own names may mention a side."""
    folders = len({file.parent for file in files})
    telling = data = [
        file for file in files if _DATA.fullmatch(file.name) or (folders == 1 and _side_of(file))
    ]
    if len(files) >= FEWEST_DOCUMENTS_IN_A_FOLDER * folders:
        telling = [one for one in data if _side_of(one) and (folders == 1 or _is_shard(one))]
    return data if 2 * len(telling) > len(files) else []


def _data_sets(root: Path, data: list[Path]) -> list[dict[str, SideFiles]]:
    """Files belong together if their names differ only in side and shard."""
    sets = defaultdict[str, dict[str, SideFiles]](dict)
    label_files = [file for file in data if file.suffix == ".txt" and LABEL_FILE.search(file.name)]
    for file in data:
        if (side := _side_of(file)) and file not in label_files:
            name = _SIDE_IN_NAME.sub("", _SHARD.sub("", file.as_posix()))
            own = (one for one in label_files if file.suffix == ".txt" and _side_of(one) == side)
            labels = next((root / one for one in own), None)
            sets[name].setdefault(side, SideFiles([], labels)).shards.append(root / file)
    return list(sets.values())


def _is_shard(file: Path) -> bool:
    return "-of-" in file.name or file.name.startswith("part-")


def _side_of(file: Path) -> str | None:
    """The last that its path names. Spark's parts name none, and are all for training."""
    sides = [found.lastgroup for found in _SIDE_IN_NAME.finditer(file.as_posix())]
    return sides[-1] if sides else "train" if file.name.startswith("part-") else None
