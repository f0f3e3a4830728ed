"""What a column's values say about it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pipeline.corpora.files import limits, names
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.table import NESTED, Cell, ObjectNames, Row, as_text, listing, trimmed
from pipeline.errors import PipelineError
from pipeline.splitting.near_copies import UNSPACED_RANGES
from pipeline.text.words import EMOJI

ON = frozenset({"1", "1.0", "true", "yes", "y", "x"})
OFF = frozenset({"0", "0.0", "false", "no", "n"})
FLAGS = ON | OFF
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}([ T].{0,20})?")
UNSPACED = re.compile(f"[{UNSPACED_RANGES}]")


def count_words(text: str) -> float:
    start = text[:1000]
    spaced = len(start.split())
    return spaced if start.isascii() else max(spaced, len(UNSPACED.findall(start)) / 2)


@dataclass(eq=False)
class Profile:
    """The values of one column, blanks left out."""

    name: str
    values: list[Cell]

    @cached_property
    def counts(self) -> Counter[Cell]:
        return Counter(self.values)

    @cached_property
    def examples(self) -> list[str]:
        """Some values from all over the column, since files are often sorted."""
        return [as_text(value) for value in self.values[:: len(self.values) // 200 + 1]]

    @cached_property
    def words(self) -> float:
        """The mean number of words; none in numbers and dates."""
        if self.is_nested:
            return 0.0
        tokens = [token for example in self.examples for token in example[:200].split()]
        lettered = sum(any(map(str.isalpha, token)) for token in tokens)
        is_sentences = lettered > max(0.55 * len(tokens), 2 * len(self.examples))
        marks = "".join(tokens)
        if not lettered and self.is_varied and EMOJI.search(marks):
            return len(EMOJI.findall(marks)) / len(self.examples)
        if not lettered or (sum(map(str.isdigit, marks)) > 0.45 * len(marks) and not is_sentences):
            return 0.0
        return sum(map(count_words, self.examples)) / len(self.examples)

    @cached_property
    def is_nested(self) -> bool:
        return NESTED in self.counts or any(type(value) is ObjectNames for value in self.counts)

    @property
    def is_decimals(self) -> bool:
        """Such as confidences, and unlike ratings or codes such as 4.5 and 1.2."""
        fine = any(re.search(r"^0[.,]\d*[1-9]|[.,]\d+[1-9]", example) for example in self.examples)
        return fine and self.looks_like(NUMBER)

    @property
    def variety(self) -> float:
        return len(self.counts) / max(len(self.values), 1)

    @property
    def is_varied(self) -> bool:
        return self.variety > 0.5

    @cached_property
    def non_flags(self) -> list[Cell]:
        """The values that say neither yes nor no."""
        return [value for value in self.values if as_text(value[:9]).lower() not in FLAGS]

    @property
    def is_flag(self) -> bool:
        return bool(self.values) and not self.non_flags

    @property
    def is_mostly_flag(self) -> bool:
        return 2 * len(self.non_flags) < len(self.values)

    def is_nearly_empty(self, rows: int, share: float = 0.1) -> bool:
        """As where a few rows overflow their cells."""
        return len(self.values) < rows * (0.5 if names.is_unnamed(self.name) else share)

    def looks_like(self, pattern: re.Pattern[str]) -> bool:
        matches = sum(bool(pattern.fullmatch(example)) for example in self.examples)
        return matches > 0.9 * len(self.examples)


def profiles(rows: Iterable[Row]) -> dict[str, Profile]:
    values: defaultdict[str, list[Cell]] = defaultdict(list)
    for row in rows:
        for name, cell in row.cells.items():
            column = values[name]
            if value := trimmed(cell):
                column.append(value)
    limits.check_columns(len(values))
    return {name: Profile(name, column) for name, column in values.items()}


def ambiguous(role: str, candidates: Sequence[Profile], settings: FileOptions) -> PipelineError:
    """The error for a role that several columns fit."""
    shown = listing((f"{one.name} ({''.join(one.examples[:1])[:25]!r})" for one in candidates), 20)
    every = [one.name for one in candidates]
    return PipelineError(
        f"cannot tell which column holds the {role}: {shown}. Name one, as in "
        f"{settings.key(role, every[0])}, or several, as in {settings.key(role, every[:30])}."
    )
