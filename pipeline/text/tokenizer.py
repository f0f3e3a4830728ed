"""Text to terms: words, less stop words, as stems, with their neighbours, and pieces."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from pipeline.errors import PipelineError
from pipeline.text.stop_words import ENGLISH, stop_words_of
from pipeline.text.words import Fold, normalise, term_words

Terms = Literal["words", "characters", "both"]
PIECE = "\t"  # starts a term that stands for its character n-grams, and sorts it before any word


@dataclass(frozen=True)
class Tokenizer:
    """Lower-cased words. Scripts without spaces give characters and pairs of characters."""

    stop_words: bool = True  # drop them
    digits: bool = False  # keep them
    stemmer: str | None = None  # "porter", or a Snowball language such as "english"
    ngrams: int = 1  # 2 adds pairs of neighbouring words, and so on
    title_weight: int = 1  # how many times the first line counts, if more lines follow
    emoji: bool = True  # keep them
    language: str | None = "english"  # of the stop words; None has none
    stop_list: str | None = None  # another language's, so that a saved model keeps the very list
    terms: Terms = "words"
    fold: Fold = "case"

    def __post_init__(self) -> None:
        if self.stop_list is None and self.language != "english":
            words = stop_words_of(self.language) if self.language else ()
            object.__setattr__(self, "stop_list", " ".join(sorted(words)))

    def __call__(self, text: str) -> list[str]:
        title, newline, _ = text.partition("\n")
        repeats = self.title_weight - 1 if newline else 0
        return self._terms(text) + (self._terms(title) * repeats if repeats else [])

    def _terms(self, text: str) -> list[str]:
        tokens = self.stems(text)
        phrases = [
            " ".join(tokens[start : start + length])
            for length in range(2, self.ngrams + 1)
            for start in range(len(tokens) - length + 1)
        ]
        return [*tokens, *phrases, *(PIECE + piece for piece in self.pieces(text))]

    def pieces(self, text: str) -> list[str]:
        """What lies between white space, whole: with its punctuation, digits and stop words."""
        return [] if self.terms == "words" else normalise(text, self.fold).split()

    def stems(self, text: str) -> list[str]:
        """The words that count, as they stand in terms."""
        tokens = [] if self.terms == "characters" else self.words(text)
        if self.stop_words:
            dropped = ENGLISH if self.stop_list is None else _as_set(self.stop_list, self.fold)
            tokens = [token for token in tokens if token not in dropped]
        return list(map(load_stemmer(self.stemmer), tokens)) if self.stemmer else tokens

    def words(self, text: str) -> list[str]:
        return term_words(text, self.digits, self.emoji, self.fold)


@cache
def _as_set(words: str, fold: Fold) -> frozenset[str]:
    return frozenset(normalise(words, fold).split())


@cache
def load_stemmer(name: str) -> Callable[[str], str]:
    from nltk.stem import SnowballStemmer

    if name not in SnowballStemmer.languages:
        raise PipelineError(
            f"tokenizer.stemmer={name} is unknown. "
            f"Choose one of {', '.join(SnowballStemmer.languages)}, or null."
        )
    return lru_cache(maxsize=1 << 18)(SnowballStemmer(name).stem)
