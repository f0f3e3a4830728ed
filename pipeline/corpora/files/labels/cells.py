"""One label or several in a cell: "earn,acq" is two, and "Billing, other" is one."""

import ast
import re
from collections import Counter
from collections.abc import Collection

from pipeline.corpora.files import names
from pipeline.corpora.files.formats.annotations import names_in, printed_object
from pipeline.corpora.files.labels.spelling import label_key
from pipeline.corpora.files.options import SEPARATOR_NAMES, FileOptions
from pipeline.corpora.files.table import Cell, join_surrogates
from pipeline.errors import PipelineError

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
ITEM = re.compile(rf"{QUOTED}|-?\d++(?:\.\d++)?")
# As Python, JSON and NumPy print lists; NumPy has no commas.
LIST = re.compile(rf"[\[({{]\s*+(?:(?:{ITEM.pattern})\s*+,?\s*+)*+[\])}}]")
NUMPY_ITEM = re.compile(rf"(?<=[\[ ])np\.(?:\w+\(({ITEM.pattern})\)|(True|False)_)")
BARE_LIST = re.compile(r"\[[^\[\]]*\]")
CONJUNCTION = re.compile(r"(and|or|&) ")


def without_numpy(cell: str) -> str:
    """NumPy 2 prints the items of a list as np.int64(1) and np.True_."""
    return NUMPY_ITEM.sub(lambda item: item[1] or item[2], cell) if "np." in cell else cell


def split_list(cell: Cell) -> tuple[str, ...] | None:
    """The items of a list, or of a printed list; None for any other cell."""
    if not isinstance(cell, str):
        return cell
    if not LIST.fullmatch(cell := without_numpy(cell)):
        found = names_in(printed_object(cell))
        return found and tuple(join_surrogates(name).strip() for name in found)
    return tuple(filter(None, map(_unquote, ITEM.findall(cell))))


def split_cells(
    cells: Collection[Cell], column: str, settings: FileOptions, notes: list[str]
) -> tuple[dict[Cell, tuple[str, ...]], str | None]:
    """The labels in each distinct cell, and what parts them if that shows."""
    known = set(map(label_key, settings.known_labels or ()))
    whole = {cell for cell in cells if isinstance(cell, str) and label_key(cell) in known}
    if any(split_list(cell) for cell in cells if isinstance(cell, str) and cell not in whole):
        # As in our own files, where a class with a | in its name is written as a list.
        whole -= {cell for cell in whole if _between_known([cell], known) == "|"}
    lists = {cell: (cell,) if cell in whole else split_list(cell) for cell in cells}
    plain = {cell: str(cell) for cell, items in lists.items() if items is None}
    separator = settings.label_separator
    if all(map(BARE_LIST.fullmatch, plain.values())) and "," in "".join(plain.values()):
        plain, separator = {cell: text[1:-1] for cell, text in plain.items()}, separator or ","
    separator = separator or _between_known(plain.values(), known)
    separator = separator or _find_separator(list(plain.values()), column, settings)

    labels = {cell: items or () for cell, items in lists.items()}
    if separator not in (None, "none"):
        labels |= {cell: _parts(text, separator) for cell, text in plain.items()}
        notes.append(f"labels in a cell are parted by {separator!r}")
        return labels, separator
    labels |= {cell: (text,) for cell, text in plain.items()}
    doubtful = [text for text in plain.values() if re.search(r".[,;|#].", text)]
    if doubtful and separator is None:
        mark = next(mark for mark in doubtful[0][1:] if mark in ",;|#")
        key = settings.key("label_separator", SEPARATOR_NAMES[mark])
        notes.append(f"{doubtful[0]!r} is taken as one label; {key} would part it")
        return labels, "none"
    return labels, "none" if any(re.search("[,;|#]", cell) for cell in whole) else separator


def _between_known(cells: Collection[str], known: set[str]) -> str | None:
    def is_list(cell: str, separator: str) -> bool:
        return separator in cell and known.issuperset(map(label_key, _parts(cell, separator)))

    return next((it for it in "|;,#\n" if known and any(is_list(one, it) for one in cells)), None)


def _unquote(item: str) -> str:
    if item[0] not in "'\"":
        return item
    try:
        text = ast.literal_eval(item) if "\\" in item else item[1:-1]
    except (SyntaxError, ValueError):
        text = item[1:-1]
    return join_surrogates(str(text)).strip()


def _parts(text: str, separator: str | None) -> tuple[str, ...]:
    return tuple(part for piece in text.split(separator) if (part := piece.strip()))


def _find_separator(cells: list[str], column: str, settings: FileOptions) -> str | None:
    folded = sorted({cell.casefold() for cell in cells})
    is_plural = names.mentions(column, names.SEVERAL_LABELS)
    for separator in "|;,#\n ":
        verdict = _parts_labels(folded, separator, is_plural)
        if verdict is None:
            example = next(cell for cell in cells if len(_parts(cell, separator)) > 1)
            name = SEPARATOR_NAMES[separator]
            raise PipelineError(
                f"cannot tell whether {example!r} is one label or several. Set "
                f"{settings.key('label_separator', 'none')} for one, or "
                f"{settings.key('label_separator', name)} for several."
            )
        if verdict:
            return separator
    return None


def _parts_labels(cells: list[str], separator: str, is_plural: bool) -> bool | None:
    """True if the parts lead lives of their own: alone, or in other company. None if unclear."""
    split = {_parts(cell, separator) for cell in cells}
    joined = [parts for parts in split if len(parts) > 1]
    if not joined:
        return False
    pieces = {part for parts in joined for part in parts}
    seen = Counter(part for parts in split for part in set(parts))
    alone = sum((part,) in split for part in pieces) / len(pieces)
    recurring = sum(seen[part] > 1 for part in pieces) / len(pieces)

    if separator in " \n":
        if (is_plural and alone >= 0.5) or (separator == "\n" and alone >= 0.8):
            return True
        return None if len(joined) > (2 if alone >= 0.8 else 4) and alone >= 0.5 else False
    if any(CONJUNCTION.match(part) for part in pieces):
        return False
    if separator == "#" and any("# " in cell or " #" in cell for cell in cells):
        return False
    # In "Billing, other" and "Shipping, other", a qualifier recurs but never comes first.
    firsts = {parts[0] for parts in joined}
    moves = any(not firsts.isdisjoint(parts[1:]) for parts in joined)
    is_proven = len(joined) > 1 and recurring >= 0.6 and (alone == 1 or moves)
    if separator in ",;" and any(f"{separator} " in cell for cell in cells):
        if is_proven or (is_plural and recurring >= 0.5):
            return True
        return None if alone > 0.5 or (len(joined) > 2 and recurring > 0.25) else False
    if all(part.isdecimal() for part in pieces):
        is_half_stars = separator == "," and all(parts[1:] == ("5",) for parts in joined)
        return None if is_half_stars else True
    if is_proven or is_plural or alone:
        return True
    return False if separator == "#" and not recurring else None
