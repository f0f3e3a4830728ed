"""Texts as numbers, by looking up each piece between white space.

No rule for words looks across white space, and most pieces have been seen before. So the rules
run once per distinct piece, and a text costs little more than splitting it.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator
from threading import Lock
from typing import NamedTuple

import numpy as np

SLOT_BITS = 20  # the table takes 16 MB. Of two pieces that want one slot, the later stays.
MOST_NUMBERS = 4_000_000  # then the table starts afresh
LONGEST_KEPT = 64  # bytes
BYTES_IN_CACHE = 500_000  # the arrays for this much text fit the processor's cache

_ODD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


class Numbered(NamedTuple):
    numbers: np.ndarray  # of all the texts, one after another
    sizes: np.ndarray  # how many each text has

    @classmethod
    def of(cls, packed: list[bytes]) -> "Numbered":
        """From four bytes per number."""
        sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // 4
        return cls(np.frombuffer(b"".join(packed), np.uint32), sizes)

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def rows(self) -> np.ndarray:
        """Each number's text."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def positions(self) -> np.ndarray:
        """Each number's place in its text."""
        return np.arange(len(self.numbers)) - np.repeat(self.starts, self.sizes)

    def cut(self, most: int) -> "Numbered":
        if self.sizes.max(initial=0) <= most:
            return self
        return Numbered(self.numbers[self.positions < most], self.sizes.clip(max=most))


class PieceNumbers:
    """`convert` gives a piece's numbers, each below 2³². They are remembered by its 64-bit hash.

    `simplify` is a table for `bytes.translate`. It is applied to ASCII texts alone, and must not
    change their numbers: it only makes more pieces equal.
    """

    def __init__(self, convert: Callable[[str], Iterable[int]], simplify: bytes) -> None:
        self.convert, self.simplify = convert, simplify
        self.lock = Lock()
        self.clear()

    def clear(self) -> None:
        self.keys = np.zeros(1 << SLOT_BITS, np.uint64)
        self.spans = np.zeros(1 << SLOT_BITS, np.int64)  # a start in `numbers` << 32 | a size
        self.numbers = array("I")

    def of(self, texts: Iterable[str]) -> Numbered:
        parts = [self._of(batch) for batch in batches(texts, BYTES_IN_CACHE, BYTES_IN_CACHE)]
        return Numbered(*map(np.concatenate, zip(Numbered.of([]), *parts, strict=True)))

    def _of(self, texts: list[str]) -> Numbered:
        simplified = [
            text.encode().translate(self.simplify)
            if text.isascii()
            else text.encode(errors="surrogatepass")
            for text in texts
        ]
        joined = b" ".join([b"", *simplified, b" " * 8])
        starts, ends, keys = _split(joined)
        slots = (keys >> 64 - SLOT_BITS).view(np.int64)
        with self.lock:
            if len(self.numbers) > MOST_NUMBERS:
                self.clear()
            spans = self.spans.take(slots)
            unknown = np.flatnonzero((self.keys.take(slots) != keys) | (keys == 0))
            if len(unknown):
                # A piece that is too long to have a key is unlike every other.
                alike = np.where(keys[unknown], keys[unknown], unknown.view(np.uint64))
                _, first, which = np.unique(alike, return_index=True, return_inverse=True)
                new = unknown[np.sort(first)]
                spans[new] = self._converted(joined, starts[new], ends[new])
                spans[unknown] = spans[unknown[first]][which]
                self.keys[slots[new]], self.spans[slots[new]] = keys[new], spans[new]
            sizes = spans & 0xFFFFFFFF
            before = np.zeros(len(sizes) + 1, np.int64)
            np.cumsum(sizes, out=before[1:])
            places = np.repeat((spans >> 32) - before[:-1], sizes) + np.arange(before[-1])
            numbers = np.frombuffer(self.numbers, np.uint32).take(places)
        text_starts = np.cumsum([0, *(len(text) + 1 for text in simplified)])
        return Numbered(numbers, np.diff(before[np.searchsorted(starts, text_starts)]))

    def _converted(self, text: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        numbers, edges = self.numbers, [len(self.numbers)]
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            numbers.extend(self.convert(text[start:end].decode(errors="surrogatepass")))
            edges.append(len(numbers))
        return np.array(edges[:-1]) << 32 | np.diff(edges)


def _split(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each piece starts and ends, and its hash, or 0 if it is too long to keep.

    The text has a space before it and eight after it.
    """
    codes = np.frombuffer(text, np.uint8)
    is_space = (codes == 32) | (codes - 9 < 5)
    edges = np.flatnonzero(is_space[1:] != is_space[:-1])
    starts, ends = edges[::2] + 1, edges[1::2] + 1
    # The eight bytes from each place on. Spaces become zeros, which no piece then holds.
    eights = np.ndarray(len(text) - 7, "<u8", codes ^ 32, strides=1)

    def mixed(keys: np.ndarray | int, starts: np.ndarray, left: np.ndarray) -> np.ndarray:
        keys = (keys ^ eights[starts] & _FIRST_BYTES.take(left, mode="clip")) * _ODD
        return (keys ^ keys >> 32) * _ODD

    lengths = ends - starts
    keys, longer = mixed(0, starts, lengths), np.flatnonzero(lengths > 8)
    for done in range(8, LONGEST_KEPT, 8):
        if len(longer):
            left = lengths[longer] - done
            keys[longer] = mixed(keys[longer], starts[longer] + done, left)
            longer = longer[left > 8]
    keys[longer] = 0
    return starts, ends, keys


def ascii_table(words_of: Callable[[str], list[str]]) -> bytes:
    """Each ASCII character becomes the word that it is on its own, or else a space."""
    simplified = "".join("".join(words_of(chr(code))) or " " for code in range(128))
    return simplified.encode() + bytes(range(128, 256))


def batches(texts: Iterable[str], most: int, characters: int) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size > characters or len(batch) == most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
