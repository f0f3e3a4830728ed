"""The pictures that a run logs. Margins are set by hand: automatic layout draws twice."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike
from sklearn.metrics import precision_recall_curve

from pipeline.evaluation.metrics import METRICS, Totals
from pipeline.evaluation.predictions import Predictions
from pipeline.report.mistakes import with_other, worth_a_look
from pipeline.utils.shortening import kept_apart

History = dict[str, list[dict[str, float]]]  # per class, one row per epoch or iteration

MOST_CURVES = 10
MOST_CLASSES = 100
LABEL_LENGTH = 24
DPI = 110
_COLOURS = [colormaps["tab10"](k) for k in range(10)]
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "text.parse_math": False,  # a label may hold dollar signs
}
_CURVE_NAMES = {
    "train_loss": ("Epoch", "Training cross-entropy"),
    "validation_loss": ("Epoch", "Validation cross-entropy"),
    "objective": ("EM iteration", "Gain in the objective since the first iteration"),
}


def draw_run(predictions: Predictions, history: History, title: str, folder: Path) -> None:
    folder.mkdir()
    support = predictions.true.sum(axis=0)
    largest = [k for k in np.argsort(-support, kind="stable")[:MOST_CLASSES] if support[k]]
    _f1_chart(predictions, largest, title, folder / "f1_per_class.png")
    _precision_recall(predictions, title, folder / "precision_recall.png")
    names = ["", *(predictions.classes[k] for k in largest[:MOST_CURVES])]
    if curves := {name: history[name] for name in names if name in history}:
        _learning_curves(curves, title, folder / "learning_curves.png")
    if not predictions.multilabel:
        _confusion(predictions, title, folder / "confusion_matrix.png")


def decision_boundary(
    choose: Callable[[np.ndarray], np.ndarray],
    points: np.ndarray,
    predictions: Predictions,
    title: str,
    path: Path,
) -> None:
    x, y = (np.linspace(values.min(), values.max(), 150) for values in points.T)
    grid = np.stack(np.meshgrid(x, y), axis=-1)
    chosen = choose(grid.reshape(-1, 2)).argmax(axis=1).reshape(grid.shape[:2])
    colours = {"cmap": ListedColormap(_COLOURS), "vmin": -0.5, "vmax": 9.5}
    with _axes(path, title, 4.6, 4.6, left=0.55) as (axes,):
        axes.pcolormesh(x, y, chosen, alpha=0.25, **colours)  # type: ignore[arg-type]
        axes.scatter(*points.T, c=predictions.true.argmax(axis=1), s=5, **colours)  # type: ignore[arg-type,misc]
        axes.set(xlabel="Shading: the predicted class. Points: the test set.")


def _f1_chart(predictions: Predictions, shown: list[int], title: str, path: Path) -> None:
    totals = Totals.of(predictions.true, predictions.predicted)
    f1 = [METRICS["f1"].score(totals.of_class(k)) for k in shown]
    names = kept_apart(predictions.classes, LABEL_LENGTH)
    labels = [f"{names[k]} ({totals.support[k]})" for k in shown]
    with _axes(path, title, 7, 1.1 + 0.24 * len(shown), left=_room_for(labels)) as (axes,):
        rows = np.arange(len(shown))
        axes.hlines(rows, 0, f1, linewidth=13.5)
        _write(axes, [f"{score:.3f}" for score in f1], f1, rows, "right")
        _write(axes, labels, 0, rows, "left")
        axes.set(xlim=(0, 1.09), ylim=(len(shown) - 0.4, -0.6), yticks=[])
        axes.set(xlabel="F1 per class (test documents in brackets)")


def _precision_recall(predictions: Predictions, title: str, path: Path) -> None:
    shown, tested = worth_a_look(predictions, MOST_CURVES), predictions.true.any(axis=0).sum()
    if len(shown) < tested:
        title += f"\nThe {len(shown)} of {tested:,} classes with the most mistakes"
    right = _legend_room([predictions.classes[k] for k in shown])
    with _axes(path, title, 5.1 + right, 4.6, right=right) as (axes,):
        names = []
        for k, colour in zip(shown, _COLOURS, strict=False):
            true, scores = predictions.true[:, k], predictions.scores[:, k]
            if not np.isnan(scores).any():
                precision, recall, _ = precision_recall_curve(true, scores)
                precision[-1] = precision[-2]  # at no recall, where scikit-learn puts 1
                axes.step(recall, precision, where="post", color=colour)
                names.append(predictions.classes[k])
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.02))
        _legend(axes, names)


def _learning_curves(history: History, title: str, path: Path) -> None:
    first = next(iter(history.values()))[0]
    keys = [key for key in _CURVE_NAMES if key in first] or list(first)[:2]
    right = _legend_room(list(history))
    with _axes(
        path, title, 1.1 + right + 3.6 * len(keys), 4, right=right, panels=len(keys)
    ) as panels:
        for axes, key in zip(panels, keys, strict=True):
            for rows, colour in zip(history.values(), _COLOURS, strict=False):
                values = np.array([row[key] for row in rows])
                values -= values[0] if key == "objective" else 0
                axes.plot(range(1, len(rows) + 1), values, marker=".", color=colour)
            across, up = _CURVE_NAMES.get(key, ("Step", key))
            axes.set(xlabel=across, ylabel=up)
            axes.locator_params(axis="x", integer=True)
        if "" not in history:
            _legend(panels[-1], list(history))


def _confusion(predictions: Predictions, title: str, path: Path) -> None:
    # An answer that names no class has no column.
    counts = (predictions.true.T.astype(np.float32) @ predictions.predicted).astype(int)
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    names = kept_apart(predictions.classes, LABEL_LENGTH)
    labels, sizes = [names[k] for k in shown], counts.sum(axis=1)[shown]
    if len(shown) < len(counts):
        labels, sizes = [*labels, "(other)"], np.append(sizes, counts.sum() - sizes.sum())
        counts = with_other(counts, shown.tolist())
    shares = counts / np.maximum(sizes, 1)[:, None]
    room, side = _room_for(labels) + 0.25, max(3, min(0.4 * len(shown), 4 + 0.14 * len(shown)))
    with _axes(path, title, room + side + 0.2, room + side + 0.4, room, bottom=room) as (axes,):
        places, edges = np.arange(len(labels)), np.arange(len(labels) + 1) - 0.5
        axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
        axes.set(xticks=[], yticks=[], ylim=(edges[-1], edges[0]))
        _write(axes, labels, places, edges[-1], "below")
        _write(axes, labels, edges[0], places, "left")
        axes.set_xlabel("Predicted (shaded by share of the row)", labelpad=72 * (room - 0.35))
        axes.set_ylabel("True", labelpad=72 * (room - 0.35))
        rows, columns = np.nonzero(shares)
        colours = np.where(shares[rows, columns] > 0.5, "white", "black").tolist()
        size = 8 if len(shown) <= 20 else 5.5
        _write(axes, list(map(str, counts[rows, columns])), columns, rows, "on", size, colours)


def _write(
    axes: Axes,
    texts: list[str],
    x: ArrayLike,
    y: ArrayLike,
    side: str,
    size: float = 9,
    colours: str | list[str] = "black",
) -> None:
    """Each text on, below or to one side of its point. As outlines, they draw far faster."""
    outlines = PathCollection(
        [_outline(text, side) for text in texts],
        offsets=np.column_stack(np.broadcast_arrays(x, y)),
        offset_transform=axes.transData,
        transform=Affine2D().scale(size / 72 * DPI),
        facecolors=colours,
        linewidths=0,
        clip_on=False,
        snap=False,
    )
    axes.add_collection(outlines, autolim=False)


@lru_cache(maxsize=2000)
def _outline(text: str, side: str) -> Outline:
    """In units of the font's size."""
    points, codes = text_to_path.get_text_path(FontProperties(), text)
    points = np.reshape(points, (-1, 2)) / text_to_path.FONT_SCALE
    width = points[:, 0].max(initial=0)
    start = {"right": 0.3, "on": -width / 2}.get(side, -width - 0.5)
    turned = Affine2D().translate(start, -0.34).rotate_deg(90 if side == "below" else 0)
    return Outline(turned.transform(points), codes or None)


