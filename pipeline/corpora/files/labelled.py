"""Turn one side's file or folder into labelled documents, and account for every row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from pipeline.corpora.document import Document
from pipeline.corpora.files import names
from pipeline.corpora.files.columns.dates import read_times
from pipeline.corpora.files.columns.groups import group_key, likely_groups
from pipeline.corpora.files.columns.layout import Layout, Side, check_texts, find_layout
from pipeline.corpora.files.formats.class_names import names_in_card
from pipeline.corpora.files.formats.detection import check_mostly_sound, load_table, naming
from pipeline.corpora.files.formats.header import MOST_TITLE_ROWS
from pipeline.corpora.files.formats.nested import parse_printed_responses
from pipeline.corpora.files.labels.columns import NoLabelsError, find_label_columns
from pipeline.corpora.files.labels.judgements import JOINED, join_rows
from pipeline.corpora.files.labels.rows import LabelStyle, read_labels
from pipeline.corpora.files.layouts.label_file import join_labels
from pipeline.corpora.files.layouts.sides import Location
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile, profiles
from pipeline.corpora.files.table import FileTable, Place, Row, as_text, listing
from pipeline.corpora.files.unlabelled import pool_of
from pipeline.errors import PipelineError


@dataclass
class Labelled:
    documents: list[Document]
    unlabelled: list[Document]
    likely_groups: dict[str, list[str]]
    settings: FileOptions  # with all that was worked out, to read the other side in the same way
    label_separator: str | None
    columns: list[str]
    rows: list[Row]  # of the documents, and then of the unlabelled ones; only for a model's check


def read_labelled(where: Location, side: Side, settings: FileOptions, notes: list[str]) -> Labelled:
    """What was understood goes into `notes` as it is found, so that an error does not hide it."""
    path = where.paths[0]
    settings = replace(settings, json_key=where.json_key, labels_apart=bool(where.label_path))
    with naming(path, settings):
        table, rows = load_table(where.paths, settings, where.root)
        check_mostly_sound(table, rows, settings)
        if all(row.fault for row in rows):
            raise PipelineError(f"read as {table.description}, it holds no documents.")
        notes.append(f"{path}: {table.description}")

        asked, present = settings, list(profiles(table.sample))
        if settings.one_of_several:
            settings = _as_far_as_present(settings, present)
        has_own_side = side != "test" and not (settings.for_model or asked.side)
        if has_own_side and (own := own_side_column(table)):
            settings = replace(settings, side=own)
        layout = find_layout(table, settings)
        if where.label_path:
            rows = join_labels(table, rows, layout, where.label_path, settings)
        if table.is_grid:
            parse_printed_responses(rows)
        columns = profiles(rows)
        label_columns, style = _find_labels(table, rows, columns, layout, where, settings)
        label_names = tuple(column.name for column in label_columns)
        unused = [one for name, one in columns.items() if name not in (*layout.taken, *label_names)]
        unused = [one for one in unused if not layout.holds_answers(one.name)]

        if table.is_grid and not table.has_names:
            _leave_out_titles(rows, layout)
        is_strict = bool(asked.side) and settings.known_labels is None
        sides = _sides_from_column(rows, layout, is_strict) if layout.side else [side] * len(rows)
        if settings.label_separator != "none":
            join_rows(rows, layout)
        kept = [at for at, row in enumerate(rows) if row.is_labelled and row.remark != JOINED]
        used = [rows[at] for at in kept]
        documents = [layout.document(rows[at], at + 1, sides[at]) for at in kept]

        if table.has_columns:
            answers = list(filter(layout.holds_answers, columns))
            notes += _indented(_describe_columns(layout, label_names, answers, unused, settings))
        notes += _indented(table.notes + _count_rows(table, rows, used, documents, settings))
        if lacking := [name for name in layout.columns if name not in columns]:
            notes.append(
                f"  it lacks {listing(lacking)}, which is taken from another file's row with the "
                "same text, or else left empty"
            )
        if settings.for_model and table.has_columns:
            every = [layout.document(row, 0) for row in rows if not (row.fault or row.is_blank)]
            bodies = sum(bool(document.text) for document in every)
            titles = sum(bool(document.title) for document in every)
            notes += _indented(check_texts(layout, len(every), bodies, titles))
        if documents or settings.known_labels is None:
            _check_usable(documents, layout, label_names, settings)
        if layout.group and documents:
            keys = [document.group for document in documents]
            notes.append(f"  groups: {len(set(keys) - {''}):,}{_lacking(keys.count(''))}")
        if layout.time and documents:
            times, order, dates = read_times(used, replace(settings, time=layout.time))
            documents = [replace(one, time=at) for one, at in zip(documents, times, strict=True)]
            settings = replace(settings, date_order=order or settings.date_order)
            notes.append(f"  times: {dates}{_lacking(times.count(None))}")

    spoken_for = (
        *layout.columns,
        *layout.ignored,
        *layout.text,
        layout.side,
        layout.group,
        layout.time,
        *label_names,
    )
    others = [column for name, column in columns.items() if name not in spoken_for]
    others = [column for column in others if not layout.holds_answers(column.name)]
    classes = len({label for document in documents for label in document.labels})
    likely = settings.likely_groups if settings.label_hint else likely_groups(others, classes)
    settings = replace(
        settings,
        likely_groups=tuple(likely),
        text_hint=layout.text if table.has_columns else (),
        label_hint=label_names,
        unused_hint=tuple(column.name for column in unused),
        label_form=style.form,
        class_names=style.class_names,
        side=asked.side,
        columns=layout.columns,
    )
    groups = {name: [group_key(row, name) for row in used] for name in likely}
    pool = pool_of(rows, layout, settings, side)
    unlabelled = [document for _, document in pool]
    used = [*used, *(row for row, _ in pool)] if settings.for_model else []
    return Labelled(documents, unlabelled, groups, settings, style.separator, list(columns), used)


def own_side_column(table: FileTable) -> str | None:
    """One called `side` that says train or test, as in a file of `suggest`."""
    columns = profiles(table.sample)
    column = names.match("side", list(columns))
    cells = columns[column].counts if column else {}
    named = sum(count for cell, count in cells.items() if names.side_called(as_text(cell)))
    return column if 2 * named > sum(cells.values()) else None


def _as_far_as_present(settings: FileOptions, columns: list[str]) -> FileOptions:
    def has(wanted: str) -> bool:
        return any(names.match_or_number(part, columns) for part in (wanted, *wanted.split(",")))

    lists = {role: () for role in ("text", "label") if not all(map(has, getattr(settings, role)))}
    if settings.label == ("none",):
        lists.pop("label", None)
    roles = ("id", "side", "group", "time")
    single = {role: None for role in roles if not has(getattr(settings, role) or "")}
    return replace(settings, **lists, **single)  # type: ignore[arg-type]


def _find_labels(
    table: FileTable,
    rows: list[Row],
    columns: dict[str, Profile],
    layout: Layout,
    where: Location,
    settings: FileOptions,
) -> tuple[list[Profile], LabelStyle]:
    """The columns that hold them, and each row's labels. There may be none, if that is allowed."""
    try:
        found = find_label_columns(table, columns, layout, len(rows), settings)
    except NoLabelsError:
        if settings.known_labels is None:
            raise
        return [], LabelStyle()
    known = (names_in_card(where.root) if where.root else {}) | table.class_names
    settings = replace(settings, class_names=known.get(found[0].name, settings.class_names))
    return found, read_labels(table, rows, found, columns, settings)


