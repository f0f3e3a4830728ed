"""Tables and verdicts on the terminal, folded to its width."""

from collections.abc import Iterable
from dataclasses import replace

from rich import box
from rich.table import Table as RichTable
from rich.text import Text

from pipeline.evaluation.comparison import Comparison
from pipeline.evaluation.run import Run
from pipeline.report.across import across_section
from pipeline.report.layout import Bold, Table
from pipeline.report.papers.sections import paper_sections
from pipeline.report.parents import parent_table
from pipeline.report.tables import class_table, leaderboard
from pipeline.report.verdict import caveats, verdict
from pipeline.report.wording import one_line
from pipeline.utils.terminal import console

LEADERBOARD_ROWS = 30
CLASS_ROWS = 12
MODELS_BY_CLASS = 7
MOST_LEADERBOARDS = 3


def print_comparisons(comparisons: Iterable[Comparison]) -> None:
    """For each comparison: F1 per class side by side, the leaderboard, and the verdict.

    The more comparisons there are, the less of each is shown. Several data sets end in one table.
    """
    comparisons, said = list(comparisons), set[str]()
    across = across_section(comparisons)
    for comparison in comparisons:
        print_heading(comparison.title)
        if len(comparisons) == 1:
            print_table(class_table(comparison, CLASS_ROWS, MODELS_BY_CLASS))
        if not across or len(comparisons) <= MOST_LEADERBOARDS:
            _print_leaderboard(leaderboard(comparison))
        if len(comparisons) == 1 and (by_parent := parent_table(comparison, each_parent=False)):
            print_table(by_parent)
        for note in caveats(comparison):
            if note not in said:
                print_text(note, "dim")
                said.add(note)
        print_text(f"Verdict: {verdict(comparison)}", "bold")
    if across:
        section = across[0]
        print_heading(section.title)
        print_table(section.tables[0])
        for note in section.notes:
            print_text(note, "dim")
        print_text(f"Verdict: {section.verdicts[0]}", "bold")


def _print_leaderboard(board: Table) -> None:
    if len(board.rows) > LEADERBOARD_ROWS:
        title = f"{board.title}: the best {LEADERBOARD_ROWS} of {len(board.rows):,}"
        board = replace(board, title=title, rows=board.rows[:LEADERBOARD_ROWS])
    print_table(board)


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
    console.print(
        one_line(text), style=style, soft_wrap=not (console.is_terminal or console.is_jupyter)
    )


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
            cells = (Text(cell, "bold") if isinstance(cell, Bold) else cell for cell in row)
            grid.add_row(*cells, style="bold" if sums_up else None)
        console.print(grid)
        console.print()
