"""A class's name as one more example of it, where the name is made of words."""

from collections import Counter
from collections.abc import Sequence

import regex

from pipeline.text.words import UNSPACED

MOST_SEARCHED = 3_000_000  # characters
_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{Lo}\p{M}]+")


def names_as_texts(classes: Sequence[str], texts: Sequence[str]) -> dict[str, str]:
    """`card_arrival` and `CardArrival` become "card arrival". `3`, `LABEL_3` and `xq` are left out.

    A name counts if it tells its class from the others, and the texts use one of its words.
    """
    phrases = {name: " ".join(_WORD.findall(name)).lower() for name in classes}
    bearers = Counter(phrases.values())
    written = " ".join(texts)[:MOST_SEARCHED].lower()
    used = {word for word in _WORD.findall(written) if len(word) > 2}

    def is_used(word: str) -> bool:
        return word in used or bool(UNSPACED.match(word) and word in written)

    return {
        name: phrase
        for name, phrase in phrases.items()
        if bearers[phrase] == 1 and any(map(is_used, phrase.split()))
    }
