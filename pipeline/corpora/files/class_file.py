"""`data.classes`: a file with a row per class, and the labels of a corpus as it spells them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Corpus
from pipeline.corpora.files import names
from pipeline.corpora.files.formats.detection import load_table, naming
from pipeline.corpora.files.labels.cells import split_list
from pipeline.corpora.files.labels.spelling import label_key, tidy
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import Row, listing
from pipeline.errors import PipelineError

MOST_CLASSES = 20_000
COLUMNS = {
    "class": ("class", "classes", "name", "class name", "label", "category", "intent", "topic"),
    "description": ("description", "descriptions", "definition"),
    "parent": ("parent", "parents", "parent class"),
    "also": ("also", "alias", "aliases", "synonyms"),
}
_HEADERS = tuple(name for spellings in COLUMNS.values() for name in spellings)


def read_class_file(path: str | Path) -> ClassList:
    path = Path(str(path)).expanduser()
    settings = FileOptions(text_hint=_HEADERS, has_known_header=True, streaming=True, prefix="")
    with naming(path, settings):
        if path.is_dir():
            raise PipelineError("it is a folder. Give data.classes a file with a row per class.")
        table, rows = load_table([path], settings)
        if faulty := [row.place for row in rows if row.fault]:
            raise PipelineError(
                f"{table.where(faulty)} can't be read. In CSV, put quotes around a description "
                "that holds the separator."
            )
        rows = [row for row in rows if not row.is_blank]
        if len(rows) > MOST_CLASSES:
            raise PipelineError(f"it has over {MOST_CLASSES:,} rows. Give it one for each class.")
        return _class_list(list(_entries(rows)))


def with_classes(corpus: Corpus, listed: ClassList, source: str) -> Corpus:
    """With every label as the class that it means. A label that means none is refused."""
    known = {label_key(label): name for label, name in listed.meanings.items()}
    sizes = Counter(label for document in corpus.documents for label in document.labels)
    meaning = {label: known.get(label_key(label), "") for label in sizes}
    if unknown := [label for label, _ in sizes.most_common() if not meaning[label]]:
        nearest = known[get_close_matches(label_key(unknown[0]), known, 1, cutoff=0)[0]]
        others = f", nor {listing(map(repr, unknown[1:]), 5)}" if unknown[1:] else ""
        remedy = "Correct the label, give it a row, or add it to a class's column `also`."
        if len(unknown) == len(sizes):
            remedy += " If the documents have no labels yet, set data.label=none."
        raise PipelineError(
            f"{source} does not list the label {unknown[0]!r}{others}. The nearest class is "
            f"{nearest!r}. {remedy}"
        )
    return replace(
        as_listed(corpus, listed), notes=[*corpus.notes, *_notes(listed, meaning, source)]
    )


def as_listed(corpus: Corpus, listed: ClassList) -> Corpus:
    """A label that means no class stays as it is."""
    known = {label_key(label): name for label, name in listed.meanings.items()}
    meaning = {label: known.get(label_key(label), label) for label in corpus.classes}
    documents = [
        replace(one, labels=tuple(dict.fromkeys(map(meaning.__getitem__, one.labels))))
        for one in corpus.documents
    ]
    # Merging two classes may leave every document with one label.
    multilabel = corpus.multilabel and any(len(one.labels) != 1 for one in documents)
    return replace(corpus, documents=documents, multilabel=multilabel, class_list=listed)


def _notes(listed: ClassList, meaning: dict[str, str], source: str) -> Iterator[str]:
    described, parents = len(listed.descriptions), len(set(listed.parents.values()))
    yield f"{source}: {len(listed.names):,} classes, {described:,} described, {parents:,} parents"
    if renamed := [f"{label!r} as {name!r}" for label, name in meaning.items() if label != name]:
        yield f"  labels are read so: {listing(renamed)}"
    if meaning and (unused := sorted({*listed.names} - {*meaning.values()})):
        yield f"  classes with no labelled document yet: {listing(unused)}"


def _entries(rows: list[Row]) -> Iterator[Mapping[str, Sequence[str]]]:
    """Each row's cells under our names for the columns."""
    present = list(dict.fromkeys(name for row in rows for name in row.cells))
    if len(present) == 1 and not names.is_called(present[0], {*COLUMNS["class"]}):
        # A bare list of names, which may have a heading.
        has_heading = names.is_called(rows[0].text(present[0]), {*COLUMNS["class"]})
        yield from ({"class": [row.text(present[0])]} for row in rows[has_heading:])
        return
    columns = {
        role: next((it for name in spellings for it in present if names.is_called(it, {name})), "")
        for role, spellings in COLUMNS.items()
    }
    if not columns["class"]:
        raise PipelineError(
            f"it has no column `class`; the columns are {listing(present) or 'none'}. Give it a "
            "header with class, and if you like description, parent and also."
        )
    for row in rows:
        entry: dict[str, Sequence[str]] = {role: [row.text(it)] for role, it in columns.items()}
        also = row.value(columns["also"])
        if (items := split_list(also)) is None:
            items = tuple(re.split(r"[|\n]" if "|" in also else r"[;,\n]", str(also)))
        yield entry | {"also": items}


def _class_list(entries: list[Mapping[str, Sequence[str]]]) -> ClassList:
    listed, owners, parents = ClassList(), dict[str, str](), dict[str, str]()
    for entry in entries:
        name, description, parent = (
            tidy("".join(entry.get(role, "")).strip())
            for role in ("class", "description", "parent")
        )
        if not name:
            raise PipelineError(f"the row with {description or parent!r} has no class. Name it.")
        if label_key(name) in owners:
            raise PipelineError(
                f"{name!r} is listed twice, or also means {owners[label_key(name)]!r}. Keep one."
            )
        also = list(filter(None, map(str.strip, entry.get("also", ()))))
        for label in (name, *also):
            if (owner := owners.setdefault(label_key(label), name)) != name:
                raise PipelineError(f"{label!r} means both {owner!r} and {name!r}. Keep one.")
        listed.names.append(name)
        parent = parent and parents.setdefault(label_key(parent), parent)
        listed.descriptions.update({name: description} if description else {})
        listed.parents.update({name: parent} if parent else {})
        listed.also.update({name: also} if also else {})
    if len(listed.names) < 2:
        raise PipelineError("it lists fewer than two classes. Give each class a row.")
    listed.names.sort()
    return listed