def _leave_out_titles(rows: list[Row], layout: Layout) -> None:
    """With no header below it, a title looks like an empty text in a class of its own."""
    for row in rows[:MOST_TITLE_ROWS]:
        if any(map(row.text, layout.text)):
            return
        if row.is_labelled and sum(other.labels == row.labels for other in rows) == 1:
            row.fault = "a title above the table"


def _sides_from_column(rows: list[Row], layout: Layout, is_strict: bool) -> list[Side]:
    """Validation rows are the test side if no row says test, and else left out.

    Unless it `is_strict`, a side may be lacking, and a row that names none is for training.
    """
    cells = [row.text(layout.side) or ("" if is_strict else "train") for row in rows]
    sides = list(map(names.side_called, cells))
    labelled = {side for side, row in zip(sides, rows, strict=True) if row.is_labelled}
    tested = "test" if "test" in labelled else "validation"
    if is_strict and not {"train", tested} <= labelled:
        raise PipelineError(
            f"column {layout.side} must say train or test, and some of each. It holds "
            f"{listing(map(repr, dict.fromkeys(cells)))}."
        )
    for side, row in zip(sides, rows, strict=True):
        if row.is_labelled and side not in ("train", tested):
            row.fault = "neither train nor test"
    return ["test" if side == tested else "train" for side in sides]


