"""Tables and verdicts on the terminal, folded to its width."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rich import box
from rich.cells import cell_len
from rich.table import Table as RichTable

from pipeline.evaluation.comparison import Comparison
from pipeline.report.tables import Table, class_table, leaderboard
from pipeline.report.verdict import caveats, verdict
from pipeline.terminal import console, printable

LEADERBOARD_ROWS = 40
GUTTER = 2
NAME_WIDTH = 24  # longer names fold
NARROWEST_NAME = 12


def print_comparisons(comparisons: Iterable[Comparison]) -> None:
    """For each comparison: F1 per class side by side, the leaderboard, and the verdict."""
    for comparison in comparisons:
        print_heading(comparison.title)
        print_table(class_table(comparison), names=2)
        board = leaderboard(comparison)
        if len(board.rows) > LEADERBOARD_ROWS:
            title = f"{board.title}: the best {LEADERBOARD_ROWS} of {len(board.rows):,}"
            board = replace(board, title=title, rows=board.rows[:LEADERBOARD_ROWS])
        print_table(board)
        for note in caveats(comparison):
            print_text(note, "dim")
        print_text(f"Verdict: {verdict(comparison)}", "bold")


def print_heading(text: str) -> None:
    console.print()
    print_text(text, "bold underline")
    console.print()


def print_text(text: str, style: str = "") -> None:
    console.print(_one_line(text), style=style)


def print_table(table: Table, names: int = 1) -> None:
    """A table too wide for the terminal goes on below, repeating its first `names` columns."""
    print_text(table.title, "italic")
    for block in _blocks(table, names):
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for column, (heading, width) in enumerate(zip(block.header, _widths(block), strict=True)):
            grid.add_column(
                _one_line(heading),
                justify="left" if column in block.words else "right",
                overflow="fold",
                width=width,
            )
        for number, row in enumerate(block.rows):
            sums_up = number >= len(block.rows) - block.footer
            grid.add_row(*map(_one_line, row), style="bold" if sums_up else None)
        console.print(grid)
        console.print()


def _blocks(table: Table, names: int) -> Iterator[Table]:
    widths = [width + GUTTER for width in _least_widths(table)]
    block = repeated = list(range(names))
    for column in range(names, len(widths)):
        if block != repeated and sum(widths[c] for c in [*block, column]) - GUTTER > console.width:
            yield table.columns(block)
            block = repeated
        block = [*block, column]
    yield table.columns(block)


def _least_widths(table: Table) -> list[int]:
    """Numbers stay on one line, and headings fold at their spaces."""
    widths = []
    for column, heading in enumerate(table.header):
        longest_word = max(map(cell_len, heading.split()), default=0)
        longest_cell = max((cell_len(row[column]) for row in table.rows), default=0)
        if column in table.words:
            longest_cell = min(longest_cell, NARROWEST_NAME)
        widths.append(max(min(longest_word, NAME_WIDTH), longest_cell, 1))
    return widths


def _widths(table: Table) -> list[int]:
    """Room to spare goes first to the columns of names, then to the headings."""
    widths = _least_widths(table)
    spare = console.width - sum(widths) - GUTTER * (len(widths) - 1)
    for column in sorted(range(len(widths)), key=lambda column: column not in table.words):
        wanted = max(cell_len(row[column]) for row in [table.header, *table.rows])
        extra = max(min(wanted - widths[column], spare), 0)
        widths[column] += extra
        spare -= extra
    return widths


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
