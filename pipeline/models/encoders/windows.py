"""A long text as windows that each fit the encoder, and one vector from theirs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pipeline.models.encoders.encoder import Reader

LONGEST_WORD = 8  # pieces that a window may go back, to start where a word does


class Window(NamedTuple):
    text: str
    pieces: int
    end: int  # how many of the text's characters have then been read


@dataclass(frozen=True)
class Windows:
    of_texts: list[list[Window]]
    fade: bool = False  # later windows count for less, for texts that give their subject early

    @classmethod
    def of(cls, reader: Reader, texts: Sequence[str], most: int, fade: bool = False) -> Self:
        return cls([_cut(reader, text, most) for text in texts], fade)

    def first(self, count: int, fade: bool = False) -> Self:
        return type(self)([windows[:count] for windows in self.of_texts], fade)

    @property
    def weights(self) -> list[list[float]]:
        return [
            [it.pieces / (number if self.fade else 1) for number, it in enumerate(windows, 1)]
            for windows in self.of_texts
        ]

    @property
    def most(self) -> int:
        return max(map(len, self.of_texts), default=1)

    @property
    def pieces(self) -> int:
        return sum(window.pieces for windows in self.of_texts for window in windows)

    @property
    def characters(self) -> int:
        return sum(windows[-1].end for windows in self.of_texts)

    def vectors(self, encode: Callable[[list[str]], np.ndarray]) -> np.ndarray:
        """Of unit length: the weighted mean of each text's windows."""
        every = [window for windows in self.of_texts for window in windows]
        vectors = encode([window.text for window in every])
        if len(every) == len(self.of_texts):
            return vectors
        counts = np.array(list(map(len, self.of_texts)))
        starts, weights = np.cumsum(counts) - counts, np.concatenate(self.weights, dtype=np.float32)
        sums = np.add.reduceat(vectors * weights[:, None], starts)
        means = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
        return np.where(counts[:, None] == 1, vectors[starts], means)


def _cut(reader: Reader, text: str, most: int) -> list[Window]:
    """The work does not grow with what lies beyond these windows.

    The first is the text itself, of which the encoder reads the opening. So its vector is the
    same, and cached once, however many windows follow.
    """
    room = reader.room
    if len(text) < room and len(text.encode(errors="replace")) < room:  # no piece is under a byte
        return [Window(text, len(text) // 4 + 1, len(text))]
    starts, words, length = reader.places(text, most)
    windows: list[Window] = []
    first = 0
    while len(windows) < most and (first < len(starts) or not windows):
        last = min(first + room, len(starts))
        if last < len(starts):
            begun = words.index(words[last], max(first + 1, last - LONGEST_WORD))
            last = begun if words[begun - 1] != words[begun] else last
        end = starts[last] if last < len(starts) else length
        part = text[starts[first] : end].strip() if windows else text
        windows.append(Window(part, max(last - first, 1), end))
        first = last
    return windows
