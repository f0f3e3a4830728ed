"""Which columns hold the labels. All rows are consulted, since files are often sorted by class."""

from __future__ import annotations

import re

from pipeline.corpora.files import names
from pipeline.corpora.files.columns import Layout, ambiguous
from pipeline.corpora.files.label_cells import split_list
from pipeline.corpora.files.nested import NESTED
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import DATE, NUMBER, Profile
from pipeline.corpora.files.table import as_text, listing
from pipeline.errors import PipelineError

SPLIT_NAME = re.compile(r"train|test|dev|val|valid|validation", re.IGNORECASE)


def find_label_columns(
    columns: dict[str, Profile], layout: Layout, rows: int, settings: FileOptions
) -> list[Profile]:
    hinted = [names.match(name, list(columns)) for name in settings.label_hint]
    if settings.label:
        wanted = names.resolve("label", settings.label, list(columns), settings)
        found = [columns[name] for name in wanted]
    elif hinted and all(name and name not in (*layout.text, layout.id) for name in hinted):
        found = [columns[name] for name in hinted if name]
    else:
        free = [one for name, one in columns.items() if name not in (*layout.text, layout.id)]
        found = _guess(free, rows, settings)

    if not found:
        raise PipelineError(
            f"no column holds labels; the columns are {listing(columns, 30)}. Set "
            f"{settings.key('label', 'NAME')}, or {settings.key('separator')} if those are wrong."
        )
    for column in found:
        if column.name in layout.text:
            raise PipelineError(
                f"column {column.name} cannot be both text and label. "
                f"Set {settings.key('text')} and {settings.key('label')} to different columns."
            )
        if NESTED in column.counts:
            raise PipelineError(
                f"{column.name} holds spans or objects, not labels of whole documents. "
                f"Export a list of names, or set {settings.key('label')} to another column."
            )
    return found


def _guess(columns: list[Profile], rows: int, settings: FileOptions) -> list[Profile]:
    flags = [column for column in columns if column.is_flag]
    annotated = [column for column in columns if column.name.startswith(names.ANNOTATED)]
    plain = [column for column in columns if names.is_called(column.name, {"label", "labels"})]
    plain = [column for column in plain if "." not in column.name] or plain
    if candidates := annotated or [column for column in plain if column.values] or plain[:1]:
        return _the_one(candidates, settings)

    possible = [column for column in columns if _could_be_labels(column, rows)]
    named = [one for one in columns if names.is_called(one.name, names.LABEL) and one.values]
    named += [one for one in possible if names.mentions(one.name, names.LABEL) and one not in named]
    if len(flags) > 1 and all(column.is_flag for column in possible + named):
        if any(names.is_called(column.name, {"target", "class"}) for column in flags):
            raise ambiguous("label", flags, settings)
        return flags
    _refuse_dirty_flags([column for column in columns if column.is_mostly_flag], possible, settings)
    called = [column for column in named if names.is_called(column.name, names.LABEL)]
    if candidates := (called if len(called) == 1 else named) or possible:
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
        listed = f"[{','.join(column.name for column in flags)}]"
        raise PipelineError(
            f"column {dirty[0].name} holds {dirty[0].non_flags[0][:40]!r} among its 0s and 1s. If "
            f"each such column is a label, {settings.key('label', listed)} leaves those rows out; "
            f"if one holds all the labels, set {settings.key('label', 'NAME')}."
        )


def _could_be_labels(column: Profile, rows: int) -> bool:
    if len(column.counts) < 2 or len(column.values) < rows / 50 or NESTED in column.counts:
        return False
    if column.looks_like(DATE) or column.looks_like(SPLIT_NAME):
        return False
    if not column.is_varied:
        return True
    # Combinations of labels vary more than labels do.
    lists = [split_list(value) or re.split("[,;|#]", as_text(value)) for value in column.examples]
    labels = [label.strip() for labels in lists for label in labels]
    return len(labels) > len(lists) and len(set(labels)) <= len(labels) / 3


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
