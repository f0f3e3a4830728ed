"""The pictures of sweeps and of the page, as the bytes of a PNG or SVG file."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from textwrap import fill

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.typing import LineStyleType
from sklearn.metrics import precision_recall_curve

from pipeline.evaluation.comparison import Comparison
from pipeline.evaluation.metrics import PER_CLASS
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.run import Run
from pipeline.report.trends import Trend
from pipeline.report.wording import metric_title, score_title, shortened
from pipeline.utils.shortening import kept_apart

COLOURS = [colormaps["tab10"](k) for k in range(10)]
MARKERS = "os^Dv<>PXh"  # colour alone is lost in print
DASHES: list[LineStyleType] = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 2))]
CURVE_PANELS, CURVE_POINTS = 12, 150
LABEL_LENGTH = 44
MOST_LEVELS = 3
NARROW = 3.5  # inches, which a phone shows at full size
STYLE = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "svg.fonttype": "none",  # smaller, and the browser finds a font for any script
    "svg.hashsalt": "fixed",  # the same runs give the same page
    "text.parse_math": False,
}


def trend_pictures(trend: Trend, kind: str, narrow: bool = False) -> dict[str, bytes]:
    """The headline metric, and for sampling the rarest classes too, by a file name's ending."""
    left_out = f", without {trend.lines_left_out} worse lines" if trend.lines_left_out else ""
    title = f"{shortened(trend.title, 70)}{left_out}"
    grids = {"": [[trend.metric]]}
    if trend.rare_classes:
        grids["rare classes"] = [[f"{k}/{name}" for k in PER_CLASS] for name in trend.rare_classes]

    pictures = {}
    for name, metrics in grids.items():
        size = (9.5, 0.9 + 2.1 * len(metrics)) if name else (8, 4.2)
        if narrow:
            metrics = [[metric] for row in metrics for metric in row]
            size = NARROW, 1 + 2 * len(metrics)
        with canvas(*size) as figure:
            panels = figure.subplots(len(metrics), len(metrics[0]), squeeze=False, sharey="row")
            for axes, metric in zip(panels.flat, np.ravel(metrics), strict=True):
                legend = _draw_trend(axes, trend, str(metric))
            for axes in panels[-1]:
                axes.set_xlabel(trend.key)
            figure.suptitle(fill(title, 36) if narrow else title)
            outside_legend(figure, legend)
            pictures[name] = encoded(figure, kind)
    return pictures


def precision_recall(
    models: Mapping[str, Predictions], classes: Sequence[str], narrow: bool = False
) -> bytes:
    """A panel per class, a curve per model, and a marker where the model's own decision falls."""
    titles = kept_apart(classes, 17 if narrow else 24)
    across = min(len(classes), 2 if narrow else 3 if len(classes) in (5, 6, 9) else 4)
    down = math.ceil(len(classes) / across)
    with canvas(NARROW if narrow else 2.2 + 2 * across, 0.5 + 1.9 * down) as figure:
        panels = figure.subplots(down, across, squeeze=False, sharex=True, sharey=True).ravel()
        legend = {}
        for axes, name, title in zip(panels, classes, titles, strict=False):
            for number, (label, predictions) in enumerate(models.items()):
                legend[label] = _draw_curve(axes, predictions, name, number)
            axes.set(title=title, xlim=(0, 1.03), ylim=(0, 1.04))
            axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        for spare in range(len(classes), len(panels)):
            panels[spare].remove()
            panels[spare - across].tick_params(labelbottom=True)
        for axes in panels[len(classes) - across : len(classes)]:
            axes.set_xlabel("recall")
        figure.supylabel("precision", fontsize=9)
        outside_legend(figure, legend)
        return encoded(figure, "svg")


def quality_against_time(comparison: Comparison, narrow: bool = False) -> bytes | None:
    timed = [
        (entry.label, entry.metrics["fit_seconds"].mean, entry.metrics[comparison.metric])
        for entry in comparison.entries
        if "fit_seconds" in entry.metrics and entry.metrics["fit_seconds"].mean > 0
    ]
    if not timed:
        return None
    with canvas(NARROW if narrow else 9, 3.4) as figure:
        axes, legend = figure.subplots(), {}
        if rest := [(seconds, 100 * score.mean) for _, seconds, score in timed[len(COLOURS) :]]:
            [others] = axes.plot(*np.transpose(rest), ".", color="#999999")
        for (label, seconds, score), colour, marker in zip(timed, COLOURS, MARKERS, strict=False):
            axes.vlines(seconds, 100 * score.low, 100 * score.high, color=colour, linewidth=1)
            [legend[label]] = axes.plot(seconds, 100 * score.mean, marker, color=colour)
        if rest:
            legend[f"{len(rest):,} more"] = others
        _scale(axes, [seconds for _, seconds, _ in timed])
        axes.set(xlabel="fit time, seconds", ylabel=f"{score_title(comparison)}, %")
        outside_legend(figure, legend)
        return encoded(figure, "svg")


