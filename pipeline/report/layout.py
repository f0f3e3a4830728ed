"""Tables and sections of plain text, which the terminal and every file format lay out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len

GUTTER = 2
LONGEST_WORD = 24  # a longer word in a heading is broken
NARROWEST_NAME = 12


class Bold(str):
    """A cell that stands out."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    words: tuple[int, ...] = (0,)  # the columns that are aligned left; the rest hold numbers
    footer: int = 0  # how many of the last rows sum up the others
    names: int = 1  # how many of the first columns say what a row is

    def columns(self, kept: Sequence[int]) -> "Table":
        return replace(
            self,
            header=[self.header[column] for column in kept],
            rows=[[row[column] for column in kept] for row in self.rows],
            words=tuple(place for place, column in enumerate(kept) if column in self.words),
        )

    def with_cells(
        self, change: Callable[[str], str], bold: Callable[[str], str] = Bold
    ) -> "Table":
        header, *rows = (
            [bold(change(cell)) if isinstance(cell, Bold) else change(cell) for cell in row]
            for row in [self.header, *self.rows]
        )
        return replace(self, title=change(self.title), header=header, rows=rows)

    def without_empty_columns(self) -> "Table":
        columns = range(len(self.header))
        return self.columns([c for c in columns if any(row[c] for row in self.rows)])

    def blocks(self, room: int, folded: bool = True) -> Iterator["Table"]:
        """The table in pieces at most `room` characters wide, each with the rows' names."""
        widths = [w + GUTTER for w in (self._least_widths() if folded else self._full_widths())]
        block = repeated = list(range(self.names))
        for column in range(self.names, len(widths)):
            if block != repeated and sum(widths[c] for c in [*block, column]) - GUTTER > room:
                yield self.columns(block)
                block = repeated
            block = [*block, column]
        yield self.columns(block)

    def widths(self, room: int) -> list[int]:
        """Room to spare goes first to the columns of words, then to the other headings."""
        widths, wanted = self._least_widths(), self._full_widths()
        spare = room - sum(widths) - GUTTER * (len(widths) - 1)
        for column in sorted(range(len(widths)), key=lambda column: column not in self.words):
            extra = max(min(wanted[column] - widths[column], spare), 0)
            widths[column] += extra
            spare -= extra
        return widths

    def _full_widths(self) -> list[int]:
        return [max(map(cell_len, cells)) for cells in zip(self.header, *self.rows, strict=True)]

    def _least_widths(self) -> list[int]:
        """Numbers stay on one line, and headings fold at their spaces."""
        widths = []
        for column, heading in enumerate(self.header):
            longest_word = max(map(cell_len, heading.split()), default=0)
            longest_cell = max((cell_len(row[column]) for row in self.rows), default=0)
            if column in self.words:
                longest_cell = min(longest_cell, NARROWEST_NAME)
            widths.append(max(min(longest_word, LONGEST_WORD), longest_cell, 1))
        return widths


@dataclass(frozen=True)
class Section:
    title: str
    tables: list[Table]
    verdicts: list[str]
    details: list[Table]  # the evidence, which files hold and the terminal leaves out
    notes: list[str]
    remarks: Sequence[str] = ()  # for the author of a paper, and not for its readers
