"""A last look at the documents as read, for the layouts that no rule foresaw."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from pipeline.corpora.document import Document
from pipeline.corpora.files import names
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError
from pipeline.splitting.groups import text_key

EXAMPLES = 3
EXAMPLE_LENGTH = 70
MOST_SEARCHED = 2000  # documents, spread over the file


def check_classes(documents: list[Document], settings: FileOptions) -> None:
    train = {frozenset(one.labels) for one in documents if one.side != "test"}
    known = {label for labels in train for label in labels}
    tested = {label for one in documents if one.side == "test" for label in one.labels}
    if not documents:
        raise PipelineError(
            f"no row has a label. Add labels, set {settings.key('label')}, or list the classes in "
            f"a file and set {settings.key('classes')}."
        )
    if len(train) < 2:
        raise PipelineError(
            f"every document has the same label ({listing(sorted(known)) or 'none'}), so there is "
            f"nothing to learn. Add another class, or set {settings.key('label')} to other labels."
        )
    if tested and known.isdisjoint(tested):
        raise PipelineError(
            f"it shares no label with the test set: {listing(sorted(known), 5)} against "
            f"{listing(sorted(tested), 5)}. Spell them alike, or set {settings.key('label')}."
        )


def check_named_columns(
    files: list[list[str]], documents: list[Document], settings: FileOptions
) -> None:
    """A column that a file may lack must still be in one of them. `files` has each one's."""
    every = list(dict.fromkeys(name for columns in files for name in columns))
    for number, name in enumerate(settings.answers):
        if not any(document.answers[number].text for document in documents):
            names.resolve("answers", [name], every, settings)
            raise PipelineError(f"column {name} holds no answers. Leave it out of data.answers.")
    if settings.ignore:
        names.resolve("ignore", settings.ignore, every, settings)
    roles = "text", "label", "id", "side", "group", "time", "columns"
    for role in roles if settings.one_of_several else ():
        if (wanted := getattr(settings, role)) and wanted != ("none",):
            names.resolve(role, [wanted] if isinstance(wanted, str) else wanted, every, settings)


def is_multilabel(documents: list[Document], settings: FileOptions) -> bool:
    """The training side decides, so that no test label changes what is known."""
    unusual = [document for document in documents if len(document.labels) != 1]
    has_training = any(document.side != "test" for document in documents)
    if unusual and has_training and all(document.side == "test" for document in unusual):
        first = unusual[0]
        remedy = (
            f"{settings.key('label_separator', 'none')} if its label only looks like several"
            if first.labels
            else f"{settings.key('empty_labels', 'unlabelled')} if an empty label means none yet"
        )
        raise PipelineError(
            f"Every training document has one label, but test document {first.id} has "
            f"{len(first.labels)}. Correct it, or set {remedy}."
        )
    return bool(unusual)


def examples(documents: list[Document]) -> list[str]:
    """Training documents, of different classes where there are some."""
    training = [one for one in documents if one.side != "test"]
    firsts = {one.labels: one for one in reversed(training)}
    shown = [firsts[labels] for labels in dict.fromkeys(one.labels for one in training)][:EXAMPLES]
    if len(shown) == 1:
        shown += training[1:2]
    return [
        "as read:",
        *(f"  {_shown(one)} -> {listing(one.labels, 5) or '(no label)'}" for one in shown),
    ]


def warnings_about(documents: list[Document], settings: FileOptions) -> list[str]:
    sizes = Counter(label for one in documents for label in one.labels)
    found = [
        *_own_labels(documents, sizes, settings),
        *_header_labels(sizes, settings),
        *_labels_in_texts(documents[:: len(documents) // MOST_SEARCHED + 1], settings),
        *_conflicts(documents),
        *_rows_in_texts(documents, sizes),
    ]
    return [f"Warning: {warning}" for warning in found]


def _own_labels(
    documents: list[Document], sizes: Counter[str], settings: FileOptions
) -> Iterator[str]:
    alone = sum(all(sizes[label] == 1 for label in one.labels) for one in documents if one.labels)
    if alone > 0.7 * len(documents):
        yield (
            f"{alone:,} of {len(documents):,} documents have a label of their own, so these may be "
            f"ids or texts. Name the labels' column with {settings.key('label')}."
        )


def _header_labels(sizes: Counter[str], settings: FileOptions) -> Iterator[str]:
    known = names.LABEL | names.ID | {"text"}
    columns = {name.casefold() for name in settings.label_hint if not name.isdecimal()}
    for label, size in sizes.items():
        is_rare = size <= max(3, sizes.total() / 500) and 3 * size <= max(sizes.values())
        if is_rare and (names.is_called(label, known) or label.casefold() in columns):
            yield f"the class {label!r} is named like a column, so a header may be among the rows."


def _labels_in_texts(documents: list[Document], settings: FileOptions) -> Iterator[str]:
    def holds_labels(one: Document) -> bool:
        text = one.full_text.casefold()
        if any(len(label) < 3 or label.isdecimal() for label in one.labels):
            words = re.findall(r"\w+", text)  # a short one occurs by chance, so only ends count
            text = " ".join(words[:1] + words[-1:])
        patterns = (rf"(?<![^\W_]){re.escape(label.casefold())}(?![^\W_])" for label in one.labels)
        return bool(one.labels) and all(re.search(pattern, text) for pattern in patterns)

    share = sum(map(holds_labels, documents)) / len(documents)
    if share >= 0.8:
        yield (
            f"the label stands in the text of {share:.0%} of the documents. If new documents will "
            f"lack it, the scores are too good. Remove it, or set {settings.key('text')}."
        )


def _conflicts(documents: list[Document]) -> Iterator[str]:
    copies = defaultdict[int, list[Document]](list)
    for one in documents:
        if key := text_key(one.full_text):
            copies[hash(key)].append(one)
    mixed = [same for same in copies.values() if len({frozenset(one.labels) for one in same}) > 1]
    if mixed:
        labels = dict.fromkeys("|".join(one.labels) for one in mixed[0])
        yield (
            f"texts with conflicting labels: {len(mixed):,}, such as {_shown(mixed[0][0])} "
            f"({listing(labels, 4)}). If each row is one of a text's labels, give those "
            "rows one id."
        )


def _rows_in_texts(documents: list[Document], sizes: Counter[str]) -> Iterator[str]:
    def is_row(line: str) -> bool:
        cells = [cell.strip(" \"'") for cell in re.split(r"[,;|\t]", line)]
        return (len(cells) > 1 and any(cell in sizes for cell in cells)) or "__label__" in line

    def holds_rows(text: str) -> bool:
        lines = text.split("\n", 20)[1:20]
        return len(lines) > 1 and sum(map(is_row, lines)) > 0.6 * len(lines)

    if found := [one.id for one in documents if holds_rows(one.text)]:
        yield f"labelled rows seem to lie within the text of {listing(found, 5)}. Check the quotes."


def _shown(document: Document) -> str:
    text = " ".join(document.full_text[: 10 * EXAMPLE_LENGTH].replace("\n", " / ").split())
    return f'"{text[:EXAMPLE_LENGTH]}…"' if len(text) > EXAMPLE_LENGTH else f'"{text}"'
