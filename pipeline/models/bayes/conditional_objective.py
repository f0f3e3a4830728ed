"""What `ConditionalBayes` minimises: −Σ log P(class | document), plus a pull towards its start."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

BIAS_SPREAD = 0.3


class Start(NamedTuple):
    """Where training starts, and how freely each weight may move from there."""

    weights: np.ndarray  # (terms, classes, nodes)
    biases: np.ndarray  # (classes, nodes)
    spreads: np.ndarray  # (terms, classes): of the move that all of a class's nodes share
    own: np.ndarray  # flat positions in `weights` that also move by themselves


class Objective:
    """A function of the moves, in units of their spreads: the shared, the own, then the biases'."""

    def __init__(self, X: sparse.csr_array, y: np.ndarray, start: Start, C: float) -> None:
        self.X, self.y, self.start, self.C = X.astype(np.float32), y, start, C
        self.by_term = self.X.T.tocsr()
        self.ends = np.cumsum([start.spreads.size, len(start.own)])
        self.size = self.ends[-1] + start.biases.size

    def parameters(self, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        start, (shared, own, of_biases) = self.start, np.split(moves, self.ends)
        shared = shared.reshape(start.spreads.shape).astype(np.float32) * start.spreads
        weights = start.weights + shared[..., None]
        weights.reshape(-1)[start.own] += own
        return weights, start.biases + BIAS_SPREAD * of_biases.reshape(start.biases.shape)

    def __call__(self, moves: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss and its gradient."""
        start, (weights, biases) = self.start, self.parameters(moves)
        sums = self.X @ weights.reshape(len(weights), -1)
        scores = sums.reshape(-1, *biases.shape) + biases  # (documents, classes, nodes)
        true = np.arange(len(self.y)), self.y
        log_all = logsumexp(scores, axis=(1, 2), keepdims=True)
        log_true = logsumexp(scores[true], axis=1, keepdims=True)
        loss = log_all.sum() - log_true.sum() + moves @ moves / (2 * self.C)

        # A score's gradient is P(h, c | x), less P(h | c, x) if c is the true class.
        errors = np.exp(scores - log_all)
        errors[true] -= np.exp(scores[true] - log_true)
        gradient = self.by_term @ errors.reshape(sums.shape).astype(np.float32)
        parts = (
            (gradient.reshape(weights.shape).sum(axis=2) * start.spreads).ravel(),
            gradient.ravel()[start.own],
            BIAS_SPREAD * errors.sum(axis=0).ravel(),
        )
        return loss, np.concatenate(parts) + moves / self.C
