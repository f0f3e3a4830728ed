"""Text to tokens, in any script, with no downloaded data."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import regex

from pipeline.errors import PipelineError
from pipeline.text.stop_words import ENGLISH

# Scripts that put no spaces between words. The long-vowel mark belongs to no single script.
_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&[\p{L}\p{M}]]"
)
UNSPACED = regex.compile(f"{_UNSPACED}+", regex.V1)
_CHARACTER = regex.compile(r"\X")  # a letter with its combining marks
_ASCII_WORD = {False: re.compile("[a-z]+"), True: re.compile("[a-z0-9]+")}
_WORD = {
    digits: regex.compile(
        rf"{_UNSPACED}+|[[{start}]--{_UNSPACED}][[{start}\p{{M}}\u200c\u200d]--{_UNSPACED}]*",
        regex.V1,
    )
    for digits, start in ((False, r"\p{L}"), (True, r"\p{L}\p{N}"))
}


@dataclass(frozen=True)
class Tokenizer:
    """Lower-cased words. Scripts without spaces give characters and pairs of characters."""

    stop_words: bool = True  # drop them
    digits: bool = False  # keep them
    stemmer: str | None = None  # "porter", or a Snowball language such as "english"
    ngrams: int = 1  # 2 adds pairs of neighbouring words, and so on
    title_weight: int = 1  # how many times the first line counts, if more lines follow

    def __call__(self, text: str) -> list[str]:
        title, newline, _ = text.partition("\n")
        repeats = self.title_weight - 1 if newline else 0
        return self._terms(text) + (self._terms(title) * repeats if repeats else [])

    def _terms(self, text: str) -> list[str]:
        tokens = self.words(text)
        if self.stop_words:
            tokens = [token for token in tokens if token not in ENGLISH]
        if self.stemmer:
            tokens = list(map(load_stemmer(self.stemmer), tokens))
        return tokens + [
            " ".join(tokens[start : start + length])
            for length in range(2, self.ngrams + 1)
            for start in range(len(tokens) - length + 1)
        ]

    def words(self, text: str) -> list[str]:
        if text.isascii():  # several times faster, and the same result
            return _ASCII_WORD[self.digits].findall(text.lower())
        runs = _WORD[self.digits].findall(unicodedata.normalize("NFKC", text).lower())
        return [word for run in runs for word in _segment(run)]


def _segment(run: str) -> Iterator[str]:
    if not UNSPACED.match(run):
        yield run
        return
    characters = _CHARACTER.findall(run)
    yield from characters
    yield from map(str.__add__, characters, characters[1:])


@cache
def load_stemmer(name: str) -> Callable[[str], str]:
    from nltk.stem import SnowballStemmer

    if name not in SnowballStemmer.languages:
        raise PipelineError(
            f"tokenizer.stemmer={name} is unknown. "
            f"Choose one of {', '.join(SnowballStemmer.languages)}, or null."
        )
    return lru_cache(maxsize=1 << 18)(SnowballStemmer(name).stem)
