"""The forward pass and the SGD steps of a whole network, compiled by numba and cached on disk.

Weight decay shrinks every weight at every step, which would cost a pass over the vocabulary.
Instead the true weights are `scale` times the stored ones, and decay shrinks `scale`.
"""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from numba import njit
from numpy import float32, ndarray

from pipeline.models.base.jit import compiled
from pipeline.models.network import kernels
from pipeline.models.network.kernels import kernel
from pipeline.models.network.layers import MOST_TRANSPOSED

# Numba's cache notices edits to this file only. As a default argument, this digest of the
# files it calls into becomes part of the cache's key.
_CALLED = [Path(__file__).with_name(f"{name}.py") for name in ("kernels", "layers", "strips")]
_DIGEST = sha256(b"".join(path.read_bytes() for path in _CALLED)).hexdigest()

entry_point = compiled(_nrt=False, error_model="numpy")


# Compiled code on users' disks pickles this name, and would fail to load if it changed.
class Network(NamedTuple):
    """The arrays of `Layers`, and space for one batch."""

    buffer: ndarray
    starts: ndarray
    shapes: ndarray
    sizes: ndarray
    biases: ndarray
    rectified: bool
    outputs: ndarray  # layers x documents x units
    deltas: ndarray  # the loss's gradient at each unit's sum, shaped like `outputs`
    live: ndarray
    indices: ndarray  # scratch
    values: ndarray  # scratch


class Rows(NamedTuple):
    """A CSR matrix."""

    starts: ndarray
    terms: ndarray
    values: ndarray


@entry_point
def run(
    net: Network,
    X: Rows,
    order: ndarray,
    targets: ndarray,
    logits: ndarray,
    rate: float,
    shrink: float,
    skip_below: float,
    smoothing: float,
    digest: str = _DIGEST,
) -> tuple[float, float]:
    """Pass the rows in `order` through the network, a batch at a time.

    Fill `logits` or, if that is empty, train, multiplying the weights by `shrink` at each step.
    Returns the summed loss, and the scale still to be applied to the stored weights.
    """
    last, n_outputs, batch_size = len(net.shapes) - 1, net.sizes[-1], len(net.live)
    loss, scale = 0.0, 1.0
    for first in range(0, len(order), batch_size):
        batch = order[first : first + batch_size]
        forward(net, X, batch, float32(scale))
        n_live = 0
        for document, row in enumerate(batch):
            outputs, deltas = net.outputs[last, document, :n_outputs], net.deltas[last, document]
            if len(logits):
                for output in range(n_outputs):
                    logits[row, output] = outputs[output]
            else:
                row_loss, error = kernels.softmax_error(outputs, targets[row], smoothing, deltas)
                loss += row_loss
                net.live[n_live] = document
                n_live += error >= skip_below
        if n_live:
            step = -rate / len(batch)
            live, stored_step = net.live[:n_live], step / (scale * shrink)
            backward(net, X, batch, live, float32(scale), float32(stored_step), float32(step))
        scale *= shrink
    return loss, scale


@kernel
def forward(net: Network, X: Rows, batch: ndarray, scale: float) -> None:
    """Fill `net.outputs` with every layer's activations, and the last one's logits."""
    last = len(net.shapes) - 1
    for layer in range(last + 1):
        weights, sums = weights_of(net, layer), net.outputs[layer]
        clear(sums[: len(batch)])
        if layer == 0:
            for document, row in enumerate(batch):
                span = slice(X.starts[row], X.starts[row + 1])
                kernels.sparse_forward(weights, X.terms[span], X.values[span], sums, document)
        elif layer < last or net.sizes[-1] > MOST_TRANSPOSED:
            inputs = net.outputs[layer - 1][: len(batch)]
            kernels.dense_forward(weights, inputs, sums, net.indices, net.values)
        else:
            kernels.output_forward(weights, net.outputs[layer - 1][: len(batch)], sums)

        biases = net.biases[layer]
        for document in range(len(batch)):
            units = sums[document, : net.sizes[layer + 1]]
            for unit in range(len(units)):
                units[unit] = scale * units[unit] + biases[unit]
            if layer < last:
                activate(units, net.rectified)


@kernel
def backward(
    net: Network,
    X: Rows,
    batch: ndarray,
    live: ndarray,
    scale: float,
    step: float,
    bias_step: float,
) -> None:
    """Propagate the output deltas down, adding `step` times its gradient to each weight."""
    last = len(net.shapes) - 1
    for layer in range(last, -1, -1):
        weights, deltas = weights_of(net, layer), net.deltas[layer]
        for document in live:
            kernels.add_row(net.biases, layer, bias_step, deltas, document, deltas.shape[1])
        if layer == 0:
            for document in live:
                span = slice(X.starts[batch[document]], X.starts[batch[document] + 1])
                terms, values = X.terms[span], X.values[span]
                kernels.sparse_update(weights, terms, values, deltas, document, step)
            return

        inputs, below = net.outputs[layer - 1], net.deltas[layer - 1]
        clear(below)
        if layer < last or net.sizes[-1] > MOST_TRANSPOSED:
            kernels.dense_backward(
                weights, inputs, deltas, below, live, step, net.indices, net.values
            )
        else:
            kernels.output_backward(weights, inputs, deltas, below, live, step)
        for document in live:
            apply_slope(below[document], inputs[document], scale, net.rectified)


@kernel
def activate(units: ndarray, rectified: bool) -> None:
    if rectified:
        for unit in range(len(units)):
            units[unit] = float32(0) if units[unit] < 0 else units[unit]  # keeps a NaN in sight
    else:
        for unit in range(len(units)):
            units[unit] = kernels.sigmoid(units[unit])


@kernel
def apply_slope(deltas: ndarray, outputs: ndarray, scale: float, rectified: bool) -> None:
    """Multiply by the activation's derivative, which follows from its output."""
    for unit in range(len(deltas)):
        output = outputs[unit]
        slope = float32(output > 0) if rectified else output * (float32(1) - output)
        deltas[unit] *= scale * slope


@njit(inline="always")
def weights_of(net: Network, layer: int) -> ndarray:
    block = net.buffer[net.starts[layer] : net.starts[layer + 1]]
    return block.reshape(net.shapes[layer, 0], net.shapes[layer, 1])


@kernel
def clear(matrix: ndarray) -> None:
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            matrix[row, column] = 0


@compiled(fastmath={"reassoc"})
def rescale(block: ndarray, factor: float) -> float:
    """Multiply weights in place, flushing any that near the denormals. Returns their L1 norm."""
    norm = 0.0
    for n in range(len(block)):
        weight = block[n] * factor
        block[n] = float32(0) if abs(weight) < float32(1e-20) else weight
        norm += abs(weight)
    return norm
