"""Tables and verdicts on the terminal, folded to its width."""

from collections.abc import Iterable
from dataclasses import replace

from rich import box
from rich.table import Table as RichTable

from pipeline.evaluation.comparison import Comparison
from pipeline.evaluation.run import Run
from pipeline.report.layout import Table
from pipeline.report.papers.sections import paper_sections
from pipeline.report.tables import class_table, leaderboard
from pipeline.report.verdict import caveats, verdict
from pipeline.report.wording import one_line
from pipeline.terminal import console

LEADERBOARD_ROWS = 40


def print_comparisons(comparisons: Iterable[Comparison]) -> None:
    """For each comparison: F1 per class side by side, the leaderboard, and the verdict."""
    for comparison in comparisons:
        print_heading(comparison.title)
        print_table(class_table(comparison))
        board = leaderboard(comparison)
        if len(board.rows) > LEADERBOARD_ROWS:
            title = f"{board.title}: the best {LEADERBOARD_ROWS} of {len(board.rows):,}"
            board = replace(board, title=title, rows=board.rows[:LEADERBOARD_ROWS])
        print_table(board)
        for note in caveats(comparison):
            print_text(note, "dim")
        print_text(f"Verdict: {verdict(comparison)}", "bold")


def print_paper(name: str, runs: Iterable[Run]) -> None:
    """A paper's tables, ours beside the published figures, and a verdict on each of its claims."""
    sections = paper_sections(name, runs)
    if not sections:
        print_text(f"No run has the corpora and default settings of {name}, so it has no tables.")
    for section in sections:
        print_heading(section.title)
        for table in section.tables:
            print_table(table)
        for line in section.verdicts:
            print_text(line)
        for note in section.notes:
            print_text(note, "dim")


def print_text(text: str, style: str = "") -> None:
    # A log file keeps each sentence on one line.
    console.print(one_line(text), style=style, soft_wrap=not console.is_terminal)


def print_heading(text: str) -> None:
    console.print()
    print_text(text, "bold underline")
    console.print()


def print_table(table: Table) -> None:
    print_text(table.title, "italic")
    for block in table.with_cells(one_line).blocks(console.width):
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for column, width in enumerate(block.widths(console.width)):
            grid.add_column(
                block.header[column],
                justify="left" if column in block.words else "right",
                overflow="fold",
                width=width,
            )
        for number, row in enumerate(block.rows):
            sums_up = number >= len(block.rows) - block.footer
            grid.add_row(*row, style="bold" if sums_up else None)
        console.print(grid)
        console.print()
