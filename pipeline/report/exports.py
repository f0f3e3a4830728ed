"""Tables as Markdown and CSV, with users' text escaped for each."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, starmap

from pipeline.evaluation.batch import Batch
from pipeline.evaluation.comparison import Comparison
from pipeline.evaluation.metrics import RANKING, as_agreement, metric_name
from pipeline.report.layout import Section, Table
from pipeline.report.papers.published import published_for
from pipeline.report.verdict import standing
from pipeline.report.wording import one_line
from pipeline.utils.csv_cells import csv_writer
from pipeline.utils.terminal import printable

CSV_HEADER = [
    *("comparison", "model", "runs", "metric", "class", "mean", "sd", "low", "high", "published"),
    *("gap", "gap_low", "gap_high", "p", "holm_p", "verdict"),
]


def markdown(sections: Sequence[Section]) -> str:
    parts = []
    for section in sections:
        parts.append(f"## {_markdown_text(section.title)}")
        parts += map(_markdown_table, section.tables)
        parts.append("\n".join(f"- {_markdown_text(line)}" for line in section.verdicts))
        parts += map(_markdown_text, section.notes)
        parts += map(_markdown_table, section.details)
    return "\n\n".join(filter(None, parts)) + "\n"


def csv(comparisons: Sequence[Comparison], batches: Sequence[tuple[str, Batch]] = ()) -> str:
    """One row per model and metric, in fractions and unrounded, for further analysis."""
    text = io.StringIO()
    write_row = csv_writer(text)
    write_row(CSV_HEADER)
    for row in chain(*map(_csv_rows, comparisons), *starmap(_share_rows, batches)):
        cells = [printable(cell) if isinstance(cell, str) else cell for cell in row]
        write_row(cells + [""] * (len(CSV_HEADER) - len(row)))
    return text.getvalue()


def _share_rows(title: str, batch: Batch) -> Iterator[list[object]]:
    for part in (batch.whole, *batch.parts):
        name = f"{title}: {part.name}" if part.name else title
        for label, (share, *ends) in part.shares.items():
            yield [name, batch.model, 1, "share", label, share, 0.0, *ends]


def _csv_rows(comparison: Comparison) -> Iterator[list[object]]:
    labels = {metric_name(name): name for name in comparison.classes}
    for entry in comparison.entries:
        above = comparison.by_parent.get(entry, {})
        scores = entry.metrics | {f"parent_{name}": above[name] for name in RANKING if above}
        for metric, interval in sorted(scores.items(), key=lambda item: "/" in item[0]):
            logged = next(iter(as_agreement({metric: 0}))) if comparison.agreement_with else metric
            kind, _, name = logged.partition("/")
            figure = published_for(entry.runs[0], metric).partition(" ")[0]
            row = [comparison.title, entry.label, len(entry.runs), kind, labels.get(name, name)]
            row += [*interval, round(float(figure) / 100, 4) if figure else ""]
            if metric == comparison.metric and len(comparison.entries) > 1:
                if pair := comparison.against_leader.get(entry):
                    row += [0 - pair.difference, 0 - pair.high, 0 - pair.low]
                    row += [pair.p, pair.adjusted_p]
                row += [""] * (len(CSV_HEADER) - 1 - len(row)) + [standing(comparison, entry)]
            yield row


def _markdown_text(text: str) -> str:
    # An underscore inside a word means nothing, so drn_ps is left as it is.
    return re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def _markdown_table(table: Table) -> str:
    table = table.with_cells(_markdown_text, "**{}**".format)
    rule = ["---" if column in table.words else "--:" for column in range(len(table.header))]
    lines = [f"| {' | '.join(row)} |" for row in [table.header, rule, *table.rows]]
    return "\n".join([f"**{table.title}**", "", *lines])
