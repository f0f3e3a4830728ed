"""Layouts that bring their own split: folders or files named for a side, or keys in a JSON file."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from pipeline.corpora.files import names
from pipeline.corpora.files.formats import folders
from pipeline.corpora.files.formats.json_records import keys_of_records
from pipeline.corpora.files.formats.source import Source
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
_SIDE_AS_KEY = re.compile(rf'"(?:{names.SIDE.pattern})[-\w ]*"\s*:\s*[\[{{]', re.IGNORECASE)
_OPENS_OBJECT = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*\{")  # in UTF-8, UTF-16 or UTF-32


@dataclass
class Location:
    """Where one side's documents are."""

    paths: list[Path]  # a file, its shards, or a folder of classes
    label_path: Path | None = None
    json_key: str | None = None
    root: Path | None = None  # the folder that holds every side


@dataclass
class Sides:
    train: Location
    test: Location | None = None
    validation: Location | None = None  # it stands in for a test set that has no labels
    unused: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.test:
            self.test, self.validation = self.validation, None


def find_sides(path: Path, settings: FileOptions) -> Sides:
    found = None
    if path.is_file():
        found = _json_sides(path, settings)
    elif path.is_dir():
        found = _folder_sides(path) or _file_sides(path, settings)
    return found or Sides(Location([path]))


def refuse_several_sides(path: Path, settings: FileOptions) -> None:
    """Each of their files would pass for one document."""
    sides = Sides(Location([path]))
    with suppress(PipelineError):  # to label, a folder of data files may well be documents
        sides = find_sides(path, settings)
    if sides.train.json_key:
        raise PipelineError("it holds the sides of a split. Save one as a file of its own.")
    if sides.test and (file := sides.test.paths[0]).is_file():
        raise PipelineError(f"it holds the sides of a split. Name one, as in input={file}.")


def _json_sides(path: Path, settings: FileOptions) -> Sides | None:
    source = Source(path, settings)
    if settings.format not in (None, "json") or not _OPENS_OBJECT.match(source.head):
        return None
    if not source.opening.lstrip().startswith("{") or not _SIDE_AS_KEY.search(source.opening):
        return None
    try:
        keys = keys_of_records(source)
    except PipelineError:  # reading it will say what is wrong, or skip the line
        return None
    used = {side: key for key in keys if (side := names.side_called(key))}
    if "train" not in used or any(names.is_called(key, names.BODY - {"data"}) for key in keys):
        return None
    sides = {side: Location([path], json_key=key) for side, key in used.items()}
    return Sides(**sides, unused=[key for key in keys if key not in used.values()])


def _folder_sides(root: Path) -> Sides | None:
    """Folders such as train/ and test/, each with a folder per class."""
    entries = folders.entries_in(folders.unwrapped(root))
    train, test = (
        [entry for entry in entries if side.fullmatch(entry.name) and folders.folders_in(entry)]
        for side in folders.SIDES
    )
    if len(train) != 1 or len(test) != 1:
        return None
    unused = [entry.name for entry in entries if entry not in train + test]
    return Sides(Location(train, root=root), Location(test, root=root), unused=unused)


def _file_sides(root: Path, settings: FileOptions) -> Sides | None:
    """Files of data, as in a Hugging Face repository. None for documents, or for one table."""
    parts = [file.relative_to(root).parts for file in folders.parquet_partitions(root)]
    # Folders such as split=train and split=test alone are the sides of a data set.
    if any(len(part) > 2 or not names.side_called(part[0].partition("=")[2]) for part in parts):
        return None
    files = [
        file.relative_to(root)
        for file in islice(folders.files_below(root), MOST_DATA_FILES)
        if not (folders.ABOUT.fullmatch(file.name) or _NOT_DATA.fullmatch(file.name))
    ]
    if not (data := _data_files(files)):
        return None
    whole = [sides for sides in _data_sets(root, data) if "train" in sides]
    if len(whole) != 1:
        firsts = [sides["train"].paths[0] for sides in whole] or [root / data[0]]
        has_own_folder = len({file.parent for file in firsts}) == len(firsts) > 1
        remedy = settings.key("path", firsts[0].parent if has_own_folder else firsts[0])
        raise PipelineError(
            f"it holds files of data, and not a folder of documents per class: {listing(data)}. "
            f"Name one, as in {remedy}."
        )
    used = {path for side in whole[0].values() for path in (*side.paths, side.label_path)}
    return Sides(**whole[0], unused=[str(file) for file in files if root / file not in used])


def _data_files(files: list[Path]) -> list[Path]:
    """None at all if the folder is rather one of documents, whose own names may mention a side."""
    count = len({file.parent for file in files})
    telling = data = [
        file for file in files if _DATA.fullmatch(file.name) or (count == 1 and _side_of(file))
    ]
    if len(files) >= FEWEST_DOCUMENTS_IN_A_FOLDER * count:
        telling = [one for one in data if _side_of(one) and (count == 1 or _is_shard(one))]
    return data if 2 * len(telling) > len(files) else []


def _data_sets(root: Path, data: list[Path]) -> list[dict[str, Location]]:
    """Files belong together if their names differ only in side and shard."""
    sets = defaultdict[str, dict[str, Location]](dict)
    label_files = [file for file in data if file.suffix == ".txt" and LABEL_FILE.search(file.name)]
    for file in data:
        if (side := _side_of(file)) and file not in label_files:
            name = _SIDE_IN_NAME.sub("", _SHARD.sub("", file.as_posix()))
            own = (one for one in label_files if file.suffix == ".txt" and _side_of(one) == side)
            labels = next((root / one for one in own), None)
            sets[name].setdefault(side, Location([], labels, root=root)).paths.append(root / file)
    return list(sets.values())


def _is_shard(file: Path) -> bool:
    return "-of-" in file.name or file.name.startswith("part-")


def _side_of(file: Path) -> str | None:
    """The last that its path names. Spark's parts name none, and are all for training."""
    sides = [found.lastgroup for found in _SIDE_IN_NAME.finditer(file.as_posix())]
    return sides[-1] if sides else "train" if file.name.startswith("part-") else None
