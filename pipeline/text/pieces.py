"""Texts as numbers, by looking up each piece between white space.

No rule for words looks across white space, and most pieces have been seen before. So the rules
run once per distinct piece, and a text costs little more than splitting it.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

MOST_PIECES = 200_000  # about 30 MB; then the table starts afresh
LONGEST_KEPT = 60  # bytes
FEWEST_BYTES_FOR_ARROW = 50_000  # it is twice as fast as Python, but takes time to import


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


class PieceNumbers(dict[bytes, bytes]):
    """`convert` gives a piece's numbers, each below 2³².

    `simplify` is a table for `bytes.translate`. It is applied to ASCII texts alone, and must not
    change their numbers: it only makes more pieces equal.
    """

    def __init__(self, convert: Callable[[str], Iterable[int]], simplify: bytes) -> None:
        self.convert, self.simplify = convert, simplify

    def __missing__(self, piece: bytes) -> bytes:
        numbers = array("I", self.convert(piece.decode(errors="surrogatepass"))).tobytes()
        if len(self) >= MOST_PIECES:
            self.clear()
        if len(piece) <= LONGEST_KEPT:
            self[piece] = numbers
        return numbers

    def of(self, texts: Iterable[str]) -> Numbered:
        simplified = [
            text.encode().translate(self.simplify)
            if text.isascii()
            else text.encode(errors="surrogatepass")
            for text in texts
        ]
        if sum(map(len, simplified)) < FEWEST_BYTES_FOR_ARROW:
            return Numbered.of([b"".join(map(self.__getitem__, it.split())) for it in simplified])
        distinct, pieces, ends = _split(simplified)
        known = Numbered.of(list(map(self.__getitem__, distinct)))
        sizes = known.sizes[pieces]
        starts = np.r_[0, np.cumsum(sizes)]
        places = np.repeat(known.starts[pieces] - starts[:-1], sizes) + np.arange(starts[-1])
        return Numbered(known.numbers[places], np.diff(starts[ends]))


def _split(texts: list[bytes]) -> tuple[list[bytes], np.ndarray, np.ndarray]:
    """The distinct pieces, each piece as its place among them, and where each text's begin."""
    import pyarrow as pa
    import pyarrow.compute as pc

    buffers = pa.py_buffer(np.cumsum([0, *map(len, texts)])), pa.py_buffer(b"".join(texts))
    strings = pa.Array.from_buffers(pa.large_string(), len(texts), [None, *buffers])
    split = pc.ascii_split_whitespace(strings)
    pieces = split.values.view(pa.large_binary()).dictionary_encode()
    return pieces.dictionary.to_pylist(), *map(np.from_dlpack, (pieces.indices, split.offsets))  # type: ignore[return-value]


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
