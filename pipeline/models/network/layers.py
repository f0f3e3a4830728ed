"""A network's weights, laid out in memory the way the fast kernels read them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

LINE = 16  # floats in a cache line
STRIP = 80  # floats handled at once: ten AVX2 registers, enough to hide a multiply-add's latency
MOST_TRANSPOSED = 256  # outputs; more are laid out like a hidden layer, whose kernels are faster


class Initialisation(NamedTuple):
    """How large the first weights are: each layer's standard deviation, given as a gain."""

    first: float  # the spread of the first layer's sums, with 2,000 inputs
    middle: float  # times 1 / sqrt(inputs)
    output: float  # times 1 / sqrt(inputs)
    bias: float  # where every hidden bias starts


class Layers:
    """All weights in one buffer, each row aligned and padded with zeros to whole strips.

    `sizes` runs from the inputs to the outputs. `weights[n]` (inputs x outputs) and `biases[n]`
    are views of layer n without the padding; writing to them changes the network.
    """

    def __init__(self, sizes: Sequence[int], rectified: bool) -> None:
        self.sizes = np.array(sizes, dtype=np.int64)
        self.rectified = rectified
        # A narrow output layer is stored transposed: rows of two would be nearly all padding.
        shapes, is_narrow = list(pairwise(sizes)), sizes[-1] <= MOST_TRANSPOSED
        if is_narrow:
            shapes[-1] = sizes[-1], sizes[-2]
        self.shapes = np.array([(rows, padded(columns)) for rows, columns in shapes], np.int64)
        self.starts = np.concatenate([[0], np.cumsum(self.shapes.prod(axis=1))])
        self.buffer = aligned_zeros(self.starts[-1])
        self.bias_rows = aligned_zeros(len(shapes), padded(max(sizes[1:])))

        self.blocks = np.split(self.buffer, self.starts[1:-1])
        self.weights = [
            block.reshape(rows, -1)[:, :columns]
            for block, (rows, columns) in zip(self.blocks, shapes, strict=True)
        ]
        if is_narrow:
            self.weights[-1] = self.weights[-1].T
        self.biases = [row[:size] for row, size in zip(self.bias_rows, sizes[1:], strict=True)]

    @classmethod
    def holding(
        cls, weights: Sequence[np.ndarray], biases: Sequence[np.ndarray], rectified: bool
    ) -> "Layers":
        """A network with copies of the given weights and biases."""
        layers = cls([len(weights[0]), *map(len, biases)], rectified)
        copy_into(layers.weights + layers.biases, [*weights, *biases])
        return layers

    def initialise(
        self, gains: Initialisation, input_length: float, rng: np.random.Generator
    ) -> None:
        """Draw uniform weights around zero."""
        # With few inputs each weight has more to carry, and a small L1 norm would not let it.
        spread = min(1.0, gains.first * np.sqrt(2000 / self.sizes[0]))
        deviations = [spread / input_length]
        deviations += [gains.middle / np.sqrt(size) for size in self.sizes[1:-2]]
        deviations += [gains.output / np.sqrt(self.sizes[-2])]
        for weights, deviation in zip(self.weights, deviations, strict=True):
            draws = rng.random(weights.shape, dtype=np.float32)
            draws -= 0.5
            np.multiply(draws, np.float32(deviation * np.sqrt(12)), out=weights)
        for biases in self.biases[:-1]:
            biases[:] = gains.bias


def copy_into(targets: Sequence[np.ndarray], sources: Sequence[np.ndarray]) -> None:
    for target, source in zip(targets, sources, strict=True):
        target[...] = source


def padded(width: int) -> int:
    """The smallest whole number of strips that holds `width` floats, in floats."""
    return -(-width // STRIP) * STRIP


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + LINE, dtype=np.float32)
    skip = -(spare.ctypes.data // spare.itemsize) % LINE
    return spare[skip : skip + size].reshape(shape)
