"""Demšar's critical-difference diagram."""

from pipeline.evaluation.across import Ranking
from pipeline.report.charts import NARROW, canvas, encoded
from pipeline.utils.shortening import kept_apart

LABEL_LENGTH = 30
ROW_INCHES, AXIS_INCHES = 0.24, 4


def rank_diagram(ranking: Ranking, kind: str, narrow: bool = False) -> bytes:
    """Mean ranks on an axis, and a thick bar under each run of models that can't be told apart."""
    ranks, bars = ranking.mean_ranks, ranking.alike()
    count, half = len(ranks), 0 if narrow else (len(ranks) + 1) // 2  # the labels on the left
    first_label, rows = 0.9 + 0.5 * len(bars), half or count
    labels = kept_apart(list(ranks), 20 if narrow else LABEL_LENGTH)
    right = 0.7 + 0.075 * max(map(len, labels))
    left, width = (0.1, NARROW) if narrow else (right, AXIS_INCHES + 2 * right)
    with canvas(width, ROW_INCHES * (first_label + rows + 3.5)) as figure:
        figure.set_layout_engine("none")  # which would shrink the axis to nothing
        axes = figure.add_axes((left / width, 0, 1 - (left + right) / width, 1))
        margin = 0.04 * (count - 1)
        axes.set_xlim(1 - margin, count + margin)
        axes.set_axis_off()
        axes.set_ylim(first_label + rows - 0.4, -3)
        axes.plot([1, count], [0, 0], color="black", linewidth=1)
        for tick in range(1, count + 1, 1 + count // (7 if narrow else 21)):
            axes.plot([tick, tick], [0, -0.3], color="black", linewidth=1)
            axes.text(tick, -0.45, str(tick), ha="center", va="bottom")
        for place, (label, rank) in enumerate(zip(labels, ranks.values(), strict=True)):
            is_left = place < half
            row = first_label + (place if is_left else count - 1 - place)
            end = 1 - margin if is_left else count + margin
            axes.plot([rank, rank, end], [0, row, row], color="#666666", linewidth=0.9)
            text = f"{label} ({rank:.2f}) " if is_left else f" ({rank:.2f}) {label}"
            axes.text(end, row, text, ha="right" if is_left else "left", va="center")
        for row, bar in enumerate(bars):
            ends = [ranks[bar[0]] - margin / 3, ranks[bar[-1]] + margin / 3]
            axes.plot(ends, [0.5 + 0.5 * row] * 2, color="tab:blue", linewidth=3.5)
        if count > 2:
            length = min(ranking.critical_difference, count - 1)
            beyond = ", longer than the axis" if length < ranking.critical_difference else ""
            axes.plot([1, 1 + length], [-1.8, -1.8], "|-", color="black", linewidth=1)
            note = f"critical difference: {ranking.critical_difference:.2f}{beyond}"
            axes.text(1, -2.1, note, va="bottom")
        return encoded(figure, kind)
