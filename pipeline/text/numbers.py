"""Numbers as spreadsheets and people write them: 12,5 and 1.234,56 and €1,200."""

import re
import unicodedata
from collections.abc import Iterable
from math import isfinite, nan

LONGEST = 50  # characters
_AROUND = re.compile(r"^[a-z]{3} | [a-z]{3}$|[\s'’$€£¥₹₽%]")  # the first two are as EUR
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?", re.ASCII)


def number_in(cell: str, thousands: str = "") -> float:
    """NaN if it is none. Only 1,234 and 1.234 depend on `thousands`, the column's own mark."""
    text = _bare(cell)
    if (grouped := _GROUPED.fullmatch(text)) and (_is_plain(grouped) or grouped[1] == thousands):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) and isfinite(float(text)) else nan


def thousands_mark(cells: Iterable[str]) -> str:
    """Whether 1,234 or 1.234 is over a thousand in this column, by the light of its other cells."""
    texts = list(map(_bare, cells))
    grouped = list(filter(None, map(_GROUPED.fullmatch, texts)))
    if plain := next(filter(_is_plain, grouped), None):
        return plain[1]
    others = [it for it in texts if not _GROUPED.fullmatch(it) and isfinite(number_in(it))]
    for mark, other in (",.", ".,"):
        own = [it[0] for it in grouped if it[1] == mark]
        if own and not any(mark in text for text in others):
            # Whoever writes 850 and not 850.000 would not write 1.200 for 1.2.
            is_padded = others and any(text.endswith("0") for text in own)
            if is_padded or any(other in text for text in others):
                return mark
    return ""


def _bare(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).lower() if len(cell) <= LONGEST else ""
    return _AROUND.sub("", text).replace("−", "-")


def _is_plain(grouped: re.Match[str]) -> bool:
    """A mark that comes twice, or before the other kind, can't be a decimal one."""
    return bool(grouped[2] or grouped[3])
