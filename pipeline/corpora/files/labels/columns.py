"""Which columns hold the labels. All rows are consulted, since files are often sorted by class."""

import re
from collections.abc import Sequence

from pipeline.corpora.files import names
from pipeline.corpora.files.columns.layout import Layout
from pipeline.corpora.files.formats.annotations import printed_object
from pipeline.corpora.files.labels.answer_text import AnswerReader
from pipeline.corpora.files.labels.cells import split_list
from pipeline.corpora.files.labels.judgements import is_prodigy
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import DATE, NUMBER, Profile, ambiguous
from pipeline.corpora.files.table import NESTED, FileTable, as_text, listing
from pipeline.errors import PipelineError


class NoLabelsError(PipelineError):
    """As in a test set whose labels are held back."""


def find_label_columns(
    table: FileTable, columns: dict[str, Profile], layout: Layout, rows: int, settings: FileOptions
) -> list[Profile]:
    if not (table.has_columns or settings.labels_apart):
        if "label" in columns:
            return [columns["label"]]
        raise NoLabelsError(
            "its lines have no labels: no separator and no __label__ was found. "
            f"If it has columns, set {settings.key('separator')}."
        )
    if settings.label == ("none",) and not names.match("none", list(columns)):
        raise NoLabelsError(f"{settings.key('label', 'none')} needs data.classes or data.answers.")
    hinted = [names.match(name, list(columns)) for name in settings.label_hint]
    if settings.label:
        if hinted and not any(hinted) and not any(map(str.isdecimal, columns)):
            raise NoLabelsError(f"it has no column {listing(settings.label_hint)}. Add the labels.")
        wanted = names.resolve("label", settings.label, list(columns), settings)
        found = [columns[name] for name in wanted]
    elif hinted and all(name and name not in layout.taken for name in hinted):
        found = [columns[name] for name in hinted if name]
    else:
        # What was no label in the training file is none in the test file.
        taken = [*layout.taken, *(name for name in settings.unused_hint if not name.isdecimal())]
        free = [one for name, one in columns.items() if name not in taken]
        free = [one for one in free if not layout.holds_answers(one.name)]
        if settings.known_labels is not None:
            answers = [one for name, one in columns.items() if layout.holds_answers(name)]
            free = _with_known_labels(free, settings.known_labels, answers)
        later = [other for one in free for other in _continuations(one, columns)]
        found = _guess([one for one in free if one not in later], rows, settings)
    if not any(map(str.isdecimal, settings.label)):
        found += [
            other for one in found for other in _continuations(one, columns) if other not in found
        ]

    if not found:
        raise NoLabelsError(
            f"no column holds labels; the columns are {listing(columns, 30)}. Name one with "
            f"{settings.key('label')}, or set {settings.key('separator')} if those are wrong."
        )
    for column in found:
        if column.name in layout.text:
            raise PipelineError(
                f"column {column.name} cannot be both text and label. "
                f"Set {settings.key('text')} and {settings.key('label')} to different columns."
            )
        if NESTED in column.counts or any(map(_is_printed_object, column.examples)):
            raise PipelineError(
                f"{column.name} holds spans or objects, not labels of whole documents. "
                f"Export a list of names, or set {settings.key('label')} to another column."
            )
    return found


def _with_known_labels(
    columns: list[Profile], known: Sequence[str], answers: list[Profile]
) -> list[Profile]:
    """Documents with no labels have other columns, such as a channel, that would pass for them."""
    reader = AnswerReader({label: label for label in known}, multilabel=True)
    said = [example for column in answers for example in column.examples]

    def is_known(column: Profile) -> bool:
        own = [column.name] if column.is_flag else []
        if known:
            listed = sum(bool(reader.listed_in(example)) for example in column.examples)
            return 2 * listed > len(column.examples) or any(map(reader.listed_in, own))
        for cell in column.counts:
            own += split_list(cell) or re.split("[|;,]", str(cell))
        if column.is_varied and len(column.values) > 50:
            return False
        by_own = AnswerReader({label: label for label in own}, multilabel=True)
        return sum(bool(by_own.read(text).labels) for text in said) > len(said) / 20

    def is_named(column: Profile) -> bool:
        is_like = names.is_called if known else names.mentions
        return is_like(column.name, names.LABEL) or column.name.startswith(names.ANNOTATED)

    guesses = ("predicted", "guess_2", "guess_3")  # as `suggest` writes them
    found = [one for one in columns if one.name not in guesses and is_known(one)]
    plain = [one for one in columns if names.is_called(one.name, {"label", "labels"})]
    if any(one.is_flag for one in found):
        found += [one for one in columns if one.is_flag and one not in found]
    return [one for one in columns if one in plain + found] or list(filter(is_named, columns))


