"""Scores one level up, and the mistakes that cross from one parent to another."""

import numpy as np

from pipeline.evaluation.comparison import Comparison
from pipeline.evaluation.metrics import metric_name
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.statistics.designs import Interval
from pipeline.report import mistakes, wording
from pipeline.report.layout import Table
from pipeline.report.wording import percent

MOST_MODELS, MOST_PARENTS, MOST_CROSSINGS = 7, 30, 10


def parent_table(comparison: Comparison, each_parent: bool = True) -> Table | None:
    """None unless the classes have parents."""
    if not (scores := dict(list(comparison.by_parent.items())[:MOST_MODELS])):
        return None
    said = next(iter(scores)).runs[0].predictions().by_parent()
    tested = np.argsort(-said.true.sum(axis=0), kind="stable")[: MOST_PARENTS * each_parent]
    metrics = {f"{said.classes[k]} F1": f"f1/{metric_name(said.classes[k])}" for k in tested}
    overall = ["micro_f1", "macro_f1", "accuracy"] if said.multilabel else ["accuracy", "macro_f1"]
    metrics |= {wording.score_title(comparison, name): name for name in overall}
    rows = [
        [title, *(_cell(it.get(name)) for it in scores.values())] for title, name in metrics.items()
    ]
    header = ["by parent", *(entry.label for entry in scores)]
    return Table("Scores of the parents, % (95% interval)", header, rows, footer=len(overall))


def crossings(label: str, said: Predictions) -> tuple[str, Table] | None:
    """How many of a model's mistakes also have the wrong parent, and the commonest of those."""
    if not said.parents or not (wrong := int((~said.right).sum())):
        return None
    crossing = said.rows(np.flatnonzero(~said.by_parent().right))
    sentence = (
        f"{label} is wrong about {wording.counted(wrong, 'document')}. The parent is wrong too for "
        f"{len(crossing.ids):,}, and right for {wrong - len(crossing.ids):,}."
    )

    def named(name: str) -> str:
        return f"{name} ({said.parents[name]})" if name in said.parents else name

    pairs = mistakes.confused_pairs(crossing, MOST_CROSSINGS, examples=1)
    rows = [
        [named(it.first), named(it.second), f"{it.documents:,}", f"{it.reverse:,}"] for it in pairs
    ]
    header = ["true class", "predicted class", "documents", "the other way"]
    return sentence, Table("Mistakes that cross parents", header, rows, words=(0, 1), names=2)


def _cell(score: Interval | None) -> str:
    if score is None:
        return wording.GAP
    return f"{percent(score.mean, 1)} ({percent(score.low, 1)}–{percent(score.high, 1)})"
