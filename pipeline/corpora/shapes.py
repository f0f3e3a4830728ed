"""Two-class point clouds that no straight line separates: ring, dots, XOR and S.

The talk names the shapes but not their geometry, so this is ours. In each, the outlines of the
two classes lie one unit apart, and every point is moved off its outline by the same noise.
"""

from collections.abc import Callable

import numpy as np

from pipeline.corpora.document import Corpus, Document
from pipeline.errors import PipelineError

TRAINING_POINTS, TEST_POINTS = 2000, 2000
NOISE = 0.15  # standard deviation along each axis
SEED = 0

# A point of class 0 or 1, at a position from 0 to 1 along its outline, as the number x + iy.
Outline = Callable[[int, float], complex]


def _on_circle(radius: float, turns: float) -> complex:
    return radius * np.exp(2j * np.pi * turns)


def _ring(label: int, position: float) -> complex:
    """A ring, against both its centre and a wider ring: a difference in spread won't tell them."""
    if label == 1:
        return _on_circle(1, position)
    return _on_circle(2, 2 * position) if position < 0.5 else 0j


def _chessboard(size: int) -> Outline:
    """Dots on a square grid, whose classes alternate like the colours of a chessboard."""

    def outline(label: int, position: float) -> complex:
        dots = [complex(x, y) for x, y in np.ndindex(size, size) if (x + y) % 2 == label]
        return dots[int(position * len(dots))]

    return outline


def _s_curve(label: int, position: float) -> complex:
    """The two edges of a letter S, whose stroke is two three-quarter circles of radius 1.5."""
    upper, turns = position < 0.5, 1.5 * (position % 0.5)
    # The edge that is inside the upper bend is outside the lower one.
    point = 1.5j + _on_circle(1 if upper == label else 2, turns)
    return point if upper else -point


OUTLINES: dict[str, Outline] = {
    "ring": _ring,
    "dots": _chessboard(4),
    "xor": _chessboard(2),
    "s_curve": _s_curve,
}


def generate_shape(shape: str) -> Corpus:
    """The same points on every call, half of them in each class."""
    if shape not in OUTLINES:
        raise PipelineError(f"There is no shape {shape!r}. Choose one of: {', '.join(OUTLINES)}.")
    random = np.random.RandomState(SEED)  # unlike Generator's, its stream is frozen across versions
    points = []
    for number in range(TRAINING_POINTS + TEST_POINTS):
        label = number % 2
        point = OUTLINES[shape](label, random.uniform()) + complex(*random.normal(0, NOISE, 2))
        x, y = round(float(point.real), 6), round(float(point.imag), 6)
        points.append(
            Document(
                id=str(number),
                text=f"({x}, {y})",
                features=(x, y),
                labels=("ab"[label],),
                side="train" if number < TRAINING_POINTS else "test",
            )
        )
    return Corpus(points, multilabel=False, notes=[f"The {shape} points are synthetic."])
