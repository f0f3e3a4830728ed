"""Texts as the units that n-grams are made of: words, by their CRC-32, or characters."""

from functools import lru_cache
from itertools import compress
from typing import NamedTuple
from zlib import crc32

import numpy as np

from pipeline.models.base.jit import compiled
from pipeline.text.pieces import Numbered, PieceNumbers, ascii_table
from pipeline.text.words import Fold, ngram_words, normalise

ENDS = np.array([crc32(b" start"), crc32(b" end")], np.uint32)
NO_WORD, LETTER, DIGIT, ALONE = range(4)  # a run of letters or of digits is one word
_ONES = 0xFFFFFFFF
_CRC_STEPS = np.array([crc32(bytes([byte]), _ONES) ^ _ONES for byte in range(256)], np.uint32)


def word_units(
    texts: list[str], fold: Fold, digits: bool, prefix: int | None, punctuation: bool
) -> Numbered:
    """A number for each word, cut to `prefix` letters, and for each end of a text."""
    rules, is_ascii = _rules(fold, digits, prefix, punctuation), list(map(str.isascii, texts))
    plain = list(compress(texts, is_ascii))
    joined = np.frombuffer(" ".join([*plain, ""]).encode().translate(rules.simplify), np.uint8)
    lengths = np.fromiter(map(len, plain), np.int64, len(plain)) + 1
    words = Numbered(*_ascii_words(joined, lengths, rules.kinds, prefix or len(joined)))
    if len(plain) < len(texts):
        others = rules.pieces.of(text for text in texts if not text.isascii())
        words = _interleaved(words, others, np.array(is_ascii))
    ends = np.column_stack([words.starts, words.starts + words.sizes]).ravel()
    return Numbered(np.insert(words.numbers, ends, np.tile(ENDS, len(texts))), words.sizes + 2)


def character_units(texts: list[str], fold: Fold, digits: bool) -> Numbered:
    """Code points, with one space between words and at each end."""
    spaced = (f" {' '.join(normalise(text, fold, digits).split())} " for text in texts)
    return Numbered.of([text.encode("utf-32-le", errors="replace") for text in spaced])


class _Rules(NamedTuple):
    pieces: PieceNumbers  # for any text
    # For ASCII: what each character becomes, and the kind of each that is left.
    simplify: bytes
    kinds: np.ndarray


@lru_cache(maxsize=16)
def _rules(fold: Fold, digits: bool, prefix: int | None, punctuation: bool) -> _Rules:
    def words(piece: str) -> list[bytes]:
        return ngram_words(normalise(piece, fold, digits), prefix, punctuation)

    def kind(it: str) -> int:
        return LETTER if it.isalpha() else DIGIT if it.isdigit() else ALONE * (it != " ")

    table = ascii_table(lambda character: list(map(bytes.decode, words(character))))
    kinds = np.array(list(map(kind, map(chr, range(128)))), np.uint8)
    return _Rules(PieceNumbers(lambda piece: map(crc32, words(piece)), table), table, kinds)


@compiled()
def _ascii_words(
    text: np.ndarray, lengths: np.ndarray, kinds: np.ndarray, prefix: int
) -> tuple[np.ndarray, np.ndarray]:
    """Of texts that follow one another, each ending in a space."""
    numbers, sizes = np.empty(len(text) + 1, np.uint32), np.empty(len(lengths), np.int64)
    crc, count, letters, start, before = np.uint32(_ONES), np.uint64(0), 0, 0, np.uint8(NO_WORD)
    for row, length in enumerate(lengths):
        first = count
        for byte in text[start : start + length]:
            # Always write and sometimes advance: where a word ends is a coin toss.
            kind = kinds[byte]
            is_new = (kind != before) | (kind == ALONE)
            numbers[count] = ~crc
            count += np.uint64(is_new & (before != NO_WORD))
            crc |= np.uint32(-np.int32(is_new))
            letters = letters * (not is_new) + 1
            longer = np.uint32(_CRC_STEPS[np.uint8(crc ^ byte)] ^ crc >> np.uint32(8))
            crc ^= (crc ^ longer) & np.uint32(-np.int32(letters <= prefix))
            crc, before = np.uint32(crc), kind
        sizes[row], start = count - first, start + length
    return numbers[:count].copy(), sizes


def _interleaved(first: Numbered, second: Numbered, is_first: np.ndarray) -> Numbered:
    sizes = np.empty(len(is_first), np.int64)
    sizes[is_first], sizes[~is_first] = first.sizes, second.sizes
    numbers, from_first = np.empty(sizes.sum(), np.uint32), np.repeat(is_first, sizes)
    numbers[from_first], numbers[~from_first] = first.numbers, second.numbers
    return Numbered(numbers, sizes)
