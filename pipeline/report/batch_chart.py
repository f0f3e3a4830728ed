"""An evaluated input over time, or by any other column: shares, scores and accepted answers."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pipeline.evaluation.batch import Batch
from pipeline.report.batches import moving_classes
from pipeline.report.charts import COLOURS, NARROW, canvas, encoded, outside_legend
from pipeline.report.wording import metric_title
from pipeline.utils.shortening import kept_apart

MOST_APART = 12  # parts that are not in time, which need a name each; the largest are kept
DRIFTED, USUAL = "#f8dcb8", "#777777"


def batch_chart(batch: Batch, kind: str, narrow: bool = False) -> bytes:
    parts = batch.parts
    if not batch.is_over_time:
        largest = sorted(parts, key=lambda part: -part.documents)[:MOST_APART]
        parts = [part for part in parts if part in largest]
    names = moving_classes(batch)
    panels = [
        (
            f"share of {title}",
            [part.shares[name] for part in parts],
            batch.training_shares.get(name),
        )
        for name, title in zip(names, kept_apart(names, 24), strict=True)
    ]
    if any(part.score for part in parts):
        panels.append((metric_title(batch.metric), [part.score for part in parts], None))
    if batch.whole.accepted is not None:
        accepted = [[part.accepted or 0.0] for part in parts]
        panels.append(("accepted answers", accepted, batch.expected_accepted))

    across = 1 if narrow else min(len(panels), 2 if len(panels) == 4 else 3)
    down = math.ceil(len(panels) / across)
    step = math.ceil(len(parts) / 6) if batch.is_over_time else 1
    labels = kept_apart([part.name for part in parts], 14)
    with canvas(NARROW if narrow else 3.2 * across, 0.3 + 2 * down) as figure:
        grid = figure.subplots(down, across, squeeze=False).ravel()
        for axes, (title, values, usual) in zip(grid, panels, strict=False):
            _draw(axes, values, usual, batch.is_over_time)
            for at in (at for at, part in enumerate(parts) if part.has_drifted):
                axes.axvspan(at - 0.5, at + 0.5, color=DRIFTED, linewidth=0, zorder=0)
            axes.set(title=f"{title}, %", xlim=(-0.5, len(parts) - 0.5))
            axes.set_xticks(range(0, len(parts), step), labels[::step], rotation=40, ha="right")
            axes.grid(False, axis="x")
        for spare in grid[len(panels) :]:
            spare.remove()
        legend = {
            "estimate, with its 95% interval": Line2D([], [], marker="o", color=COLOURS[0]),
            "counted, with no interval": Line2D([], [], marker="o", mfc="white", linestyle=""),
            "expected from training": Line2D([], [], color=USUAL, linestyle="--"),
            "the texts drifted": Patch(color=DRIFTED),
        }
        outside_legend(figure, legend, below=True)
        return encoded(figure, kind)


def _draw(axes: Axes, values: list[list[float]], usual: float | None, is_line: bool) -> None:
    estimate, low, high = 100 * np.array([[*it, np.nan, np.nan, np.nan][:3] for it in values]).T
    x, size = np.arange(len(values)), 4 if len(values) <= 30 else 2
    axes.vlines(x, low, high, color=COLOURS[0], linewidth=size / 2, alpha=0.4)
    # A count and an estimate differ by the model's bias, which a line between them would show.
    for is_kind, face in ((np.isnan(low), "white"), (~np.isnan(low), COLOURS[0])):
        own = np.where(is_kind, estimate, np.nan)
        axes.plot(x, own, "o-" if is_line else "o", color=COLOURS[0], mfc=face, ms=size, lw=1)
    if usual is not None:
        axes.axhline(100 * usual, color=USUAL, linestyle="--", linewidth=1)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
