"""The fast path: an epoch of SGD and the forward pass, on compiled kernels."""

import math

import numpy as np
from scipy.sparse import csr_array

from pipeline.models.network import steps
from pipeline.models.network.kernels import TILE
from pipeline.models.network.layers import Layers, aligned_zeros
from pipeline.models.network.sgd import Sgd

PREDICTION_BATCH = 20
SMALLEST_SCALE = 1e-3  # decay is folded into the weights before their scale falls below this

_NO_TARGETS = np.empty((0, 0), dtype=np.int64)
_NO_LOGITS = np.empty((0, 0), dtype=np.float32)


def descend(
    layers: Layers, X: csr_array, targets: np.ndarray, order: np.ndarray, sgd: Sgd
) -> float:
    """Train on the rows in `order`, as `reference.descend` does. Returns their summed loss."""
    net, rows = _network(layers, min(sgd.batch_size, len(order))), _rows(X)
    span = len(order)
    if sgd.shrink < 1:
        span = sgd.batch_size * math.ceil(math.log(SMALLEST_SCALE, sgd.shrink))
    total = 0.0
    settings = tuple(map(float, (sgd.rate, sgd.shrink, sgd.skip_below, sgd.smoothing)))
    for first in range(0, len(order), span):
        part = order[first : first + span]
        loss, scale = steps.run(net, rows, part, targets, _NO_LOGITS, *settings)
        total += loss
        if scale != 1:
            rescale(layers, np.full(len(layers.blocks), scale))
    return total


def logits(layers: Layers, X: csr_array) -> np.ndarray:
    """The output layer's sums. A row's result is the same to the bit in any company."""
    result = np.empty((X.shape[0], layers.sizes[-1]), dtype=np.float32)
    net, order = _network(layers, PREDICTION_BATCH), np.arange(X.shape[0], dtype=np.int64)
    steps.run(net, _rows(X), order, _NO_TARGETS, result, 0.0, 1.0, 0.0, 0.0)
    return result


def rescale(layers: Layers, factors: np.ndarray) -> np.ndarray:
    """Multiply each layer's weights by its factor. Returns the layers' new L1 norms."""
    return np.array(list(map(steps.rescale, layers.blocks, factors.astype(np.float32))))


def l1_norms(layers: Layers) -> np.ndarray:
    """The sum of each layer's absolute weights."""
    return rescale(layers, np.ones(len(layers.blocks)))


def _network(layers: Layers, batch_size: int) -> steps.Network:
    n_layers, width = layers.bias_rows.shape
    return steps.Network(
        layers.buffer,
        layers.starts,
        layers.shapes,
        layers.sizes,
        layers.bias_rows,
        layers.rectified,
        outputs=aligned_zeros(n_layers, batch_size, width),
        deltas=aligned_zeros(n_layers, batch_size, width),
        live=np.zeros(batch_size, dtype=np.int64),
        indices=np.zeros((batch_size, TILE + 1), dtype=np.int64),
        values=np.zeros((batch_size, TILE), dtype=np.float32),
    )


def _rows(X: csr_array) -> steps.Rows:
    # Fresh arrays of fixed types: any other kind, even a read-only one, would compile anew.
    return steps.Rows(
        X.indptr.astype(np.int64), X.indices.astype(np.int64), X.data.astype(np.float32)
    )
