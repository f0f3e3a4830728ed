"""Names and paths on a command line: lists of them, and the quotes that Hydra's grammar has."""

import re

_QUOTED = re.compile(r"""\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\s*""", re.DOTALL)


def quoted(text: str) -> str:
    """Text that Hydra will take literally."""
    escaped = re.sub(r"(\\*)('|\$\{)", r"\1\1\\\2", text)
    return "'" + re.sub(r"(\\+)$", r"\1\1", escaped) + "'"


def is_quoted(typed: str) -> bool:
    return bool(_QUOTED.fullmatch(typed))


def unquoted(typed: str) -> str:
    """The reverse of `quoted`, for either kind of quote. Other text stays as it is."""
    if not is_quoted(typed):
        return typed
    quote, inside = typed.strip()[0], typed.strip()[1:-1]
    escapes = rf"(\\+)({quote}|\$\{{|\Z)"
    return re.sub(escapes, lambda found: "\\" * (len(found[1]) // 2) + found[2], inside)


def list_items(typed: str) -> list[str] | None:
    """The items of [a,b], with their quotes. None for other text, such as `[EUR] price [net]`."""
    if not (typed.startswith("[") and typed.endswith("]")):
        return None
    items = split_commas(typed[1:-1])
    closes_early = any(re.match(r"[^\[]*\]", item) for item in items if not is_quoted(item))
    return None if closes_early else items


def split_commas(typed: str) -> list[str]:
    """At each comma that lies outside an item's quotes, parentheses and brackets."""
    items, start, at, depth = [], 0, 0, 0
    while at < len(typed):
        opens_item = at == start or typed[at - 1] in "[,"
        if opens_item and (found := _QUOTED.match(typed, at)):
            at = found.end()
            continue
        if typed[at] in "([":
            depth += 1
        elif typed[at] in ")]":
            depth = max(depth - 1, 0)
        elif typed[at] == "," and not depth:
            items.append(typed[start:at].strip())
            start = at + 1
        at += 1
    return [*items, typed[start:].strip()]
