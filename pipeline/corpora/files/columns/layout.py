"""Which columns make up a document, and the one place where a row becomes one.

Only the table's sample is consulted, so training and prediction agree on the same file.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pipeline.corpora.document import Answer, Document
from pipeline.corpora.files import names
from pipeline.corpora.files.columns.groups import group_key
from pipeline.corpora.files.columns.text import guess_text
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile, profiles
from pipeline.corpora.files.table import FileTable, Row, listing
from pipeline.errors import PipelineError

Side = Literal["train", "test"] | None

CODE = re.compile(r"(?=.*\d)[\w-]+|[\w-]{7,}")
USUAL_TITLES = ("title", "subject", "headline")


@dataclass(frozen=True)
class Layout:
    text: tuple[str, ...]  # of several, the first is the title
    id: str | None
    side: str | None = None
    group: str | None = None
    time: str | None = None
    usual_text: tuple[str, ...] = ()  # for a record that has `text`, and not the trained column
    answers: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()

    @property
    def title(self) -> tuple[str, ...]:
        return self.text[:1] if len(self.text) > 1 else ()

    @property
    def body(self) -> tuple[str, ...]:
        return self.text[1:] or self.text

    @property
    def taken(self) -> tuple[str | None, ...]:
        return (*self.text, self.id, self.side, self.group, self.time, *self.columns, *self.ignored)

    def holds_answers(self, column: str) -> bool:
        """An answer that is an object has a column for each of its keys."""
        return any(f"{column}.".startswith(f"{name}.") for name in self.answers)

    def document(self, row: Row, number: int, side: Side = None) -> Document:
        """Without its time, since a date is read by the light of its whole column."""
        columns = self.text
        if self.usual_text and columns[-1] not in row.cells and self.usual_text[-1] in row.cells:
            columns = self.usual_text
        parts = list(map(row.text, columns))
        title = parts.pop(0) if len(parts) > 1 else ""
        text = "\n".join(filter(None, parts))
        group = group_key(row, self.group) if self.group else ""
        name = row.text(self.id) or str(number)
        said = tuple(_answer(row, column) for column in self.answers) if self.answers else ()
        cells = tuple(map(row.text, self.columns))
        return Document(name, text, row.labels or (), title, (), side, group, None, said, cells)


def find_layout(table: FileTable, settings: FileOptions) -> Layout:
    """A missing title is added to the table's notes."""
    if not table.has_columns:
        for role in ("side", "group", "time"):
            if getattr(settings, role):
                raise PipelineError(f"it has no columns. Leave out {settings.key(role)}.")
        beside = _named_columns([], settings)
        return Layout(("text",), "id", answers=("",) * len(settings.answers), columns=beside)
    columns = profiles(table.sample)
    answers = Layout(
        (), None, answers=tuple(_answer_column(it, columns) for it in settings.answers)
    )

    def given(role: str, name: str | None) -> str | None:
        return names.resolve(role, [name], list(columns), settings)[0] if name else None

    given_id, side = given("id", settings.id), given("side", settings.side)
    group, time = given("group", settings.group), given("time", settings.time)
    labels = [names.match(name, list(columns)) for name in settings.label]
    beside = _named_columns(list(columns), settings)
    ignored = tuple(filter(None, (names.match(name, list(columns)) for name in settings.ignore)))
    named = given_id, side, *labels, *beside, *ignored
    free = [column for name, column in columns.items() if name not in named]
    free = [column for column in free if not answers.holds_answers(column.name)]
    open_to_text = [column for column in free if column.name not in (group, time)]

    usual: list[str] = []
    if settings.text:
        text = _title_first(names.resolve("text", settings.text, list(columns), settings))
    elif text := _trained_text(table, open_to_text, settings):
        usual = _usual_text([column.name for column in open_to_text], settings)
    else:
        text = _title_first(_guessed_text(table, open_to_text, settings))
    others = [column for column in free if column.name not in text]
    id_column = given_id or _guess_id(others, table.has_names)
    if both := [name for name in (*text, *labels) if name and answers.holds_answers(name)]:
        raise PipelineError(
            f"column {both[0]} holds another system's answers, so it can't be the text or the "
            f"label too. Leave it out of one of the settings."
        )
    if both := [name for name in beside if name in (*text, *labels) or answers.holds_answers(name)]:
        raise PipelineError(
            f"column {both[0]} is the text, the label or a system's answers, so it can't be "
            f"learned from beside the text. Leave it out of {settings.prefix}columns."
        )
    roles = side, group, time, tuple(usual), answers.answers, beside, ignored
    return Layout(tuple(text), id_column, *roles)


def _named_columns(present: list[str], settings: FileOptions) -> tuple[str, ...]:
    """Those of `data.columns`, as this table spells them. A nested key may lack its path."""
    found = []
    for name in settings.columns:
        spellings = f"column.{name}", name, name.rpartition(".")[2]  # see `column_cells`
        column = next(filter(None, (names.match(it, present) for it in spellings)), None)
        if not column and name.isdecimal() and not settings.for_model:
            column = names.match_or_number(name, present)
        if not (column or settings.one_of_several):
            why = "the model was trained on" if settings.for_model else "data.columns names"
            others = f"; the columns are {listing(present, 30)}" if present else ""
            remedy = "Add it" if settings.for_model else "Add it, or correct the name"
            raise PipelineError(f"there is no column {name!r}, which {why}{others}. {remedy}.")
        found.append(column or name)
    return tuple(found)


