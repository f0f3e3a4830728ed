"""What the user said about a file, checked and in one form."""

import io
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pipeline.errors import PipelineError
from pipeline.utils.arguments import list_items, quoted, unquoted

Columns = str | int | Sequence[str | int] | None

FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "fasttext", "arff", "lines")
DATE_ORDERS = ("dmy", "mdy", "ymd")

# A bare comma on the command line starts a sweep, so separators also go by name.
SEPARATORS = {"comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|", "hash": "#", "space": " "}
SEPARATORS["newline"] = "\n"
SEPARATOR_NAMES = {character: name for name, character in SEPARATORS.items()}


@dataclass(frozen=True)
class FileOptions:
    """None, or no columns, means "work it out"."""

    text: tuple[str, ...] = ()
    label: tuple[str, ...] = ()
    id: str | None = None
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | int | None = None
    sheet: str | None = None
    label_separator: str | None = None
    empty_labels: str | None = None
    side: str | None = None
    group: str | None = None
    time: str | None = None
    date_order: str | None = None
    answers: tuple[str, ...] = ()  # a file may lack these, and its answers are then missing
    columns: tuple[str, ...] = ()  # to learn from, beside the text
    ignore: tuple[str, ...] = ()
    # Where labels may be lacking, a column is only taken for them if it holds some of these, or is
    # named so. None means that the file must have labels.
    known_labels: tuple[str, ...] | None = None
    has_known_header: bool = False  # or none: only a row with one of `text_hint` can be it
    one_of_several: bool = False  # files, which need not all have the columns that were named
    # Columns that the training file used, preferred where they exist.
    text_hint: tuple[str, ...] = ()
    label_hint: tuple[str, ...] = ()
    unused_hint: tuple[str, ...] = ()
    likely_groups: tuple[str, ...] = ()
    label_form: str | None = None  # the training file's: "vectors", "answers" or "plain"
    class_names: tuple[str, ...] = ()  # for numbers or positions, where the file itself has none
    json_key: str | None = None  # of the one side to read from a JSON file that holds several
    labels_apart: bool = False  # so the file may be bare lines of text
    prefix: str = "data."
    streaming: bool = False
    for_model: bool = False  # a trained one, which must get the columns in `text_hint`
    takes_text_key: bool = True  # if not, the only way to choose a column is to rename it

    @classmethod
    def parse(cls, **given: Any) -> Self:
        """Accept values as a command line gives them: numbers, strings or lists."""
        parsed: dict[str, Any] = {
            name: _PARSERS[name](value) if name in _PARSERS else value
            for name, value in given.items()
            if value is not None
        }
        settings = cls(**parsed)
        settings._check()
        return settings

    def key(self, name: str, value: object = "") -> str:
        """A setting as the user types it in a shell, for messages."""
        typed = self._typed(value) if name.rpartition("_")[2] != "path" else value
        setting = f"{self.prefix}{name}={typed}"
        if re.fullmatch(r"[\w.,=/@:+-]*", setting):
            return setting
        return shlex.quote(setting) if re.search(r'["$`!\\]', setting) else f'"{setting}"'

    def _typed(self, value: object) -> str:
        if isinstance(value, list):
            return f"[{','.join(map(self._typed, value))}]"
        is_plain = re.fullmatch(r"(?!null$)[\w. /-]*", text := str(value), re.ASCII | re.IGNORECASE)
        return text if is_plain else quoted(text)

    def _check(self) -> None:
        if self.format not in (None, *FORMATS):
            raise self._wrong("format", f"one of {', '.join(FORMATS)}")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise self._wrong("separator", "one character, or comma, tab, semicolon or pipe")
        if self.date_order not in (None, *DATE_ORDERS):
            raise self._wrong("date_order", "dmy, mdy or ymd")
        if self.empty_labels not in (None, "no_class", "unlabelled"):
            raise self._wrong("empty_labels", "no_class or unlabelled")
        if self.label_separator == "":
            raise self._wrong("label_separator", "a separator, or none")
        is_line = isinstance(self.header, int) and self.header > 0
        if not (is_line or self.header is None or self.header is False):
            raise self._wrong("header", "true, false or the header's line number, from 1")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise self._wrong("encoding", "an encoding such as utf-8 or cp1252") from None

    def _wrong(self, name: str, expected: str) -> PipelineError:
        return PipelineError(f"{self.prefix}{name}={getattr(self, name)} must be {expected}.")


def _names(value: object) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(str(name) for name in value)
    items = list_items(str(value))
    return (str(value),) if items is None else tuple(map(unquoted, items))


def _separator(value: object) -> str:
    return {**SEPARATORS, "\\t": "\t", "\\n": "\n", "none": "none"}.get(
        str(value).lower(), str(value)
    )


def _header(value: object) -> object:
    if isinstance(value, str) and value.isdecimal():
        return int(value)
    return {"true": True, "false": False}.get(str(value).lower(), value)


_PARSERS: dict[str, Callable[[object], object]] = {
    **dict.fromkeys(("text", "label", "text_hint", "answers", "columns", "ignore"), _names),
    **dict.fromkeys(("id", "side", "group", "time", "sheet", "encoding"), str),
    **dict.fromkeys(("separator", "label_separator"), _separator),
    "format": lambda value: str(value).lower(),
    "header": _header,
}