def _guess(columns: list[Profile], rows: int, settings: FileOptions) -> list[Profile]:
    columns = [column for column in columns if not names.SUGGESTED.search(column.name)]
    flags = [column for column in columns if column.is_flag]
    nested = [column for column in flags if names.flag_set(column.name)]
    annotated = [column for column in columns if column.name.startswith(names.ANNOTATED)]
    plain = [column for column in columns if names.is_called(column.name, {"label", "labels"})]
    plain = [column for column in plain if column not in nested]
    plain = [column for column in plain if "." not in column.name] or plain
    if candidates := annotated or [column for column in plain if column.values] or plain[:1]:
        return _the_one(candidates, settings)
    if len(nested) > 1:
        return nested
    if is_prodigy(columns) and (accepted := [one for one in columns if one.name == "accept"]):
        return accepted

    possible = _without_weak([one for one in columns if _could_be_labels(one, rows)], rows)
    named = [one for one in columns if names.is_called(one.name, names.LABEL) and one.values]
    named += [one for one in possible if names.mentions(one.name, names.LABEL) and one not in named]
    if len(flags) > 1 and all(column.is_flag for column in possible + named):
        if any(names.is_called(column.name, {"target", "class"}) for column in flags):
            raise ambiguous("label", flags, settings)
        return flags
    _refuse_dirty_flags([column for column in columns if column.is_mostly_flag], possible, settings)
    called = [column for column in named if names.is_called(column.name, names.LABEL)]
    # Combinations of labels vary more than labels do.
    lists = [column for column in columns if _items_recur(column, 0.75)]
    if candidates := (called if len(called) == 1 else named) or possible or lists:
        return _the_one(candidates, settings)
    # In a small file, labels have no room to repeat.
    filled = [column for column in columns if column.values and not names.is_id(column.name)]
    return filled if len(filled) == 1 and (rows <= 20 or filled[0].variety < 0.8) else []


def _refuse_dirty_flags(
    flags: list[Profile], possible: list[Profile], settings: FileOptions
) -> None:
    dirty = [column for column in flags if column.non_flags]
    is_named = any(names.is_called(column.name, names.LABEL) for column in possible)
    if dirty and len(flags) > 1 and set(possible) <= set(flags) and not is_named:
        listed = [column.name for column in flags]
        raise PipelineError(
            f"column {dirty[0].name} holds {dirty[0].non_flags[0][:40]!r} among its 0s and 1s. If "
            f"each such column is a label, {settings.key('label', listed)} leaves those rows out; "
            f"if that one holds all the labels, set {settings.key('label', dirty[0].name)}."
        )


def _continuations(first: Profile, columns: dict[str, Profile]) -> list[Profile]:
    """Later columns of the same name that go on with its list, as Jira exports one."""
    if first.is_mostly_flag:
        return []

    def goes_on(other: Profile) -> bool:
        is_alike = 2 * len(other.counts.keys() & first.counts) >= len(other.counts)
        return first.name.endswith("s") or (is_alike and other.name.endswith(")"))

    later = (
        one for name, one in columns.items() if name != first.name == names.without_number(name)
    )
    return list(filter(goes_on, later))


def _is_printed_object(cell: str) -> bool:
    return printed_object(cell) is not None and split_list(cell) is None


def _could_be_labels(column: Profile, rows: int) -> bool:
    if len(column.counts) < 2 or len(column.values) < rows / 50 or column.is_nested:
        return False
    if column.looks_like(DATE) or column.looks_like(names.SIDE):
        return False
    if names.is_called(column.name, names.ANNOTATOR):
        return False
    if "." in column.name and names.is_called(column.name, names.DATE_PART):
        return False
    return not column.is_varied or _items_recur(column, 1 / 3)


def _items_recur(column: Profile, most_variety: float) -> bool:
    cells = column.values[:: len(column.values) // 200 + 1]
    lists = [split_list(cell) or re.split("[,;|#]", as_text(cell)) for cell in cells]
    labels = [label.strip() for labels in lists for label in labels]
    return len(labels) > len(lists) and len(set(labels)) <= most_variety * len(labels)


def _without_weak(columns: list[Profile], rows: int) -> list[Profile]:
    """These are labels only where nothing else could be."""
    strong = [
        column
        for column in columns
        if not (column.is_decimals or names.is_called(column.name, names.DATE_PART | {"predicted"}))
        and not column.is_nearly_empty(rows, 0.05)
    ]
    return strong or columns


def _the_one(candidates: list[Profile], settings: FileOptions) -> list[Profile]:
    """Several columns are no dilemma if they are one labelling, as class numbers and names are."""
    first = candidates[0]
    for other in candidates[1:]:
        pairs = set(zip(first.values, other.values, strict=False))
        is_same = len(pairs) == len(first.counts) == len(other.counts)
        is_same = is_same and len(first.values) == len(other.values) and not first.is_varied
        if not is_same or first.name.isdecimal():
            raise ambiguous("label", candidates, settings)
    return [min(candidates, key=lambda column: column.looks_like(NUMBER))]
