"""Cutting text into words, in any script, with no downloaded data.

Saved models depend on these rules, so a change to one needs a setting that keeps the old rule.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import regex

# Which spellings become one. Each does all that the one before it does.
Fold = Literal["nothing", "lower", "case", "accents"]

# Marks that writers may leave out, such as Arabic and Hebrew vowels, and signs that don't show. The
# vowel and tone signs of South and Southeast Asia belong to their own scripts, and stay.
_OPTIONAL = regex.compile(
    r"[[\p{Mn}&&[\p{Inherited}\p{Arabic}\p{Hebrew}\p{Syriac}]]--\p{ccc=Kana_Voicing}]"
    r"|[\p{ccc=Nukta}--\p{Myanmar}]|[\N{ARABIC TATWEEL}\p{Surrogate}]"
    r"|[\p{Default_Ignorable_Code_Point}--[\u200b\u200d]]|\u200d(?!\p{Extended_Pictographic})",
    regex.V1,
)

_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# The long-vowel mark belongs to no single script.
_UNSPACED_LETTER = rf"[[{_UNSPACED_SCRIPTS}ー]&&[\p{{L}}\p{{M}}]]"
UNSPACED = regex.compile(f"{_UNSPACED_LETTER}+", regex.V1)
_CHARACTER = regex.compile(r"\X")  # a letter with its combining marks
_SIGNS = regex.compile(r"\+\+|[+#](?![\p{Latin}\d])")
_ZEROS = str.maketrans("123456789", "0" * 9)

# By whether digits are kept. Here and below, ASCII is several times faster with the same result.
_ASCII_TERM = {False: re.compile("[a-z]+"), True: re.compile("[a-z0-9]+")}
_FLAG, _PICTURE = r"\p{Regional_Indicator}{2}", r"[\p{Extended_Pictographic}--[©®]]"
EMOJI = regex.compile(rf"{_FLAG}|{_PICTURE}(?:\u200d{_PICTURE})*", regex.V1)
_EMOJI_STYLE = regex.compile(r"[\ufe0e\ufe0f\p{Emoji_Modifier}]")  # a skin tone is no other word
_TERM = {
    (digits, emoji): regex.compile(
        rf"{_UNSPACED_LETTER}+|[[{start}]--{_UNSPACED_LETTER}]"
        rf"[[{start}\p{{M}}\u200c\u200d]--{_UNSPACED_LETTER}]*"
        + (f"|{EMOJI.pattern}" if emoji else ""),
        regex.V1,
    )
    for digits, start in ((False, r"\p{L}"), (True, r"\p{L}\p{N}"))
    for emoji in (False, True)
}

# By whether a punctuation mark counts as a word. The category So holds the emoji.
_UNIT = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED_SCRIPTS}]]+|\d+|[\p{{L}}\p{{So}}]\p{{M}}*"
_ASCII_UNIT = {
    False: re.compile(rb"[A-Za-z]+|[0-9]+"),
    True: re.compile(rb"[A-Za-z]+|[0-9]+|[^\x00-\x20]"),
}
_ANY_UNIT = {
    False: regex.compile(_UNIT, regex.V1),
    True: regex.compile(rf"{_UNIT}|[^\s\x00-\x20]", regex.V1),
}


def normalise(text: str, fold: Fold = "lower", digits: bool = True) -> str:
    """Without `digits` every digit becomes 0, which keeps the shape of a number."""
    is_ascii = text.isascii()
    text = text if is_ascii else unicodedata.normalize("NFKC", text)
    if fold in ("case", "accents") and not is_ascii:
        # By way of capitals, so that the Turkish ı meets the I that it is written as.
        text = unicodedata.normalize("NFD" if fold == "accents" else "NFC", text.upper().casefold())
        text = unicodedata.normalize("NFC", _OPTIONAL.sub("", text))
    elif fold != "nothing":
        text = text.lower()
    return text if digits else text.translate(_ZEROS)


def term_words(text: str, digits: bool, emoji: bool, fold: Fold) -> list[str]:
    """Words that each stand alone. A script without spaces gives characters and their pairs."""
    if text.isascii():
        return _ASCII_TERM[digits].findall(text.lower())
    text = normalise(_EMOJI_STYLE.sub("", text) if emoji else text, fold)
    return [word for run in _TERM[digits, emoji].findall(text) for word in _segment(run)]


def written_words(text: str) -> list[str]:
    """Its words in lower case, but otherwise as written, to show to people."""
    return term_words(text.replace("İ", "i"), digits=True, emoji=True, fold="lower")


def word_places(text: str) -> tuple[str, dict[str, list[tuple[int, int]]]]:
    """The text in its normal form, and where each of its written words stands in that.

    A word keeps the signs of c++ and c#.
    """
    text, places = normalise(text, "nothing"), defaultdict(list)
    for found in _TERM[True, True].finditer(text):
        start, end = found.span()
        if UNSPACED.match(found[0]):
            ends = [start, *(it.end() for it in _CHARACTER.finditer(text, start, end))]
            spans = [*pairwise(ends), *zip(ends, ends[2:], strict=False)]
        else:
            spans = [(start, signs.end() if (signs := _SIGNS.match(text, end)) else end)]
        for start, end in spans:
            places[text[start:end].replace("İ", "i").lower()].append((start, end))
    return text, places


def ngram_words(text: str, prefix: int | None, punctuation: bool) -> list[bytes]:
    """Words in order, cut to `prefix` letters, for n-grams to join.

    So a number, an emoji and each character of a script without spaces is a word of its own.
    """
    if text.isascii():
        words = _ASCII_UNIT[punctuation].findall(text.encode())
        return [word[:prefix] for word in words] if prefix else words
    return [word[:prefix].encode(errors="replace") for word in _ANY_UNIT[punctuation].findall(text)]


def _segment(run: str) -> Iterator[str]:
    if not UNSPACED.match(run):
        yield run
        return
    characters = _CHARACTER.findall(run)
    yield from characters
    yield from map(str.__add__, characters, characters[1:])