@contextmanager
def _axes(
    path: Path,
    title: str,
    width: float,
    height: float,
    left: float = 0.8,
    right: float = 0.2,
    bottom: float = 0.55,
    panels: int = 1,
) -> Iterator[list[Axes]]:
    """Panels to draw on, saved when the block ends. Sizes are in inches."""
    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = FigureCanvasAgg(figure := Figure(figsize=(width, height), dpi=DPI))
        top = 0.4 + 0.2 * title.count("\n")
        figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)
        figure.subplots_adjust(wspace=0.28)
        figure.suptitle(title, y=1 - 0.1 / height)
        yield list(figure.subplots(1, panels, squeeze=False)[0])
        canvas.print_png(path, pil_kwargs={"compress_level": 2})


def _legend(axes: Axes, names: list[str]) -> None:
    labels = kept_apart(names, LABEL_LENGTH)
    axes.legend(axes.get_lines(), labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _legend_room(names: list[str]) -> float:
    return 0.5 + _room_for(kept_apart(names, LABEL_LENGTH))


def _room_for(labels: list[str]) -> float:
    """In inches."""
    with warnings.catch_warnings(action="ignore"):
        points = np.vstack([(0, 0), *(_outline(label, "left").vertices for label in labels)])
    return 0.3 - 1.05 * 9 * points[:, 0].min() / 72