def _describe_columns(
    layout: Layout,
    labels: Sequence[str],
    answers: list[str],
    unused: list[Profile],
    settings: FileOptions,
) -> list[str]:
    roles = {
        "title": layout.title,
        "text": layout.body,
        "label": labels,
        **{role: [it] for role in ("id", "side", "group", "time") if (it := getattr(layout, role))},
        "answers": answers,
        "beside the text": layout.columns,
        "not used": [column.name for column in unused],
    }
    lines = ["columns: " + "; ".join(f"{role} = {listing(it)}" for role, it in roles.items() if it)]
    for column in unused:
        sides = {names.side_called(as_text(cell)) for cell in islice(column.counts, 10)}
        if "train" in sides and len(sides - {None}) > 1:
            lines.append(f"{settings.key('side', column.name)} would keep the file's own split")
    return lines


def _count_rows(
    table: FileTable,
    rows: list[Row],
    used: list[Row],
    documents: list[Document],
    settings: FileOptions,
) -> list[str]:
    left_out: defaultdict[str, list[Place]] = defaultdict(list)
    remarks: defaultdict[str, list[Place]] = defaultdict(list)
    for row in rows:
        if not row.is_labelled:
            left_out[f"left out, {row.fault or 'without a label'}"].append(row.place)
        if row.remark:
            remarks[row.remark].append(row.place)
    for row, document in zip(used, documents, strict=True):
        if not document.full_text:
            remarks["empty texts, kept"].append(row.place)
    unused = sum(map(len, left_out.values()))
    total = f"{len(rows):,} rows read = {unused:,} left out + {len(rows) - unused:,} used"
    if not used:
        total = f"{len(rows):,} rows read, and none has a label"
        left_out.pop("left out, without a label", None)
    elif settings.for_model and left_out.pop("left out, without a label", []):
        total = f"{len(rows):,} rows read, and {len(used):,} have a label"
    return [
        total,
        *(f"{what}: {len(at):,} ({table.where(at)})" for what, at in (left_out | remarks).items()),
    ]


def _indented(notes: list[str]) -> list[str]:
    return [f"  {note}" for note in notes]


def _lacking(count: int) -> str:
    return f"; rows without one: {count:,}" if count else ""


def _check_usable(
    documents: list[Document], layout: Layout, labels: Sequence[str], settings: FileOptions
) -> None:
    if not documents or (settings.label_hint and {one.labels for one in documents} == {("-1",)}):
        key = settings.key("label")
        raise NoLabelsError(f"no row has a label in {listing(labels)}. Add labels, or set {key}.")
    if not any(document.text or document.title for document in documents):
        key = settings.key("text")
        raise PipelineError(f"every text in {listing(layout.text)} is empty. Set {key}.")
