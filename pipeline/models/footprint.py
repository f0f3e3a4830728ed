"""What a model can say before it is fitted: how much memory and disk the fit will take."""

from typing import NamedTuple


class Shape(NamedTuple):
    """Of the training data."""

    rows: int
    terms: int  # 0 for a model that takes text
    entries: int  # the matrix's values that are not zero, or the words in all the texts
    classes: int
    multilabel: bool


class Footprint(NamedTuple):
    """Rough sizes in bytes."""

    memory: float  # at the peak of fitting and saving
    stored: float


def dense_weights(count: float, copies: float) -> Footprint:
    """Of `count` float64 weights, of which fitting holds several copies at once."""
    return Footprint(8.0 * count * copies, 8.0 * count)
