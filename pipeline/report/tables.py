"""A comparison's tables as plain text cells, for any format to lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.evaluation.comparison import METRICS, Comparison, Entry
from pipeline.evaluation.grouping import is_multilabel
from pipeline.evaluation.metrics import metric_name
from pipeline.report import wording
from pipeline.report.verdict import standing

SIDE_BY_SIDE = 16  # the most models in a per-class table


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    words: tuple[int, ...] = (0,)  # the columns that are aligned left; the rest hold numbers
    footer: int = 0  # how many of the last rows sum up the others

    def columns(self, kept: Sequence[int], title: str | None = None) -> "Table":
        return Table(
            self.title if title is None else title,
            [self.header[column] for column in kept],
            [[row[column] for column in kept] for row in self.rows],
            tuple(place for place, column in enumerate(kept) if column in self.words),
            self.footer,
        )

    def without_empty_columns(self) -> "Table":
        columns = range(len(self.header))
        return self.columns([c for c in columns if any(row[c] for row in self.rows)])


def leaderboard(comparison: Comparison) -> Table:
    metric, rows = comparison.metric, []
    repeated = has_repeats(comparison.entries)
    for entry in comparison.entries:
        pair = comparison.against_leader.get(entry)
        rows.append(
            [
                entry.label,
                str(len(entry.runs)) if repeated else wording.GAP,
                wording.mean_and_sd(entry, metric),
                wording.interval(entry, metric),
                wording.fit_time(entry),
                wording.points(-pair.difference) if pair else wording.GAP,
                wording.p_value(pair.adjusted_p) if pair else wording.GAP,
                standing(comparison, entry) if len(comparison.entries) > 1 else wording.GAP,
            ]
        )
    header = ["model", "runs", METRICS[metric], "95% interval", "fit", "gap", "p", "verdict"]
    return Table("Leaderboard", header, rows, words=(0, 7)).without_empty_columns()


def class_table(comparison: Comparison) -> Table:
    """F1 per class and the overall scores, with the best models side by side."""
    entries = comparison.entries[:SIDE_BY_SIDE]
    repeated = has_repeats(entries)

    def cell(entry: Entry, metric: str) -> str:
        if not repeated:
            return wording.mean_and_sd(entry, metric)
        return f"{wording.mean_and_sd(entry, metric, 1)} ({wording.interval(entry, metric, 1)})"

    rows = [
        [name, f"{size:,.0f}", *(cell(entry, f"f1/{metric_name(name)}") for entry in entries)]
        if size
        else [name, "0", *(wording.GAP for _ in entries)]
        for name, size in class_sizes(comparison).items()
    ]
    overall = overall_metrics(comparison)
    rows += [[METRICS[name], "", *(cell(entry, name) for entry in entries)] for name in overall]
    title = "F1 per class, %" + (": mean ±sd (95% interval)" if repeated else "")
    if len(entries) < len(comparison.entries):
        title += f", for the best {len(entries)} of {len(comparison.entries):,} models"
    header = ["class", "test", *(entry.label for entry in entries)]
    return Table(title, header, rows, footer=len(overall))


def pair_table(comparison: Comparison) -> Table:
    rows = [
        [
            pair.first.label,
            pair.second.label,
            wording.points(pair.difference),
            wording.difference_interval(pair),
            wording.p_value(pair.p),
            wording.p_value(pair.adjusted_p),
            "differ" if pair.significant else "can't tell",
        ]
        for pair in comparison.pairs
    ]
    header = ["model", "against", "difference", "95% interval", "p", "Holm's p", "verdict"]
    return Table(f"Pairs, in points of {METRICS[comparison.metric]}", header, rows, (0, 1, 6))


def class_sizes(comparison: Comparison) -> dict[str, float]:
    """Test documents per class, averaged over the leader's runs, largest first."""
    runs = comparison.leader.runs
    keys = {name: f"support/{metric_name(name)}" for name in comparison.classes}
    totals = {name: sum(run.metrics.get(key, 0) for run in runs) for name, key in keys.items()}
    return {name: totals[name] / len(runs) for name in sorted(keys, key=lambda n: -totals[n])}


def overall_metrics(comparison: Comparison) -> list[str]:
    """With one label per document, micro-F1 would only repeat accuracy."""
    if is_multilabel(comparison.leader.runs[0]):
        return list(METRICS)
    return ["micro_f1" if comparison.metric == "micro_f1" else "accuracy", "macro_f1"]


def has_repeats(entries: Sequence[Entry]) -> bool:
    return any(len(entry.runs) > 1 for entry in entries)
