"""C4.5's choice of a test, from the non-zero values of a node's rows alone.

With T(n) = n·log₂n, a set of n rows with class counts nₖ takes T(n) − Σₖ T(nₖ) bits to label. All
counts are whole numbers, so T is a table, and moving a row across a cut changes two of its terms.
"""

import numpy as np
from scipy.special import xlogy

from pipeline.models.base.jit import compiled

# A node's non-zero values, sorted by column and then by value.
ENTRY = np.dtype([("column", np.int32), ("row", np.int32), ("value", np.float64)])
# A column's best cut: its gain in bits a row, its position, and the number of rows below it.
CUT = np.dtype([("column", np.int64), ("gain", float), ("point", float), ("below", np.int64)])

DISTINCT = 1e-5  # no cut falls between values closer than this
TIE = 1e-6  # a later cut or column must be better by this much, so rounding never decides
NEARLY_AVERAGE = 1e-3


class Splitter:
    def __init__(self, y: np.ndarray, n_features: int, min_leaf: int) -> None:
        sizes = np.arange(len(y) + 1)
        self.bits = xlogy(sizes, sizes) / np.log(2)  # T
        self.y = y
        self.min_leaf = min_leaf
        self.cuts = np.empty(n_features, dtype=CUT)

    def choose(self, entries: np.ndarray, counts: np.ndarray) -> tuple[int, float] | None:
        """The column and cut point for a node with these class counts, or None for a leaf.

        The best gain ratio wins, among the columns whose gain is at least average.
        """
        size = counts.sum()
        if size < 2 * self.min_leaf or counts.max() == size:
            return None
        # A side needs a tenth of the rows of an average class, though never more than 25.
        share = 0.1 * size / len(counts)
        min_side = self.min_leaf if share < self.min_leaf + TIE else min(share, 25)
        below = np.empty_like(counts)
        found = _cut_columns(entries, self.y, counts, min_side - TIE, self.bits, below, self.cuts)
        if not found:
            return None

        cuts = self.cuts[:found]
        cuts = cuts[cuts["gain"] >= cuts["gain"].mean() - NEARLY_AVERAGE]
        split_bits = self.bits[size] - self.bits[cuts["below"]] - self.bits[size - cuts["below"]]
        best, best_ratio = 0, 0.0
        for index, ratio in enumerate((cuts["gain"] * size / split_bits).tolist()):
            if ratio > best_ratio + TIE:
                best, best_ratio = index, ratio
        return int(cuts["column"][best]), float(cuts["point"][best])


@compiled(error_model="numpy")
def _cut_columns(
    entries: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    min_side: float,
    bits: np.ndarray,
    below: np.ndarray,
    cuts: np.ndarray,
) -> int:
    """Write the best cut of every column that has a useful one to `cuts`; return how many."""
    found = start = 0
    while start < len(entries):
        end = start + 1
        while end < len(entries) and entries[end].column == entries[start].column:
            end += 1
        if end - start >= min_side:  # one side of any cut holds no zeros
            _cut_column(entries[start:end], y, counts, min_side, bits, below, cuts[found])
            if cuts[found].gain >= TIE:
                found += 1
        start = end
    return found


@compiled(error_model="numpy")
def _cut_column(
    entries: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    min_side: float,
    bits: np.ndarray,
    below: np.ndarray,
    cut: np.record,
) -> None:
    """Sweep a cut upwards through one column, and fill in `cut` with the best position."""
    size, class_bits = 0, 0.0  # Σₖ T(nₖ), over both sides of the cut
    for label in range(len(counts)):
        size += counts[label]
        class_bits += bits[counts[label]]
        below[label] = 0
    unsplit_bits = bits[size] - class_bits

    cut.column, cut.gain = entries[0].column, 0.0
    zeros = size - len(entries)
    passed = tried = index = 0
    previous = 0.0
    while passed < size:
        at_zeros = zeros > 0 and (index == len(entries) or entries[index].value > 0)
        value = 0.0 if at_zeros else entries[index].value
        if previous + DISTINCT < value and passed >= min_side and size - passed >= min_side:
            tried += 1
            gain = (unsplit_bits - (bits[passed] + bits[size - passed] - class_bits)) / size
            if gain > cut.gain + TIE:
                midpoint = previous / 2 + value / 2
                cut.gain, cut.below = gain, passed
                cut.point = midpoint if midpoint < value else previous
        previous = value

        if at_zeros:
            # The zeros cross together: afterwards, every row but the positive ones is below.
            for label in range(len(counts)):
                below[label] = counts[label]
            for positive in range(index, len(entries)):
                below[y[entries[positive].row]] -= 1
            class_bits = 0.0
            for label in range(len(counts)):
                class_bits += bits[below[label]] + bits[counts[label] - below[label]]
            passed += zeros
            zeros = 0
        else:
            label = y[entries[index].row]
            low, high = below[label], counts[label] - below[label]
            class_bits += bits[low + 1] - bits[low] + bits[high - 1] - bits[high]
            below[label] += 1
            passed += 1
            index += 1

    # Release 8's correction: naming one of `tried` cuts costs log₂(tried) bits.
    if tried:
        cut.gain -= bits[tried] / tried / size
