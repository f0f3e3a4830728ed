"""Read labelled documents for training: one file or folder, and perhaps a test set."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.files import limits
from pipeline.corpora.files.columns.layout import Side
from pipeline.corpora.files.formats.detection import naming, open_table
from pipeline.corpora.files.labelled import Labelled, own_side_column, read_labelled
from pipeline.corpora.files.labels.columns import NoLabelsError
from pipeline.corpora.files.labels.spelling import merge_spellings
from pipeline.corpora.files.layouts.label_file import label_file_beside
from pipeline.corpora.files.layouts.sides import Location, Sides, find_sides, refuse_several_sides
from pipeline.corpora.files.options import Columns, FileOptions
from pipeline.corpora.files.review import (
    check_classes,
    check_named_columns,
    examples,
    is_multilabel,
    warnings_about,
)
from pipeline.corpora.files.table import listing
from pipeline.corpora.files.unlabelled import read_pool, read_pools_beside
from pipeline.corpora.naming import paths_in
from pipeline.corpora.pool import completed_from
from pipeline.errors import PipelineError
from pipeline.utils.terminal import say

# Saved with a model, so that `evaluate` reads a later file's labels in the same way.
_LABEL_HINTS = ("label_hint", "unused_hint", "label_form", "class_names", "empty_labels")


def read_files(
    path: str | Path | Sequence[str | Path] | None,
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
    empty_labels: str | None = None,
    side: str | int | None = None,
    label_path: str | Path | None = None,
    test_label_path: str | Path | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
    date_order: str | None = None,
    unlabelled_path: str | Path | None = None,
    answers: Columns = None,
    classes: ClassList | None = None,
) -> Corpus:
    """Read a file or folder of labelled documents, or several, and an optional test set.

    Settings left as None are worked out, and `Corpus.notes` says how. Where a file can be read
    in two ways, the error names the setting that decides. With `answers` or `classes`, there need
    be no labels. The answers come back as they were written.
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
        empty_labels=empty_labels,
        side=side,
        group=group,
        time=time,
        date_order=date_order,
        answers=answers,
    )
    paths = list(map(_path, paths_in(path)))
    if not paths:
        raise PipelineError(f"Set {settings.key('path')} to a file or folder of your documents.")
    if classes or settings.answers or len(paths) > 1:
        known = tuple(classes.meanings) if classes else ()
        settings = replace(settings, known_labels=known, one_of_several=len(paths) > 1)
    notes: list[str] = []
    try:
        label_paths = label_path, test_label_path
        sides = [_sides(one, None, label_paths, settings) for one in paths[:-1]]
        sides.append(_sides(paths[-1], test_path, label_paths, settings))
        parts = _read_every(sides, settings, notes)
        trained = _settings_for_later(parts)
        unlabelled = [document for part in parts for document in part.unlabelled]
        if unlabelled_path:
            unlabelled += read_pool(_path(unlabelled_path), paths[0], trained, notes)
        documents = _tidied([document for part in parts for document in part.documents], notes)
        if len(paths) > 1:
            documents = completed_from(unlabelled, documents)
        check_named_columns([part.columns for part in parts], documents + unlabelled, settings)
        if documents:
            notes += examples(documents) + warnings_about(documents, trained)
        if not classes and (documents or not settings.answers):
            with _offering_labels(sides[0].train, "train", settings), naming(paths[0], settings):
                check_classes(documents, settings)

        # With no labels, the answers will stand in for them, in a test set too.
        stand_in = bool(settings.answers) and not documents
        if not (stand_in and (settings.side or any(one.test for one in sides))):
            unlabelled = [document for document in unlabelled if document.side != "test"]
        return Corpus(
            documents,
            is_multilabel(documents, settings),
            notes,
            [*trained.text_hint],
            _likely_groups(parts, trained),
            _label_hints(parts, trained),
            _tidied(unlabelled, notes) if stand_in else unlabelled,
            answer_columns=list(settings.answers),
        )
    except PipelineError:
        say(*notes)
        raise