def _draw_trend(axes: Axes, trend: Trend, metric: str) -> dict[str, Line2D]:
    legend, repeated = {}, False
    for line, colour, marker in zip(trend.lines, COLOURS, MARKERS, strict=False):
        x = list(line.points)
        mean, sd = np.transpose([_mean_and_sd(runs, metric) for runs in line.points.values()])
        [legend[line.label]] = axes.plot(x, mean, marker=marker, markersize=4, color=colour)
        axes.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.13, linewidth=0)
        repeated |= bool(sd.any())
        for (value, runs), dashes in zip(
            line.levels.items(), DASHES[1:][:MOST_LEVELS], strict=False
        ):
            height, _ = _mean_and_sd(runs, metric)
            legend[f"{line.label}, {value}"] = axes.axhline(height, color=colour, linestyle=dashes)
    positions = sorted({x for line in trend.lines for x in line.points})
    _scale(axes, positions)
    if _well_spaced(np.log(positions) if axes.get_xscale() == "log" else np.array(positions)):
        axes.set_xticks(positions)
        axes.minorticks_off()
    name = shortened(metric_title(metric, trend.is_agreement), 30)
    axes.set_ylabel(f"{name}, %{' (mean ±sd)' if repeated and '/' not in metric else ''}")
    return legend


def _draw_curve(axes: Axes, predictions: Predictions, name: str, number: int) -> Line2D:
    colour, marker, dashes = COLOURS[number], MARKERS[number], DASHES[number]
    sample = Line2D([], [], color=colour, marker=marker, markersize=4, linestyle=dashes)
    if name not in predictions.classes:
        return sample
    column = predictions.classes.index(name)
    true, scores = predictions.true[:, column], predictions.scores[:, column]
    if true.any() and not np.isnan(scores).any():
        precision, recall, _ = precision_recall_curve(true, scores)
        precision, recall = precision[-2::-1], recall[-2::-1]  # from the highest score down
        # Precision is flat up to each rise in recall, and a few of those are enough to draw.
        kept = np.unique(np.searchsorted(recall, np.linspace(1e-9, 1, CURVE_POINTS)))
        steps = [0, *recall[kept]], [precision[kept[0]], *precision[kept]]
        axes.step(*steps, where="pre", color=colour, linestyle=dashes, linewidth=1.1)
    predicted = predictions.predicted[:, column]
    if true.any() and predicted.any():
        hits = (true & predicted).sum()
        axes.plot(hits / true.sum(), hits / predicted.sum(), marker, color=colour, markersize=4)
    return sample


def _mean_and_sd(runs: Sequence[Run], metric: str) -> tuple[float, float]:
    values = 100 * np.array([run.metrics.get(metric, np.nan) for run in runs])
    return values.mean(), values.std(ddof=1) if len(values) > 1 else 0.0


def _scale(axes: Axes, positions: Sequence[float]) -> None:
    if 0 < min(positions) < max(positions) / 12:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
        if max(positions) < 1000 * min(positions):
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.8g}"))


def _well_spaced(positions: np.ndarray) -> bool:
    return bool(np.diff(positions).min() > np.ptp(positions) / 12)


def outside_legend(figure: Figure, lines: Mapping[str, Artist], below: bool = False) -> None:
    handles, labels = list(lines.values()), kept_apart(list(lines), LABEL_LENGTH)
    if not (below or figure.get_figwidth() <= NARROW):
        figure.legend(handles, labels, loc="outside right center")
        return
    across = 1 if figure.get_figwidth() <= NARROW else 2
    figure.set_figheight(figure.get_figheight() + 0.2 * len(labels) / across)
    figure.legend(handles, labels, loc="outside lower center", ncols=across)


@contextmanager
def canvas(width: float, height: float) -> Iterator[Figure]:
    with warnings.catch_warnings(), rc_context(STYLE):  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), dpi=120, layout="constrained")


def encoded(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata={"Date": None} if kind == "svg" else None)
    return file.getvalue()
