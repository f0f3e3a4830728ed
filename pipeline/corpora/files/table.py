"""The one shape that every format is read into."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeVar

from pipeline.corpora.files import limits

Cell = str | tuple[str, ...]
Place = int | str
T = TypeVar("T")

MALFORMED = "malformed"
# Stands for a list of objects or of lists, such as marked spans, which is no text and no label.
NESTED = "(nested)"
_UNKNOWN = frozenset({"nan", "nat", "null", "none", "n/a", "#n/a", "-", "unknown", "[deleted]"})


class ObjectNames(tuple[str, ...]):
    """A cell that was a list of objects. It may be labels, but is never text."""


class MergedCell(str):
    """A cell of a sheet that only goes on from the one above it."""


@dataclass(slots=True)
class Row:
    """A format gives the place and the cells. Each later step writes down what it finds."""

    place: Place  # where the user finds it: a line, row or record number, or a file
    cells: dict[str, Cell]
    fault: str = ""  # why it is left out
    remark: str = ""  # what the user should know about it
    labels: tuple[str, ...] | None = None  # None if not labelled yet, and () if in no class

    def text(self, column: str | None) -> str:
        return "" if column is None else as_text(self.cells.get(column, ""))

    def known(self, column: str | None) -> str:
        """The text, unless it only says that there is none."""
        text = self.text(column)
        return "" if text.casefold() in _UNKNOWN else text

    def value(self, column: str) -> Cell:
        return trimmed(self.cells.get(column, ""))

    @property
    def is_blank(self) -> bool:
        return not self.fault and not any(map(as_text, self.cells.values()))

    @property
    def is_labelled(self) -> bool:
        return not self.fault and self.labels is not None

    @property
    def size(self) -> int:
        return sum(map(len, self.cells.values()))


@dataclass
class FileTable:
    """Rows that can be read once, and a bounded sample of them to look at first."""

    description: str
    rows: Iterator[Row]
    unit: str = "line"
    has_names: bool = True
    # Lines and folders have no columns to choose from: their cells are "text", "label" and "id".
    has_columns: bool = True
    # Blank rows in a grid may be layout; a blank record in JSON is always a record.
    is_grid: bool = False
    notes: list[str] = field(default_factory=list)
    class_names: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by column
    sample: list[Row] = field(init=False, default_factory=list)

    def __post_init__(self) -> None:
        if self.has_columns:
            self.sample, self.rows = peek(self.rows, lambda row: row.size)

    def where(self, places: Sequence[Place]) -> str:
        unit = f"{self.unit}s" if len(places) > 1 else self.unit
        return f"{unit} {listing(places)}"


def peek(items: Iterator[T], size: Callable[[T], int]) -> tuple[list[T], Iterator[T]]:
    """The first few items, and all the items again."""
    sample: list[T] = []
    characters = 0
    for item in items:
        sample.append(item)
        characters += size(item)
        is_large = characters > limits.SAMPLE_CHARACTERS and len(sample) >= 5
        if is_large or len(sample) == limits.SAMPLE_ROWS:
            break
    return sample, chain(sample, items)


def as_text(cell: Cell) -> str:
    return (cell if isinstance(cell, str) else " ".join(cell)).strip()


def join_surrogates(text: str) -> str:
    """Escapes spell an emoji as two halves. A lone half could not be saved, and becomes ?."""
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return joined.encode(errors="replace").decode()


def trimmed(cell: Cell) -> Cell:
    return cell.strip() if isinstance(cell, str) else cell


def listing(items: Iterable[object], most: int = 10) -> str:
    shown = [str(item)[:80] for item in items]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
