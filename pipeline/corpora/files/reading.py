"""Read labelled documents for training: one file or folder, and perhaps a test set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.files import limits
from pipeline.corpora.files.folders import side_folders
from pipeline.corpora.files.formats import naming
from pipeline.corpora.files.labels import merge_spellings
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.part import Part, read_part
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError

Columns = str | int | Sequence[str | int] | None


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
    settings = FileOptions.parse(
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
    for at, (document, new_id) in enumerate(zip(documents, ids, strict=True)):
        labels = tuple(dict.fromkeys(spelling[label] for label in document.labels))
        if (new_id, labels) != (document.id, document.labels):
            documents[at] = replace(document, id=new_id, labels=labels)
    with naming(_path(path), settings):
        _check_classes(documents, settings)
    return Corpus(
        documents,
        multilabel=_is_multilabel(documents, settings),
        notes=notes + merged + renamed,
        text_columns=list(train.text_columns),
    )


def check_files(paths: Sequence[Path]) -> None:
    """Refuse what is too large before anything has read it to the end."""
    for path in paths:
        for file in path.rglob("[!.]*") if path.is_dir() else [path]:
            if file.is_file() and not any(part[0] == "." for part in file.relative_to(path).parts):
                with naming(file, FileOptions()):
                    limits.check_size(file.stat().st_size)


def _is_multilabel(documents: list[Document], settings: FileOptions) -> bool:
    """The training side decides, so that no test label changes what is trained."""
    unusual = [document for document in documents if len(document.labels) != 1]
    if unusual and all(document.side == "test" for document in unusual):
        raise PipelineError(
            f"Every training document has one label, but test document {unusual[0].id} has "
            f"{len(unusual[0].labels)}. Correct it, or set {settings.key('label_separator')}=none "
            "if its label only looks like several."
        )
    return bool(unusual)


def _path(path: str | Path) -> Path:
    return Path(str(path)).expanduser()


def _read_sides(
    path: Path, test_path: Path | None, settings: FileOptions
) -> tuple[Part, Part | None, list[str]]:
    root, notes = None, []
    with naming(path, settings):
        if path.is_dir() and (sides := side_folders(path)):
            if test_path:
                key = settings.key("test_path")
                raise PipelineError(f"it has a test folder of its own. Leave out {key}.")
            root, (path, test_path, beside) = path, sides
            notes = [f"not used in {root}: {listing(beside)}"] if beside else []
    train = read_part(path, root, "train" if test_path else None, settings)
    if test_path is None:
        return train, None, train.notes
    settings = replace(settings, text_hint=train.text_columns, label_hint=train.label_columns)
    test = read_part(test_path, root, "test", settings)
    return train, test, train.notes + test.notes + notes


def _check_classes(documents: list[Document], settings: FileOptions) -> None:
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
