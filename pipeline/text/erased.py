"""Where dropping digits, stop words or emoji leaves a text empty, or equal to a different one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from scipy import sparse

from pipeline.text.tokenizer import Tokenizer

EXAMPLE_LENGTH = 50
_KEEPING = {
    "digits": ("digits", True),
    "stop words": ("stop_words", False),
    "emoji": ("emoji", True),
}


def erased(texts: Sequence[str], counts: sparse.csr_array, tokenizer: Tokenizer) -> list[str]:
    """A line for each kind of loss, with the setting that undoes it."""
    alike = defaultdict[int, dict[str, None]](dict)  # the texts that have the very same terms
    ordered = counts.sorted_indices()
    for text, (start, end) in zip(texts, pairwise(ordered.indptr), strict=True):
        terms = ordered.indices[start:end].tobytes() + ordered.data[start:end].tobytes()
        alike[hash(terms) if terms else 0][text] = None
    empty = list(alike.pop(0, ()))
    twins = [list(group) for group in alike.values() if len(group) > 1]

    lines = []
    for dropped, (key, value) in _KEEPING.items():
        if getattr(tokenizer, key) == value:
            continue
        keeping = replace(tokenizer, **{key: value}, ngrams=1)  # type: ignore[arg-type]
        remedy = f"tokenizer.{key}={str(value).lower()} keeps them."
        if emptied := list(filter(keeping, empty)):
            example = _shown(emptied[0])
            lines.append(
                f"Dropping {dropped} empties {_texts(len(emptied))}, such as {example}. {remedy}"
            )
        kinds = ({frozenset(Counter(keeping(t)).items()): t for t in group} for group in twins)
        if merged := [list(group.values()) for group in kinds if len(group) > 1]:
            example = " and ".join(map(_shown, merged[0][:2]))
            count = _texts(sum(map(len, merged)))
            lines.append(
                f"Dropping {dropped} makes {count} equal to another, such as {example}. {remedy}"
            )
    return lines


def _texts(count: int) -> str:
    return f"{count:,} texts" if count > 1 else f"{count} text"


def _shown(text: str) -> str:
    words = " ".join(text.split())
    return f'"{words[:EXAMPLE_LENGTH]}…"' if len(words) > EXAMPLE_LENGTH else f'"{words}"'
