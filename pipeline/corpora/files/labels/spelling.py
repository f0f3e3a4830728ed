"""One spelling for labels that differ only in case, spaces or Unicode form."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from pipeline.corpora.files.table import listing


def merge_spellings(
    labels: Iterable[str], classes: Sequence[str], notes: list[str]
) -> dict[str, str]:
    """Each label's spelling: the one in a model's `classes`, or else the commonest."""
    known = {label_key(name): name for name in classes}
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for label, _ in Counter(labels).most_common():
        groups[label_key(label)].append(label)
    spelling: dict[str, str] = {}
    for key, group in groups.items():
        kept = tidy(group[0])
        spelling |= dict.fromkeys(group, known.get(key, kept))
        if len(group) > 1:
            others = listing(repr(label) for label in group if label != kept)
            notes.append(f"merged labels: {others} into {kept!r}")
    for key, group in groups.items():
        if (twin := re.sub(r"\.$|(?<=\d)[.,]0+$", "", key)) != key and twin in groups:
            notes.append(f"{group[0]!r} and {groups[twin][0]!r} are kept as two labels")
    return spelling


def label_key(label: str) -> str:
    return " ".join(tidy(label, "NFKC").casefold().split())


def tidy(label: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Without outer spaces, or the invisible padding of fixed-width exports and web pages."""
    return unicodedata.normalize(form, label).strip("\0\u200b\ufeff ").strip() or label
