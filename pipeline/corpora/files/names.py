"""What a column's name says about it."""

import re
import unicodedata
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
LABEL |= {"intent", "intents", "sentiment"}
FLAG_SET = LABEL | {"cats"}  # of an object with a 0 or 1 for each class, as spaCy has
ID = frozenset({"id", "uid", "uuid", "guid", "idx", "docid"})
# What somebody wrote back, which gives the label away and is not there when a document is new.
REPLY = frozenset({"reply", "replies", "response", "answer", "resolution", "solution"})
REPLY |= {"agent"}
TEXT = frozenset({"text", "body", "content", "message", "description", "narrative"})
ANNOTATOR = frozenset({"annotator", "rater", "worker", "labeler", "labeller", "coder", "reviewer"})
PERSON = frozenset({"name", "author", "user", "customer"})
GROUP = frozenset({"customer", "client", "user", "username", "author", "sender", "from", "account"})
GROUP |= {"requester", "reporter", "patient", "speaker", "email", "thread", "conversation"}
GROUP |= {"session", "dialogue", "group", "consumer", "member"}
MEASURE = frozenset({"age", "count", "score", "rating", "date", "time", "type", "followers"})
DATE_PART = frozenset({"year", "month", "day", "weekday", "hour", "minute", "second"})
SUGGESTED = re.compile(r"^suggestions\.|[.-]suggestion([.-]|$)")
SIDES = {
    "train": "train|training",
    "test": "test|testing",
    "validation": "dev|val|valid|validation|eval",
}
SIDE = re.compile(
    "|".join(f"(?P<{side}>{spellings})" for side, spellings in SIDES.items()), re.IGNORECASE
)

# Starts the name of a column that holds what annotators chose in a labelling tool.
ANNOTATED = "annotations."


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """("review", "text") for reviewText, review_text, "Review text (2)" or data.review_text."""
    path, _, last = without_number(name).rstrip(".").rpartition(".")
    if last in ("name", "value", "nodes", "edges") and mentions(path, LABEL):
        return words(path)
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last).casefold()))


def without_number(name: str) -> str:
    """The name that a repeated column had, before we or pandas numbered it."""
    return re.sub(r"(?<=\D)( \(\d+\)|\.\d+)$", "", name)


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"(Unnamed: )?\d+", name))


def is_called(name: str, known: frozenset[str] | set[str]) -> bool:
    return " ".join(words(name)) in known


def mentions(name: str, known: frozenset[str]) -> bool:
    return not known.isdisjoint(words(name))


def is_id(name: str) -> bool:
    return not ID.isdisjoint(words(name)[-1:])


def flag_set(name: str) -> str:
    """The start of a nested name such as cats.billing, whose rest is a class; else nothing."""
    path = name.split(".")
    ends = (end for end in range(1, len(path)) if mentions(path[end - 1], FLAG_SET))
    return "".join(f"{part}." for part in path[: next(ends, 0)])


def side_called(name: str) -> str | None:
    bare = re.sub(r"(?i)[-_ ]?(set|data|split)$", "", name.strip())
    return found.lastgroup if (found := SIDE.fullmatch(bare)) else None


def match(wanted: str, columns: Sequence[str]) -> str | None:
    """The column of that name, in any case, and with or without the path of a nested key."""
    if wanted in columns:
        return wanted
    plain = _folded(wanted).removesuffix(".choices")
    found = [name for name in columns if _folded(name) == plain]
    found = found or [name for name in columns if _folded(name).endswith(f".{plain}")]
    return found[0] if len(found) == 1 else None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def match_or_number(wanted: str, columns: Sequence[str]) -> str | None:
    found = match(wanted, columns)
    if found is None and wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    return found


def resolve(
    setting: str, wanted: Sequence[str], columns: Sequence[str], settings: FileOptions
) -> list[str]:
    """The columns that a setting names, or numbers from 1."""
    if bracketed := match(f"[{','.join(wanted)}]", columns):  # a name that only looks like a list
        return [bracketed]
    if len(wanted) == 1 and not match(wanted[0], columns):
        wanted = wanted[0].split(",")
    found = []
    for name in wanted:
        if (column := match_or_number(name, columns)) is None:
            raise PipelineError(
                f"{settings.key(setting, name)} names no column. Give a name, or a number from 1; "
                f"the columns are {listing(columns, 30)}."
            )
        found.append(column)
    return list(dict.fromkeys(found))
