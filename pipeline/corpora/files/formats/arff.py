"""Weka's ARFF, dense or sparse. SciPy's reader has no string attributes."""

import re
from collections.abc import Iterator

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.table import MALFORMED, Cell, FileTable, Row, join_surrogates
from pipeline.errors import PipelineError

QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
# Commas and spaces both part values; a comment or an instance's {weight} ends them.
TOKEN = re.compile(rf"""({QUOTED}|[^\s,'"%{{}}][^\s,%{{}}]*+)|[%{{}}].*|(['"])""")
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(source: Source) -> FileTable:
    lines = (
        (number, stripped)
        for number, line in enumerate(source.lines(), 1)
        if (stripped := line.strip()) and not stripped.startswith("%")
    )
    defaults = _read_attributes(lines)
    rows = (_row(number, line, defaults) for number, line in lines)
    return FileTable(f"ARFF, {source.describe_encoding()}", rows)


def _read_attributes(lines: Iterator[tuple[int, str]]) -> dict[str, str]:
    """Each attribute's name, and the value that it has where a sparse row leaves it out."""
    defaults: dict[str, str] = {}
    has_text = False
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if not (attribute := ATTRIBUTE.match(line)):
            continue
        name, kind = _value(attribute[1]), attribute[2].lower()
        if kind.startswith("relational"):
            raise PipelineError(f"line {number} declares a relational attribute. Flatten it.")
        if kind.startswith("{"):
            defaults[name] = (_values(attribute[2][1:]) or [""])[0]
        else:
            defaults[name] = "" if kind.startswith("string") else "0"
        has_text |= kind.startswith("string")
        limits.check_columns(len(defaults))
    else:
        raise PipelineError("it has no @data line, so it is not a whole ARFF file.")
    if not has_text:
        raise PipelineError(
            "it has no string attribute, so no text. Give the documents as they were before "
            "any filter made numbers of them."
        )
    return defaults


def _row(number: int, line: str, defaults: dict[str, str]) -> Row:
    names = list(defaults)
    is_sparse = line.startswith("{")
    values = _values(line.removeprefix("{"))
    if values is None:
        return Row(number, {}, MALFORMED)
    cells: dict[str, Cell] = dict(defaults)
    try:
        if is_sparse:
            names, values = [names[int(index)] for index in values[::2]], values[1::2]
        cells.update(zip(names, values, strict=True))
    except (IndexError, ValueError):
        return Row(number, {}, MALFORMED)
    return Row(number, cells)


def _values(line: str) -> list[str] | None:
    """None if a quote is never closed."""
    values = []
    for token in TOKEN.finditer(line):
        if token[2]:
            return None
        if token[1]:
            values.append(_value(token[1]))
    return values


def _value(token: str) -> str:
    if token[0] not in "'\"":
        return "" if token == "?" else token
    return join_surrogates(ESCAPE.sub(_unescape, token[1:-1]))


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else ESCAPED.get(code, code)
