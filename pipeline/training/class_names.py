"""A class's name and description as a text, which stands in for the documents that it lacks."""

from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Document
from pipeline.text.words import UNSPACED

MOST_SEARCHED = 3_000_000  # characters, for the words of class names
_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{Lo}\p{M}]+")


def class_texts(classes: Sequence[str], listed: ClassList) -> dict[str, str]:
    """`card_arrival` and `CardArrival` become "card arrival", followed by any description.

    A name counts if it is words that tell its class from the others, unlike `3` or `LABEL_3`.
    """
    phrases = {name: _as_words(name) for name in classes}
    bearers, texts = Counter(phrases.values()), {}
    for name, phrase in phrases.items():
        parts = [phrase if bearers[phrase] == 1 else "", listed.descriptions.get(name, "")]
        if text := ": ".join(filter(None, parts)):
            texts[name] = text
    return texts


def used_in(texts: Sequence[str], phrases: dict[str, str]) -> dict[str, str]:
    """Those of the phrases that share a word with the texts."""
    written = " ".join(texts)[:MOST_SEARCHED].lower()
    used = {word for word in _WORD.findall(written) if len(word) > 2}

    def is_used(word: str) -> bool:
        return word in used or bool(UNSPACED.match(word) and word in written)

    return {name: it for name, it in phrases.items() if any(map(is_used, _as_words(it).split()))}


def stand_ins(lacking: Iterable[str], listed: ClassList) -> list[Document]:
    """Documents for classes that have none, made of all that the list says of each."""
    texts, documents = class_texts(listed.names, listed), []
    for name in lacking:
        own = [texts.get(name, name), _as_words(name) or name, listed.descriptions.get(name, "")]
        own += map(_as_words, listed.also.get(name, ()))
        documents += [Document("", text, (name,)) for text in dict.fromkeys(own) if text]
    return documents


def _as_words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()
