"""A layer's weights in 4 or 8 bits each. Nearly all of a network's size is its first layer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class RoundedWeights:
    """Each row has evenly spaced levels from its least weight to its greatest.

    Its rows are taken like an array's, and `np.asarray` gives them all.
    """

    levels: np.ndarray  # with 4 bits, a byte holds a column of each half of the matrix
    lows: np.ndarray
    steps: np.ndarray
    width: int

    @classmethod
    def of(cls, weights: np.ndarray, bits: int) -> "RoundedWeights":
        lows, width = weights.min(axis=1, keepdims=True), weights.shape[1]
        steps = (weights.max(axis=1, keepdims=True) - lows) / (2**bits - 1)
        levels = np.empty(weights.shape, np.uint8)
        for start in range(0, len(weights), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            levels[rows] = np.rint((weights[rows] - lows[rows]) / steps[rows].clip(min=1e-30))
        if bits == 4:
            levels, second = (half.copy() for half in np.array_split(levels, 2, axis=1))
            levels[:, : second.shape[1]] |= second << 4
        return cls(levels, lows, steps, width)

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        levels = self.levels[rows]
        if levels.shape[1] < self.width:
            levels = np.hstack([levels & 15, levels >> 4])[:, : self.width]
        return levels * self.steps[rows] + self.lows[rows]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)
