"""What a column's name says about it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError

BODY = frozenset(
    {"text", "texts", "body", "content", "contents", "message", "review", "description"}
    | {"comment", "sentence", "document", "tweet", "abstract", "narrative", "question"}
    | {"article", "utterance", "query", "post", "feedback", "data"}
)
TITLE = frozenset({"title", "subject", "headline", "summary"})
SEVERAL_LABELS = frozenset({"labels", "classes", "categories", "topics", "tags", "genres"})
LABEL = SEVERAL_LABELS | {"label", "class", "category", "topic", "tag", "genre", "target"}
LABEL |= {"intent", "sentiment"}
ID = frozenset({"id", "uid", "uuid", "guid", "idx", "docid"})

# Starts the name of a column that holds what annotators chose in Label Studio.
ANNOTATED = "annotations."


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """("review", "text") for reviewText, review_text, "Review text (2)" or data.review_text."""
    last = re.sub(r" \(\d+\)$", "", name).rstrip(".").rpartition(".")[2]
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last).casefold()))


def is_called(name: str, known: frozenset[str] | set[str]) -> bool:
    return " ".join(words(name)) in known


def mentions(name: str, known: frozenset[str]) -> bool:
    return not known.isdisjoint(words(name))


def is_id(name: str) -> bool:
    return not ID.isdisjoint(words(name)[-1:])


def match(wanted: str, columns: Sequence[str]) -> str | None:
    """The column of that name, in any case, and with or without the path of a nested key."""
    if wanted in columns:
        return wanted
    plain = wanted.strip().casefold()
    found = [name for name in columns if name.casefold() == plain]
    found = found or [name for name in columns if name.casefold().endswith(f".{plain}")]
    return found[0] if len(found) == 1 else None


def resolve(
    setting: str, wanted: Sequence[str], columns: Sequence[str], settings: FileOptions
) -> list[str]:
    """The columns that a setting names, or numbers from 1."""
    if len(wanted) == 1 and not match(wanted[0], columns):
        wanted = wanted[0].split(",")
    found = []
    for name in wanted:
        column = match(name, columns)
        if column is None and name.isdecimal() and 1 <= int(name) <= len(columns):
            column = columns[int(name) - 1]
        if column is None:
            raise PipelineError(
                f"{settings.key(setting, name)} names no column. Give a name, or a number from 1; "
                f"the columns are {listing(columns, 30)}."
            )
        found.append(column)
    return list(dict.fromkeys(found))