def read_checking_file(
    path: str | Path, classes: Sequence[str], label_path: str | Path | None = None, **settings: Any
) -> Corpus:
    """Labelled documents to check a model on. Its `classes` decide how labels are spelled.

    Unlike a training file, this may hold a single class. `settings` are fields of FileOptions.
    """
    options, path = FileOptions.parse(prefix="", for_model=True, **settings), _path(path)
    notes: list[str] = []
    try:
        with naming(path, options):
            refuse_several_sides(path, options)
        where = Location([path], label_path=_path(label_path) if label_path else None)
        documents = _tidied(_read(where, None, options, notes).documents, notes, classes)
    except PipelineError:
        say(*notes)
        raise
    multilabel = any(len(document.labels) != 1 for document in documents)
    notes += examples(documents)
    return Corpus(documents, multilabel, notes, answer_columns=list(options.answers))


def brings_test_set(path: Path, **settings: Any) -> bool:
    """A file that can't be read does not, and reading it will say why.

    `settings` are fields of FileOptions.
    """
    with suppress(PipelineError), naming(path, FileOptions()), ExitStack() as stack:
        if find_sides(path, FileOptions()).test:
            return True
        options = FileOptions.parse(**settings, known_labels=(), one_of_several=True)
        if path.is_file() and own_side_column(open_table(path, options, stack)):
            read = read_labelled(Location([path]), None, options, [])
            return any(document.side == "test" for document in read.documents)
    return False


def check_files(paths: Sequence[Path]) -> None:
    """Refuse what is too large before anything has read it to the end."""
    for path in paths:
        for file in path.rglob("[!.]*") if path.is_dir() else [path]:
            if file.is_file() and not any(part[0] == "." for part in file.relative_to(path).parts):
                with naming(file, FileOptions()):
                    limits.check_size(file.stat().st_size)


def _path(path: str | Path) -> Path:
    return Path(str(path)).expanduser()


def _sides(
    path: Path,
    test_path: str | Path | None,
    label_paths: tuple[str | Path | None, str | Path | None],
    settings: FileOptions,
) -> Sides:
    with naming(path, settings):
        sides = find_sides(path, settings)
        if sum(map(bool, (sides.test, test_path, settings.side))) > 1:
            key = settings.key("test_path" if test_path else "side")
            raise PipelineError(f"it has a test set of its own. Leave out {key}.")
    if settings.one_of_several and label_paths[0]:
        raise PipelineError(f"{settings.key('label_path')} needs a single file in data.path.")
    if test_path:
        sides.test = Location([_path(test_path)])
    if label_paths[1] and not sides.test:
        raise PipelineError(f"{settings.key('test_label_path')} needs {settings.key('test_path')}.")
    for where, labels in zip((sides.train, sides.test), label_paths, strict=True):
        if where and labels:
            where.label_path = _path(labels)
    return sides


def _read_every(sides: list[Sides], settings: FileOptions, notes: list[str]) -> list[Labelled]:
    """Of several files, those whose labels are plain to see show what the others' look like."""
    if len(sides) == 1 or settings.known_labels:
        return [part for one in sides for part in _read_sides(one, settings, notes)]
    told: list[list[str]] = [[] for _ in sides]
    try:
        read = [_read_sides(one, settings, own) for one, own in zip(sides, told, strict=True)]
        documents = (document for parts in read for part in parts for document in part.documents)
        known = tuple(sorted({label for document in documents for label in document.labels}))
        for at, parts in enumerate(read):
            if not parts[0].settings.label_hint and (known or not settings.answers):
                told[at] = []
                read[at] = _read_sides(
                    sides[at], replace(settings, known_labels=known or None), told[at]
                )
                known = known or tuple({it for one in read[at][0].documents for it in one.labels})
    finally:
        notes += chain(*told)
    return list(chain(*read))


def _settings_for_later(parts: list[Labelled]) -> FileOptions:
    """The first labelled file's. Every model takes a column `text`, so another name says more."""
    trained = next((part for part in parts if part.documents), parts[0]).settings
    hints = (part.settings.text_hint for part in parts if part.settings.one_of_several)
    return replace(
        trained, text_hint=next((it for it in hints if it != ("text",)), trained.text_hint)
    )


