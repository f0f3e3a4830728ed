"""What one layer does in one step, compiled by numba.

Matrices are float32, padded to whole strips, with one document a row unless they are weights.
`live` lists the documents of the batch whose gradient counts. Stored weights are `scale` times
too large, because weight decay is kept in that one number (see `steps`).
"""

import math

import numpy as np
from numba import njit
from numpy import float32, ndarray

from pipeline.models.network.layers import LINE, STRIP
from pipeline.models.network.strips import add_scaled, dot, load, power_of_two, prefetch, store

TILE = 48  # weight rows read together: a strip of each fits the first-level cache
TERMS = 8  # first-layer rows read together: few enough for the processor to prefetch them all
FLUSH = 1e-12  # smaller output errors count as zero; their products would be slow denormals

# No kernel allocates or is called from Python, and leaving that support out halves compilation.
kernel = njit(
    _nrt=False,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    error_model="numpy",
    fastmath={"contract"},
)


@kernel
def sparse_forward(
    weights: ndarray, terms: ndarray, values: ndarray, sums: ndarray, document: int
) -> None:
    """Add the weight rows of one document's terms to its row of `sums`."""
    for first in range(0, len(terms), TERMS):
        for column in range(0, weights.shape[1], STRIP):
            total = load(sums, document, column)
            for n in range(first, min(first + TERMS, len(terms))):
                total = add_scaled(total, values[n], load(weights, terms[n], column))
            store(sums, document, column, total)


@kernel
def sparse_update(
    weights: ndarray, terms: ndarray, values: ndarray, deltas: ndarray, document: int, step: float
) -> None:
    """Move the weight rows of one document's terms; no other row has a gradient."""
    for n in range(len(terms)):
        add_row(weights, terms[n], step * values[n], deltas, document, weights.shape[1])


@kernel
def dense_forward(
    weights: ndarray, inputs: ndarray, sums: ndarray, active: ndarray, values: ndarray
) -> None:
    """`sums += inputs @ weights`, skipping the inputs that a rectifier set to zero.

    `active` and `values` are scratch space, for each document's non-zero inputs in a tile.
    """
    for first in range(0, len(weights), TILE):
        for document in range(len(inputs)):
            count = 0
            for unit in range(first, min(first + TILE, len(weights))):
                # Always write and sometimes advance: a branch here would be a coin toss.
                active[document, count] = unit
                values[document, count] = inputs[document, unit]
                count += inputs[document, unit] != 0
            active[document, TILE] = count

        ahead = 0  # the next tile is fetched a line at a time while this one is multiplied
        for column in range(0, weights.shape[1], STRIP):
            for document in range(len(inputs)):
                total = load(sums, document, column)
                for n in range(active[document, TILE]):
                    row = load(weights, active[document, n], column)
                    total = add_scaled(total, values[document, n], row)
                    prefetch(weights, first + TILE, ahead)
                    ahead += LINE
                store(sums, document, column, total)


@kernel
def dense_backward(
    weights: ndarray,
    inputs: ndarray,
    deltas: ndarray,
    input_deltas: ndarray,
    live: ndarray,
    step: float,
    users: ndarray,
    values: ndarray,
) -> None:
    """Back-propagate `deltas` and update the weights, in one pass over them.

    Where an input is zero, its weight row has no gradient and its own delta is not needed.
    `users` and `values` are scratch space, for the documents in which an input is not zero.
    """
    for unit in range(len(weights)):
        count = 0
        for document in live:
            users[count, 0] = document
            values[count, 0] = step * inputs[document, unit]
            values[count, 1] = 0
            count += inputs[document, unit] != 0
        if count == 0:
            continue
        for column in range(0, weights.shape[1], STRIP):
            row = load(weights, unit, column)
            for n in range(count):
                values[n, 1] += dot(row, load(deltas, users[n, 0], column))
            for n in range(count):
                row = add_scaled(row, values[n, 0], load(deltas, users[n, 0], column))
            store(weights, unit, column, row)
        for n in range(count):
            input_deltas[users[n, 0], unit] = values[n, 1]


@kernel
def output_forward(weights: ndarray, inputs: ndarray, sums: ndarray) -> None:
    """`sums += inputs @ weights.T`."""
    for output in range(len(weights)):
        for column in range(0, weights.shape[1], STRIP):
            row = load(weights, output, column)
            for document in range(len(inputs)):
                sums[document, output] += dot(row, load(inputs, document, column))


@kernel
def output_backward(
    weights: ndarray,
    inputs: ndarray,
    deltas: ndarray,
    input_deltas: ndarray,
    live: ndarray,
    step: float,
) -> None:
    """`dense_backward` for a transposed output layer."""
    width = weights.shape[1]
    for output in range(len(weights)):
        for document in live:
            add_row(input_deltas, document, deltas[document, output], weights, output, width)
        for document in live:
            add_row(weights, output, step * deltas[document, output], inputs, document, width)


@kernel
def add_row(
    target: ndarray, row: int, factor: float, source: ndarray, source_row: int, width: int
) -> None:
    """`target[row] += factor * source[source_row]`."""
    for column in range(0, width, STRIP):
        total = add_scaled(load(target, row, column), factor, load(source, source_row, column))
        store(target, row, column, total)


@kernel
def softmax_error(
    logits: ndarray, targets: ndarray, smoothing: float, deltas: ndarray
) -> tuple[float, float]:
    """One document's cross-entropy and largest output error; the errors go to `deltas`."""
    width = len(logits) // len(targets)
    loss = worst = 0.0
    for head in range(len(targets)):
        first, true = head * width, head * width + targets[head]
        top, total = logits[first], 0.0
        for output in range(first, first + width):
            top = max(top, logits[output])
        for output in range(first, first + width):
            total += math.exp(np.float64(logits[output] - top))
        for output in range(first, first + width):
            target = (output == true) * (1 - smoothing) + smoothing / width
            error = math.exp(np.float64(logits[output] - top)) / total - target
            deltas[output] = 0.0 if abs(error) < FLUSH else error
            worst = max(worst, abs(error))
        loss += math.log(total) + top - logits[true]
    return loss, worst


@kernel
def sigmoid(x: float32) -> float32:
    """The logistic function to float32 precision, in arithmetic that a loop can vectorise."""
    # Beyond 30 the result moves by under 1e-13, and denormals would follow.
    x = min(max(-x, float32(-30)), float32(30))
    # exp(x) = 2**n * exp(r) with |r| <= ln(2) / 2, where the series is short.
    n = np.int32(x * float32(1 / math.log(2)) + float32(64.5)) - np.int32(64)
    r = x - float32(n) * float32(math.log(2))
    series = float32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * r + float32(coefficient)
    return float32(1) / (float32(1) + series * power_of_two(n))
