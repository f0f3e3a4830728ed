"""Read labelled documents for training, and account for every row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.files import limits
from pipeline.corpora.files.columns import Layout, find_layout
from pipeline.corpora.files.folders import read_folder, side_folders
from pipeline.corpora.files.formats import check_mostly_sound, naming, open_table
from pipeline.corpora.files.label_columns import find_label_columns
from pipeline.corpora.files.labels import merge_spellings, read_labels
from pipeline.corpora.files.profile import Profile, profiles
from pipeline.corpora.files.settings import Settings
from pipeline.corpora.files.table import Place, Row, Table, listing
from pipeline.errors import PipelineError

Columns = str | int | Sequence[str | int] | None
Side = Literal["train", "test"] | None


@dataclass
class _Part:
    """What one file or folder gave."""

    documents: list[Document]
    text_columns: tuple[str, ...]
    label_columns: tuple[str, ...]
    notes: list[str]


def read_files(
    path: str | Path | None,
    test_path: str | Path | None = None,
    text: Columns = None,
    label: Columns = None,
    *,
    id: str | int | None = None,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | int | None = None,
    sheet: str | int | None = None,
    label_separator: str | None = None,
) -> Corpus:
    """Read a file or folder of labelled documents, and an optional test set.

    Settings left as None are worked out, and `Corpus.notes` says how. Where a file can be read
    in two ways, the error names the setting that decides.
    """
    settings = Settings.parse(
        text=text,
        label=label,
        id=id,
        format=format,
        encoding=encoding,
        separator=separator,
        header=header,
        sheet=sheet,
        label_separator=label_separator,
    )
    if path is None or path == "":
        raise PipelineError(f"Set {settings.key('path')} to a file or folder of your documents.")
    train, test, notes = _read_sides(_path(path), _path(test_path) if test_path else None, settings)
    documents = train.documents + (test.documents if test else [])

    spelling, merged = merge_spellings(label for one in documents for label in one.labels)
    ids, renamed = _unique_ids(train.documents, test.documents if test else [])
    documents = [
        replace(one, id=new_id, labels=tuple(dict.fromkeys(map(spelling.__getitem__, one.labels))))
        for one, new_id in zip(documents, ids, strict=True)
    ]
    with naming(_path(path), settings):
        _check_classes(documents, settings)
    return Corpus(
        documents,
        multilabel=any(len(document.labels) != 1 for document in documents),
        notes=notes + merged + renamed,
        text_columns=list(train.text_columns),
    )


def _path(path: str | Path) -> Path:
    return Path(str(path)).expanduser()


def _read_sides(
    path: Path, test_path: Path | None, settings: Settings
) -> tuple[_Part, _Part | None, list[str]]:
    root, notes = None, []
    with naming(path, settings):
        if path.is_dir() and (sides := side_folders(path)):
            if test_path:
                key = settings.key("test_path")
                raise PipelineError(f"it has a test folder of its own. Leave out {key}.")
            root, (path, test_path, beside) = path, sides
            notes = [f"not used in {root}: {listing(beside)}"] if beside else []
    train = _read_part(path, root, "train" if test_path else None, settings)
    if test_path is None:
        return train, None, train.notes
    settings = replace(settings, text_hint=train.text_columns, label_hint=train.label_columns)
    test = _read_part(test_path, root, "test", settings)
    return train, test, train.notes + test.notes + notes


def _read_part(path: Path, root: Path | None, side: Side, settings: Settings) -> _Part:
    with naming(path, settings), ExitStack() as stack:
        table = read_folder(path, settings, root) if root else open_table(path, settings, stack)
        rows = _load(table)
        check_mostly_sound(table, rows, settings)
        if all(row.fault for row in rows):
            raise PipelineError(f"read as {table.description}, it holds no documents.")
        layout = find_layout(table, settings)
        columns = profiles(rows)
        label_columns = _label_columns(table, columns, layout, len(rows), settings)
        labels, label_notes = read_labels(rows, label_columns, settings)
        label_names = tuple(column.name for column in label_columns)

        documents = []
        left_out: defaultdict[str, list[Place]] = defaultdict(list)
        remarks: defaultdict[str, list[Place]] = defaultdict(list)
        for number, (row, found) in enumerate(zip(rows, labels, strict=True), 1):
            if row.remark:
                remarks[row.remark].append(row.place)
            if row.fault or found is None:
                left_out[row.fault or "without a label"].append(row.place)
                continue
            document = replace(layout.document(row, number), labels=found, side=side)
            documents.append(document)
            if not (document.text or document.title):
                remarks["empty texts, kept"].append(row.place)
        _check_usable(documents, layout, label_names, settings)

    notes = [*table.notes, *label_notes]
    if table.has_columns:
        notes.insert(0, _describe_columns(columns, layout, label_names))
    unused = len(rows) - len(documents)
    notes.append(f"{len(rows):,} rows read = {unused:,} left out + {len(documents):,} used")
    notes += [f"left out, {why}: {len(at):,} ({table.where(at)})" for why, at in left_out.items()]
    notes += [f"{remark}: {len(at):,} ({table.where(at)})" for remark, at in remarks.items()]
    notes = [f"{path}: {table.description}", *(f"  {note}" for note in notes)]
    return _Part(documents, layout.text, label_names, notes)


def _load(table: Table) -> list[Row]:
    loaded, size = [], 0
    for count, row in enumerate(table.rows, 1):
        # Parquet and xlsx store a repeated text once, so a small file can still fill the memory.
        size += row.size
        limits.check_size(size, count)
        if not (table.is_grid and row.is_blank):
            loaded.append(row)
    return loaded


def _label_columns(
    table: Table, columns: dict[str, Profile], layout: Layout, rows: int, settings: Settings
) -> list[Profile]:
    if table.has_columns:
        return find_label_columns(columns, layout, rows, settings)
    if "label" not in columns:
        raise PipelineError(
            "its lines have no labels: no separator and no __label__ was found. "
            f"If it has columns, set {settings.key('separator')}."
        )
    return [columns["label"]]


def _describe_columns(columns: Iterable[str], layout: Layout, labels: Sequence[str]) -> str:
    has_title = len(layout.text) > 1
    roles = {
        "title": layout.text[:has_title],
        "text": layout.text[has_title:],
        "label": labels,
        "id": [layout.id] if layout.id else [],
        "not used": [name for name in columns if name not in (*layout.text, *labels, layout.id)],
    }
    return "columns: " + "; ".join(f"{role} = {listing(it)}" for role, it in roles.items() if it)


def _check_usable(
    documents: list[Document], layout: Layout, labels: Sequence[str], settings: Settings
) -> None:
    if not documents:
        key = settings.key("label")
        raise PipelineError(f"no row has a label in {listing(labels)}. Add labels, or set {key}.")
    if not any(document.text or document.title for document in documents):
        key = settings.key("text")
        raise PipelineError(f"every text in {listing(layout.text)} is empty. Set {key}.")


def _check_classes(documents: list[Document], settings: Settings) -> None:
    train = {label for one in documents if one.side != "test" for label in one.labels}
    test = {label for one in documents if one.side == "test" for label in one.labels}
    if len({one.labels for one in documents if one.side != "test"}) < 2:
        raise PipelineError(
            f"every document has the same label ({listing(sorted(train)) or 'none'}), so there is "
            f"nothing to learn. Add another class, or set {settings.key('label')}."
        )
    if test and train.isdisjoint(test):
        raise PipelineError(
            f"it shares no label with the test set: {listing(sorted(train), 5)} against "
            f"{listing(sorted(test), 5)}. Spell them alike, or set {settings.key('label')}."
        )


def _unique_ids(train: list[Document], test: list[Document]) -> tuple[list[str], list[str]]:
    """Test documents keep the ids that `predict` gives them; training documents give way."""
    test_ids = [document.id for document in test]
    train_ids = [document.id for document in train]
    if not set(test_ids).isdisjoint(train_ids):
        train_ids = [f"train/{name}" for name in train_ids]
    taken = {*train_ids, *test_ids}
    copies: dict[str, int] = {}
    ids, repeated = [], []
    for name in train_ids + test_ids:
        if name not in copies:
            copies[name] = 1
            ids.append(name)
            continue
        while (new := f"{name}#{copies[name] + 1}") in taken:
            copies[name] += 1
        taken.add(new)
        ids.append(new)
        repeated.append(new)
    return ids, [f"repeated ids were numbered: {listing(repeated, 5)}"] if repeated else []
