"""Which columns hold a document's title, text and id.

Only the table's sample is consulted, so training and prediction agree on the same file.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from pipeline.corpora.document import Document
from pipeline.corpora.files import names
from pipeline.corpora.files.columns.text import guess_text
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile, profiles
from pipeline.corpora.files.table import FileTable, Row, as_text
from pipeline.errors import PipelineError

Side = Literal["train", "test"] | None

CODE = re.compile(r"(?=.*\d)[\w-]+|[\w-]{7,}")


@dataclass(frozen=True)
class Layout:
    text: tuple[str, ...]  # of several, the first is the title
    id: str | None
    side: str | None = None
    group: str | None = None
    time: str | None = None

    @property
    def taken(self) -> tuple[str | None, ...]:
        return (*self.text, self.id, self.side, self.group, self.time)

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
        for role in (role for role in ("side", "group", "time") if getattr(settings, role)):
            raise PipelineError(f"it has no columns. Leave out {settings.key(role)}.")
        return Layout(("text",), "id")
    columns = profiles(table.sample)

    def given(role: str, name: str | None) -> str | None:
        return names.resolve(role, [name], list(columns), settings)[0] if name else None

    given_id, side = given("id", settings.id), given("side", settings.side)
    group, time = given("group", settings.group), given("time", settings.time)
    labels = [names.match(name, list(columns)) for name in settings.label]
    free = [column for name, column in columns.items() if name not in (given_id, side, *labels)]
    if settings.text:
        text = names.resolve("text", settings.text, list(columns), settings)
    else:
        open_to_text = [column for column in free if column.name not in (group, time)]
        text = _hinted_text(columns, settings) or guess_text(
            open_to_text, table.has_names, settings
        )
    text.sort(key=lambda name: not names.mentions(name, names.TITLE))
    others = [column for column in free if column.name not in text]
    return Layout(tuple(text), given_id or _guess_id(others, table.has_names), side, group, time)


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
