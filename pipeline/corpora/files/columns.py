"""Which columns hold a document's title, text and id.

Only the table's sample is consulted, so training and prediction agree on the same file.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pipeline.corpora.document import Document
from pipeline.corpora.files import names
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile, profiles
from pipeline.corpora.files.table import FileTable, Row, as_text, listing
from pipeline.errors import PipelineError

Side = Literal["train", "test"] | None

# A column with this many times the words of another is plainly the text, and the other is not.
FAR_LONGER = 3
CODE = re.compile(r"(?=.*\d)[\w-]+|[\w-]{7,}")


@dataclass(frozen=True)
class Layout:
    text: tuple[str, ...]  # of several, the first is the title
    id: str | None
    side: str | None = None

    @property
    def taken(self) -> tuple[str | None, ...]:
        return (*self.text, self.id, self.side)

    def document(
        self, row: Row, number: int, labels: tuple[str, ...] = (), side: Side = None
    ) -> Document:
        parts = [as_text(row.cells.get(name, "")) for name in self.text]
        title = parts.pop(0) if len(parts) > 1 else ""
        given_id = as_text(row.cells.get(self.id, "")) if self.id else ""
        text = "\n".join(filter(None, parts))
        return Document(given_id or str(number), text, labels, title, side=side)


def find_layout(table: FileTable, settings: FileOptions) -> Layout:
    if not table.has_columns:
        if settings.side:
            raise PipelineError(f"it has no columns. Leave out {settings.key('side')}.")
        return Layout(("text",), "id")
    columns = profiles(table.sample)
    given_id = names.resolve("id", [settings.id], list(columns), settings) if settings.id else []
    labels = [names.match(name, list(columns)) for name in settings.label]
    side = (
        names.resolve("side", [settings.side], list(columns), settings)[0]
        if settings.side
        else None
    )
    free = [column for name, column in columns.items() if name not in (*given_id, *labels, side)]
    if settings.text:
        text = names.resolve("text", settings.text, list(columns), settings)
    else:
        text = _hinted_text(columns, settings) or _guess_text(free, table.has_names, settings)
    text.sort(key=lambda name: not names.mentions(name, names.TITLE))
    others = [column for column in free if column.name not in text]
    return Layout(
        tuple(text), given_id[0] if given_id else _guess_id(others, table.has_names), side
    )


def ambiguous(role: str, candidates: Sequence[Profile], settings: FileOptions) -> PipelineError:
    """The error for a role that several columns fit."""
    shown = listing((f"{one.name} ({''.join(one.examples[:1])[:25]!r})" for one in candidates), 20)
    every = [one.name for one in candidates]
    return PipelineError(
        f"cannot tell which column holds the {role}: {shown}. Name one, as in "
        f"{settings.key(role, every[0])}, or several, as in {settings.key(role, every[:30])}."
    )


def is_nearly_empty(column: Profile, rows: int, share: float = 0.1) -> bool:
    """As where a few rows overflow their cells."""
    return len(column.values) < rows * (0.5 if names.is_unnamed(column.name) else share)


def _hinted_text(columns: dict[str, Profile], settings: FileOptions) -> list[str]:
    found = [names.match(name, list(columns)) for name in settings.text_hint]
    if not found or found[-1] is None:
        return []
    text = [name for name in found if name]
    # Numbers shift when a file comes without its label column.
    if any(name.isdecimal() for name in text):
        longest = max(columns.values(), key=lambda column: column.words)
        if longest.name not in text or not all(columns[name].words for name in text):
            return []
    return text


def _guess_text(columns: list[Profile], has_names: bool, settings: FileOptions) -> list[str]:
    if len(columns) == 1 and not names.is_called(columns[0].name, names.LABEL):
        return [columns[0].name]
    free = _without_replies(_without_overflow(list(filter(_could_be_text, columns))), settings)
    worded = [column for column in free if column.words]
    longest = max((column.words for column in worded), default=0)
    # Long labels and stock replies repeat; so may texts, but then nothing else is near as long.
    varied = [one for one in worded if one.is_varied and one.words * FAR_LONGER > longest]
    prose = varied or worded
    if not has_names and prose:
        return _unnamed_text(prose, worded, settings)

    titles = [one for one in worded if names.mentions(one.name, names.TITLE) and _is_title(one)]
    bodies = _named_body([one for one in free if one not in titles], prose)
    bodies = bodies or _longest([one for one in prose if one not in titles and one.words >= 3])
    if not bodies:
        bodies, titles = _longest(titles or prose), []
    if not bodies:
        raise PipelineError(
            f"no column holds text; the columns are {listing(one.name for one in columns)}. "
            f"Name one with {settings.key('text')}."
        )
    if len(bodies) > 1:
        raise ambiguous("text", bodies, settings)
    titles.sort(key=lambda one: not names.is_called(one.name, names.TITLE))
    return [column.name for column in titles[:1] + bodies]


def _could_be_text(column: Profile) -> bool:
    if column.name.startswith(names.ANNOTATED) or column.is_nested:
        return False
    # A form's question may mention a topic and still ask for a text.
    is_answer = len(column.name.split()) > 4 and _is_prose(column)
    return is_answer or not (names.is_id(column.name) or names.mentions(column.name, names.LABEL))


def _is_prose(column: Profile, words: float = 3) -> bool:
    return column.is_varied and column.words >= words


def _without_overflow(columns: list[Profile]) -> list[Profile]:
    rows = max((len(column.values) for column in columns if _is_prose(column)), default=0)
    return [
        column
        for column in columns
        if names.mentions(column.name, names.BODY | names.TITLE)
        or not is_nearly_empty(column, rows)
    ]


def _without_replies(columns: list[Profile], settings: FileOptions) -> list[Profile]:
    """A reply is often the longest text in a row. Beside a plainly named text it is no rival."""
    replies = [one for one in columns if _says(one, names.REPLY) and one.words >= 3]
    rows = max((len(one.values) for one in replies), default=0)
    rest = [one for one in columns if one not in replies and 4 * len(one.values) > rows]
    for one in rest:
        is_plain = names.is_called(one.name, names.BODY) or names.mentions(one.name, names.TEXT)
        if is_plain and _is_prose(one, 1) and not _says(one, {"question"}):
            return [column for column in columns if column not in replies]
    # A "response" or an "answer" is as often the text itself, as in a survey.
    is_sure = any(_says(one, {"reply", "replies"}) for one in replies)
    rivals = [one for one in rest if _is_prose(one, 2 if is_sure else 4)]
    rivals = [one for one in rivals if is_sure or not names.mentions(one.name, names.TITLE)]
    rivals = [one for one in rivals if not _says(one, {"name", "author", "question"})]
    longest = max((one.words for one in rivals), default=0)
    if rivals and (long := [one for one in replies if one.words * FAR_LONGER > longest]):
        raise ambiguous("text", rivals + long, settings)
    return columns


def _says(column: Profile, known: frozenset[str] | set[str]) -> bool:
    """Anywhere in its path, as reply.text does."""
    return any(not known.isdisjoint(names.words(part)) for part in column.name.split("."))


def _is_title(column: Profile) -> bool:
    """A "subject" may as well be a school subject, and a "job title" is no document's."""
    if names.is_called(column.name, {"title", "headline"}):
        return True
    return column.is_varied or (column.words >= 2 and names.words(column.name)[0] != "job")


