"""The parts of a data set: each file or folder of `data.path`, and each side of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from pipeline.corpora.files.columns.layout import Side
from pipeline.corpora.files.formats.detection import naming
from pipeline.corpora.files.labelled import Labelled, read_labelled
from pipeline.corpora.files.labels.columns import NoLabelsError
from pipeline.corpora.files.layouts.label_file import label_file_beside
from pipeline.corpora.files.layouts.sides import Location, Sides, find_sides
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import listing
from pipeline.corpora.files.unlabelled import read_pools_beside
from pipeline.errors import PipelineError

# Saved with a model, so that `evaluate` reads a later file's labels in the same way.
_LABEL_HINTS = ("label_hint", "unused_hint", "label_form", "class_names", "empty_labels")


def as_path(path: str | Path) -> Path:
    return Path(str(path)).expanduser()


def sides_of(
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
        sides.test = Location([as_path(test_path)])
    if label_paths[1] and not sides.test:
        raise PipelineError(f"{settings.key('test_label_path')} needs {settings.key('test_path')}.")
    for where, labels in zip((sides.train, sides.test), label_paths, strict=True):
        if where and labels:
            where.label_path = as_path(labels)
    return sides


def read_parts(sides: list[Sides], settings: FileOptions, notes: list[str]) -> list[Labelled]:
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


def settings_for_later(parts: list[Labelled]) -> FileOptions:
    """The first labelled file's. Every model takes a column `text`, so another name says more."""
    trained = next((part for part in parts if part.documents), parts[0]).settings
    hints = (part.settings.text_hint for part in parts if part.settings.one_of_several)
    return replace(
        trained, text_hint=next((it for it in hints if it != ("text",)), trained.text_hint)
    )


def joined_groups(parts: list[Labelled], trained: FileOptions) -> dict[str, list[str]]:
    labelled = [part for part in parts if part.documents]
    return {
        name: [key for part in labelled for key in part.likely_groups[name]]
        for name in trained.likely_groups
        if labelled and all(name in part.likely_groups for part in labelled)
    }


def label_hints(parts: list[Labelled], trained: FileOptions) -> dict[str, Any]:
    first = next((part for part in parts if part.documents), parts[0])
    hints = {name: getattr(trained, name) for name in _LABEL_HINTS}
    return hints | {"label_separator": trained.label_separator or first.label_separator}


def _read_sides(sides: Sides, settings: FileOptions, notes: list[str]) -> list[Labelled]:
    train = read_part(sides.train, "train" if sides.test else None, settings, notes)
    parts, unused = [train], sides.unused
    if sides.test:
        # A test set needs labels, unless it is to show agreement with the answers.
        is_optional = settings.answers and not train.documents
        for_test = train.settings if is_optional else replace(train.settings, known_labels=None)
        try:
            parts.append(read_part(sides.test, "test", for_test, notes))
            if validation := sides.validation:
                unused.insert(0, validation.json_key or validation.paths[0].name)
        except NoLabelsError as error:
            if sides.validation:
                notes.append("the test set has no labels, so the validation set takes its place")
                parts.append(read_part(sides.validation, "test", for_test, notes))
            elif sides.test.root:
                key = settings.key("path", sides.train.paths[0])
                raise PipelineError(f"{sides.test.paths[0]} has no labels. Set {key}.") from error
            else:
                raise
    train.unlabelled += read_pools_beside(sides, train.settings, notes)
    if unused:
        notes.append(f"not used in {sides.train.root or sides.train.paths[0]}: {listing(unused)}")
    return parts


def read_part(where: Location, side: Side, settings: FileOptions, notes: list[str]) -> Labelled:
    with offering_labels(where, side, settings):
        return read_labelled(where, side, settings, notes)


@contextmanager
def offering_labels(where: Location, side: Side, settings: FileOptions) -> Iterator[None]:
    try:
        yield
    except PipelineError as error:
        if where.label_path or not (labels := label_file_beside(where.paths[0])):
            raise
        key = settings.key("test_label_path" if side == "test" else "label_path", labels)
        raise type(error)(f"{error} If {labels.name} holds its labels, set {key}.") from error
