"""The score of our best model and another system together, against the share of calls saved."""

import numpy as np

from pipeline.evaluation.comparison import Comparison
from pipeline.evaluation.deferring import PairPoint, pair_points
from pipeline.evaluation.grouping import split_of
from pipeline.evaluation.predictions import Predictions
from pipeline.report import mistakes, wording
from pipeline.report.charts import COLOURS, DASHES, NARROW, canvas, encoded, outside_legend

MOST_SYSTEMS = 4


def calls_saved(comparison: Comparison, narrow: bool = False) -> bytes | None:
    """None unless the comparison has both a model and a column of answers."""
    if not (curves := pair_curves(comparison)):
        return None
    with canvas(NARROW if narrow else 9, 3.8) as figure:
        axes, legend = figure.subplots(), {}
        for (column, points), colour, dashes in zip(curves.items(), COLOURS, DASHES, strict=False):
            alone = 100 * (points[0].score - points[0].gain)
            saved = [*(100 * point.coverage for point in points), 0]
            scores = [*(100 * point.score for point in points), alone]
            [legend[f"the pair with {column}"]] = axes.plot(
                saved, scores, color=colour, linestyle=dashes
            )
            legend[f"{column} alone"] = axes.axhline(
                alone, color=colour, linestyle=":", linewidth=1
            )
        title = wording.score_title(comparison)
        axes.set(xlabel="calls saved, %", ylabel=f"{title} of the pair, %", xlim=(0, 100))
        outside_legend(figure, legend)
        return encoded(figure, "svg")


def pair_curves(comparison: Comparison) -> dict[str, list[PairPoint]]:
    """By column, on the test documents that it answered."""
    systems = [entry for entry in comparison.entries if entry.answers][:MOST_SYSTEMS]
    if not (systems and (model := comparison.best_model)):
        return {}
    runs, ours = mistakes.without_overlap(model.runs)
    row_of, curves = {name: row for row, name in enumerate(ours.ids)}, {}
    for system in systems:
        if alike := [run for run in system.runs if split_of(run) in map(split_of, runs)]:
            theirs = mistakes.without_overlap(alike)[1]
            own = ours.rows(np.array([row_of[name] for name in theirs.ids]))
            if own.classes == theirs.classes:
                points = pair_points(own, theirs, _confidence(own), comparison.metric)
                curves[str(system.answers)] = points
    return curves


def _confidence(said: Predictions) -> np.ndarray:
    """A run's scores are not calibrated, but they do put its answers in order."""
    undecided = 0.5 if said.probabilities else 0.0
    if said.multilabel:
        return np.nanmin(np.where(said.predicted, 1, -1) * (said.scores - undecided), axis=1)
    second, first = np.sort(np.nan_to_num(said.scores, nan=-1e9), axis=1)[:, -2:].T
    return first - second