def _named_body(columns: list[Profile], prose: list[Profile]) -> list[Profile]:
    named = [one for one in columns if names.mentions(one.name, names.BODY)]
    if plain := [one for one in named if names.is_called(one.name, {"text"})]:
        return [one for one in plain if "." not in one.name] or plain
    named = [one for one in named if one.words or not one.values or not prose]
    named = _longest([one for one in named if one in prose] or named)
    if len(named) != 1:
        return named
    # A name is not enough where another column, such as an unknown "Anliegen", has the words.
    body = named[0]
    rivals = [one for one in prose if one in columns and _is_prose(one)]
    return named + [one for one in rivals if one.words > FAR_LONGER * body.words]


def _unnamed_text(prose: list[Profile], worded: list[Profile], settings: FileOptions) -> list[str]:
    """Without names, every column of sentences is text, and a shorter one before it a title."""
    sentences = [one for one in worded if _is_prose(one, 1.5)]
    body = max(prose, key=lambda one: (one.words, one.variety))
    if body.words < 1.5 and sum(one.is_varied for one in prose) > 1:
        raise ambiguous("text", prose, settings)
    return [one.name for one in worded if one is body or one in sentences]


def _longest(columns: list[Profile]) -> list[Profile]:
    """Those that no other is far longer than."""
    most = max((column.words for column in columns), default=0)
    return [one for one in columns if one.words * FAR_LONGER > most or not most]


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
