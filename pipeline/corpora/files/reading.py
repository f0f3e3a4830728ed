"""Read labelled documents for training: one file or folder, and perhaps a test set."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.files import limits, names
from pipeline.corpora.files.columns.periods import Parts, find_parts
from pipeline.corpora.files.formats.detection import naming, open_table
from pipeline.corpora.files.labelled import own_side_column, read_labelled
from pipeline.corpora.files.labels.spelling import merge_spellings
from pipeline.corpora.files.layouts.sides import Location, find_sides, refuse_several_sides
from pipeline.corpora.files.options import Columns, FileOptions
from pipeline.corpora.files.parts import (
    as_path,
    joined_groups,
    label_hints,
    offering_labels,
    read_part,
    read_parts,
    settings_for_later,
    sides_of,
)
from pipeline.corpora.files.review import (
    check_classes,
    check_named_columns,
    examples,
    is_multilabel,
    warnings_about,
)
from pipeline.corpora.files.table import listing
from pipeline.corpora.files.unlabelled import read_pool
from pipeline.corpora.naming import paths_in
from pipeline.corpora.pool import completed_from
from pipeline.errors import PipelineError
from pipeline.utils.terminal import say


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
    columns: Columns = None,
    ignore: Columns = None,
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
        columns=columns,
        ignore=ignore,
    )
    paths = list(map(as_path, paths_in(path)))
    if not paths:
        raise PipelineError(f"Set {settings.key('path')} to a file or folder of your documents.")
    if classes or settings.answers or len(paths) > 1:
        known = tuple(classes.meanings) if classes else ()
        settings = replace(settings, known_labels=known, one_of_several=len(paths) > 1)
    notes: list[str] = []
    try:
        label_paths = label_path, test_label_path
        sides = [sides_of(one, None, label_paths, settings) for one in paths[:-1]]
        sides.append(sides_of(paths[-1], test_path, label_paths, settings))
        parts = read_parts(sides, settings, notes)
        trained = settings_for_later(parts)
        unlabelled = [document for part in parts for document in part.unlabelled]
        if unlabelled_path:
            unlabelled += read_pool(as_path(unlabelled_path), paths[0], trained, notes)
        documents = _tidied([document for part in parts for document in part.documents], notes)
        if len(paths) > 1:
            documents = completed_from(unlabelled, documents)
        check_named_columns([part.columns for part in parts], documents + unlabelled, settings)
        if documents:
            notes += examples(documents) + warnings_about(documents, trained)
        if not classes and (documents or not settings.answers):
            with offering_labels(sides[0].train, "train", settings), naming(paths[0], settings):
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
            joined_groups(parts, trained),
            label_hints(parts, trained),
            _tidied(unlabelled, notes) if stand_in else unlabelled,
            answer_columns=list(settings.answers),
            columns=list(trained.columns),
        )
    except PipelineError:
        say(*notes)
        raise


def read_checking_file(
    path: str | Path,
    classes: Sequence[str],
    label_path: str | Path | None = None,
    by: str | None = None,
    **settings: Any,
) -> tuple[Corpus, Parts]:
    """Documents to check a model on, of which any may lack a label, and their parts.

    The model's `classes` decide how labels are spelled. The parts count the labelled documents
    first. `settings` are fields of FileOptions.
    """
    settings.setdefault("known_labels", tuple(classes) or None)
    options, path = FileOptions.parse(prefix="", for_model=True, **settings), as_path(path)
    needed = [*options.text, *options.text_hint, *options.label, *options.label_hint]
    apart = tuple(name for name in (by, options.time) if name and not names.match(name, needed))
    notes: list[str] = []
    try:
        with naming(path, options):
            refuse_several_sides(path, options)
        where = Location([path], label_path=as_path(label_path) if label_path else None)
        read = read_part(where, None, replace(options, time=None, ignore=apart), notes)
        documents = _tidied(read.documents, notes, classes)
        with naming(path, options):
            if not read.rows:
                raise PipelineError(f"it holds no texts. Set {options.key('text')}.")
            taken = [*read.settings.text_hint, *read.settings.label_hint]
            free = [name for name in read.columns if name not in taken]
            parts = find_parts(read.rows, free, by, options)
    except PipelineError:
        say(*notes)
        raise
    multilabel = any(len(document.labels) != 1 for document in documents)
    notes += examples(documents) if documents else []
    corpus = Corpus(documents, multilabel, notes, unlabelled=read.unlabelled)
    named = replace(corpus, answer_columns=list(options.answers), columns=list(options.columns))
    return named, parts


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