def _answer_column(wanted: str, columns: dict[str, Profile]) -> str:
    """As it was typed if the first rows lack it, since later records may have it."""
    objects = [name.rpartition(".")[0] for name in columns if "." in name]
    found = names.match_or_number(wanted, list(columns))
    return found or names.match(wanted, list(dict.fromkeys(objects))) or wanted


def _answer(row: Row, column: str) -> Answer:
    cell: object = row.cells.get(column)
    if cell is None:
        start = f"{column}."
        cell = {key[len(start) :]: it for key, it in row.cells.items() if key.startswith(start)}
        if not any(it != "" for it in cell.values()):
            return Answer()
    return Answer(cell.strip() if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False))


def check_texts(layout: Layout, documents: int, bodies: int, titles: int) -> list[str]:
    """Warnings, from how many of a model's documents have each part. No text at all is an error.

    A lone document with a title says nothing about its column, as when a server gets one ticket.
    """
    if documents and not bodies and not documents == titles == 1:
        raise PipelineError(
            f"the text column {_quoted(layout.body)} is empty in every row. Put the texts there."
        )
    warnings = []
    if bodies < documents:
        empty = f"{documents - bodies:,} of {documents:,} rows"
        warnings.append(f"the text column {_quoted(layout.body)} is empty in {empty}")
    if layout.title and documents > 1 and not titles:
        warnings.append(f"the title column {_quoted(layout.title)} is empty in every row")
    return warnings


def _trained_text(table: FileTable, columns: list[Profile], settings: FileOptions) -> list[str]:
    """The columns that stand for the training file's. None, if names can't tell."""
    trained, present = Layout(settings.text_hint, None), [column.name for column in columns]
    if not trained.text:
        return []
    # A nested key, such as data.body, may come without its path.
    found = {
        name: names.match(name, present) or names.match(name.rpartition(".")[2], present)
        for name in trained.text
    }
    if any(name.isdecimal() for name in trained.text):
        text = [name for name in found.values() if name]
        return text if found[trained.text[-1]] and not _has_shifted(text, columns) else []

    usual = _usual_text(present, settings)
    missing = [name for name in trained.body if not found[name]]
    body = usual[-1:] if missing else [name for name in map(found.get, trained.body) if name]
    if not body:
        if settings.for_model and table.has_names and not _only_numbered(present):
            raise PipelineError(
                f"there is no column {_quoted(missing)}, which the model was trained on; the "
                f"columns are {listing(present, 30) or 'none'}. {_naming_remedy(settings)}"
            )
        return []
    if any(column.is_nested for column in columns if column.name in body):
        raise PipelineError(f"column {_quoted(body)} holds objects. Give each text as a string.")

    title = [name for name in map(found.get, trained.title) if name]
    title = title or _usual_title(present, settings)
    if trained.title and not title:
        table.notes.append(
            f"there is no column {_quoted(trained.title)}, the title that the model was trained "
            "on, so its answers may be worse"
        )
    return list(dict.fromkeys(title + body))


def _usual_text(present: list[str], settings: FileOptions) -> list[str]:
    """Every model also takes `text`, as our own files call it."""
    text = names.match("text", present)
    return [*_usual_title(present, settings), text] if text else []


def _usual_title(present: list[str], settings: FileOptions) -> list[str]:
    """Only for a model that was trained with a title."""
    if len(settings.text_hint) < 2:
        return []
    found = (names.match(name, present) for name in USUAL_TITLES)
    return [name for name in found if name and name not in settings.label_hint][:1]


def _has_shifted(text: list[str], columns: list[Profile]) -> bool:
    """Columns go by other numbers when a file comes without its labels."""
    longest = max(columns, key=lambda column: column.words)
    return longest.name not in text or not all(one.words for one in columns if one.name in text)


def _only_numbered(present: list[str]) -> bool:
    """Apart from ids, as in a DataFrame that was made from a list."""
    others = [name for name in present if not names.is_id(name)]
    return bool(others) and all(map(str.isdecimal, others))


def _guessed_text(table: FileTable, columns: list[Profile], settings: FileOptions) -> list[str]:
    try:
        if len(columns) == 1 and names.is_called(columns[0].name, names.ID):
            raise PipelineError(f"it holds only ids. {_naming_remedy(settings)}")
        return guess_text(columns, table.has_names, settings)
    except PipelineError as error:
        if settings.takes_text_key:
            raise
        raise PipelineError(
            f"cannot tell which column holds the text; the columns are "
            f"{listing((one.name for one in columns), 30) or 'none'}. {_naming_remedy(settings)}"
        ) from error


def _naming_remedy(settings: FileOptions) -> str:
    trained = [name for name in settings.text_hint[-1:] if not name.isdecimal()]
    remedy = f"Name the text column {' or '.join(map(repr, dict.fromkeys(['text', *trained])))}"
    return f"{remedy}, or set {settings.key('text')}." if settings.takes_text_key else f"{remedy}."


def _title_first(text: list[str]) -> list[str]:
    return sorted(text, key=lambda name: not names.mentions(name, names.TITLE))


def _quoted(columns: Sequence[str]) -> str:
    return listing(map(repr, columns))


def _guess_id(columns: list[Profile], has_names: bool) -> str | None:
    columns = [one for one in columns if not (names.flag_set(one.name) and one.is_flag)]
    if has_names:
        found = [one for one in columns if names.is_called(one.name, names.ID)]
        found = found or [
            one
            for one in columns
            if names.is_id(one.name) and not names.mentions(one.name, names.LABEL)
            if one.variety >= 0.5
        ]
    else:
        unique = [one for one in columns if one.variety > 0.95 and len(one.values) > 3]
        found = [one for one in unique if one.looks_like(CODE)]
    return max(found, key=lambda one: ("." not in one.name, one.variety)).name if found else None