def _likely_groups(parts: list[Labelled], trained: FileOptions) -> dict[str, list[str]]:
    labelled = [part for part in parts if part.documents]
    return {
        name: [key for part in labelled for key in part.likely_groups[name]]
        for name in trained.likely_groups
        if labelled and all(name in part.likely_groups for part in labelled)
    }


def _label_hints(parts: list[Labelled], trained: FileOptions) -> dict[str, Any]:
    first = next((part for part in parts if part.documents), parts[0])
    hints = {name: getattr(trained, name) for name in _LABEL_HINTS}
    return hints | {"label_separator": trained.label_separator or first.label_separator}


def _read_sides(sides: Sides, settings: FileOptions, notes: list[str]) -> list[Labelled]:
    train = _read(sides.train, "train" if sides.test else None, settings, notes)
    parts, unused = [train], sides.unused
    if sides.test:
        # A test set needs labels, unless it is to show agreement with the answers.
        is_optional = settings.answers and not train.documents
        for_test = train.settings if is_optional else replace(train.settings, known_labels=None)
        try:
            parts.append(_read(sides.test, "test", for_test, notes))
            if validation := sides.validation:
                unused.insert(0, validation.json_key or validation.paths[0].name)
        except NoLabelsError as error:
            if sides.validation:
                notes.append("the test set has no labels, so the validation set takes its place")
                parts.append(_read(sides.validation, "test", for_test, notes))
            elif sides.test.root:
                key = settings.key("path", sides.train.paths[0])
                raise PipelineError(f"{sides.test.paths[0]} has no labels. Set {key}.") from error
            else:
                raise
    train.unlabelled += read_pools_beside(sides, train.settings, notes)
    if unused:
        notes.append(f"not used in {sides.train.root or sides.train.paths[0]}: {listing(unused)}")
    return parts


def _read(where: Location, side: Side, settings: FileOptions, notes: list[str]) -> Labelled:
    with _offering_labels(where, side, settings):
        return read_labelled(where, side, settings, notes)


@contextmanager
def _offering_labels(where: Location, side: Side, settings: FileOptions) -> Iterator[None]:
    try:
        yield
    except PipelineError as error:
        if where.label_path or not (labels := label_file_beside(where.paths[0])):
            raise
        key = settings.key("test_label_path" if side == "test" else "label_path", labels)
        raise type(error)(f"{error} If {labels.name} holds its labels, set {key}.") from error


def _tidied(
    documents: list[Document], notes: list[str], classes: Sequence[str] = ()
) -> list[Document]:
    """With one spelling for each label, and an id of its own for each document."""
    spelling = merge_spellings((name for one in documents for name in one.labels), classes, notes)
    ids = _unique_ids(documents, notes)
    for at, (document, new_id) in enumerate(zip(documents, ids, strict=True)):
        labels = tuple(dict.fromkeys(spelling[label] for label in document.labels))
        if (new_id, labels) != (document.id, document.labels):
            documents[at] = replace(document, id=new_id, labels=labels)
    return documents


def _unique_ids(documents: list[Document], notes: list[str]) -> list[str]:
    """Test documents keep the ids that `predict` gives them; training documents give way."""
    tested = {document.id for document in documents if document.side == "test"}
    clash = any(one.side != "test" and one.id in tested for one in documents)
    given = [f"train/{one.id}" if clash and one.side != "test" else one.id for one in documents]
    taken = set(given)
    copies: dict[str, int] = {}
    ids, repeated = [], []
    for name in given:
        if name not in copies:
            copies[name] = 1
            ids.append(name)
            continue
        while (new := f"{name}#{copies[name] + 1}") in taken:
            copies[name] += 1
        taken.add(new)
        ids.append(new)
        repeated.append(new)
    if repeated:
        notes.append(f"repeated ids were numbered: {listing(repeated, 5)}")
    return ids
