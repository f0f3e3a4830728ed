"""A view of the text as weighted n-grams of one part of it."""

from collections.abc import Iterator
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from pipeline.models.base.parameters import (
    BOOLEAN,
    POSITIVE,
    Allowed,
    CheckedEstimator,
    integer,
    interval,
    one_of,
)
from pipeline.text import ngrams
from pipeline.text.pieces import Numbered, batches
from pipeline.text.words import Fold

PART_SIZE = 200  # characters in a title, an opening or a closing
MAX_WEIGHTS, MIN_COLUMNS = 16_000_000, 200_000  # a member has a weight per column and class
MAX_ENTRIES = 80_000_000  # n-grams read in a fit; on large corpora long texts are cut to stay below
BATCH_UNITS, CHARACTERS_PER_WORD = 200_000, 5

_tables: "WeakKeyDictionary[NgramView, tuple[np.ndarray, np.ndarray]]" = WeakKeyDictionary()


class NgramView(CheckedEstimator):
    """Unit-length rows over the n-grams that at least two training texts hold.

    An n-gram first seen at position p counts 1 + `lead` / (1 + p / `lead_span`) times.
    """

    uses_labels = False
    needs_libraries = ("numba",)
    allowed: ClassVar[Allowed] = {
        "part": [one_of("all", "title", "opening", "closing")],
        "unit": [one_of("words", "characters")],
        "shortest": [integer(1, 8)],
        "longest": [integer(1, 8)],
        "gap": [integer(0, 8)],
        "prefix": [integer(1), None],
        "lowercase": [BOOLEAN],
        "digits": [BOOLEAN],
        "punctuation": [BOOLEAN],
        "binary": [BOOLEAN],
        "lead": [interval(0)],
        "lead_span": [POSITIVE],
        "fold": [one_of("lower", "case", "accents")],
    }

    def __init__(
        self,
        part: str = "all",
        unit: str = "words",
        shortest: int = 1,
        longest: int = 2,
        gap: int = 0,
        prefix: int | None = None,
        lowercase: bool = True,
        digits: bool = False,
        punctuation: bool = False,
        binary: bool = False,
        lead: float = 0.0,
        lead_span: float = 20.0,
        fold: Fold = "case",
    ) -> None:
        self.part = part
        self.unit = unit
        self.shortest = shortest
        self.longest = longest
        self.gap = gap
        self.prefix = prefix
        self.lowercase = lowercase
        self.digits = digits
        self.punctuation = punctuation
        self.binary = binary
        self.lead = lead
        self.lead_span = lead_span
        self.fold = fold

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.shortest > self.longest:
            raise ValueError(f"shortest={self.shortest} must not exceed longest={self.longest}.")

    def fit_transform(self, texts: list[str], targets: np.ndarray) -> sparse.csr_array:
        self.max_units_ = self._affordable_length(texts)
        read = list(self._batches(texts))

        most_columns = max(MAX_WEIGHTS // max(targets.shape[1], 4), MIN_COLUMNS)
        hashes, frequency = _commonest([found.once_per_text() for found in read], most_columns)
        self.idf_ = (np.log((1 + len(texts)) / (1 + frequency)) + 1).astype(np.float32)
        # Common n-grams get neighbouring columns, which keeps their weights in the CPU's cache.
        self.columns_ = np.argsort(hashes, kind="stable").astype(np.int32)
        self.hashes_ = hashes[self.columns_]
        _tables.pop(self, None)
        X = sparse.vstack([self._weigh(read.pop(0)) for _ in range(len(read))], "csr")
        X.sort_indices()  # a solver that reads a row many times then walks its weights in order
        return X

    def transform(self, texts: list[str]) -> sparse.csr_array:
        return sparse.vstack(list(map(self._weigh, self._batches(texts))), "csr")

    def _affordable_length(self, texts: list[str]) -> int:
        """How many units of each text can be read within MAX_ENTRIES, judging by a sample."""
        sample = texts[:: len(texts) // 500 + 1]
        sizes = self._units([_part_of(text, self.part) for text in sample]).sizes
        kinds = self.longest - self.shortest + 1 + self.gap
        length = ngrams.MAX_UNITS
        while length > 16 and sizes.clip(max=length).mean() * len(texts) * kinds > MAX_ENTRIES:
            length = length * 9 // 10
        return length

    def _batches(self, texts: list[str]) -> Iterator[ngrams.Ngrams]:
        parts = (_part_of(text, self.part) for text in texts)
        characters = BATCH_UNITS * (1 if self.unit == "characters" else CHARACTERS_PER_WORD)
        for batch in batches(parts, BATCH_UNITS, characters):
            units = self._units(batch).cut(self.max_units_)
            yield ngrams.find_ngrams(units, self.shortest, self.longest, self.gap)

    def _units(self, parts: list[str]) -> Numbered:
        from pipeline.models.stack.units import character_units, word_units

        fold: Fold = self.fold if self.lowercase else "nothing"
        if self.unit == "characters":
            return character_units(parts, fold, self.digits)
        return word_units(parts, fold, self.digits, self.prefix, self.punctuation)

    def _weigh(self, found: ngrams.Ngrams) -> sparse.csr_array:
        from pipeline.models.stack.ngram_rows import table_of, weighted_rows

        if self not in _tables:
            _tables[self] = table_of(self.hashes_, self.columns_)
        longest = found.sizes.max()
        by_position = 1 + self.lead / (1 + np.arange(longest) / self.lead_span)
        counts = np.arange(longest * len(found.spans) + 1, dtype=np.float32).clip(min=1)
        by_count, by_column = 1 + np.log(counts), self.idf_
        if self.binary:
            by_count, by_column = np.ones_like(by_count), np.ones_like(by_column)
        rows = weighted_rows(*found, *_tables[self], by_position, by_count, by_column)
        return sparse.csr_array(rows, (len(found.sizes), len(self.hashes_)))


def _commonest(hashes: list[np.ndarray], limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The hashes that occur at least twice, commonest first, and how often each does."""
    seen = np.concatenate(hashes)
    seen.sort()
    again = seen[1:][seen[1:] == seen[:-1]]  # a hash that occurs k times stays k − 1 times
    if not len(again):  # no learner takes a matrix without columns
        return np.zeros(1, dtype=np.uint32), np.zeros(1)
    first, repeats = ngrams.runs(again)
    kept = np.argsort(-repeats, kind="stable")[:limit]
    return again[first[kept]], repeats[kept] + 1


def _part_of(text: str, part: str) -> str:
    if part == "all":
        return text
    if part == "title":
        text = text.lstrip().partition("\n")[0]
    # Indentation and line wrapping should not decide how many words a part holds.
    for reach in (PART_SIZE * 3 // 2, PART_SIZE * 8):
        spaced = " ".join((text[-reach:] if part == "closing" else text[:reach]).split())
        if len(spaced) >= PART_SIZE or reach >= len(text):
            break
    return spaced[-PART_SIZE:] if part == "closing" else spaced[:PART_SIZE]
