"""Coordinate descent on the dual of multinomial logistic regression, to start Newton's method.

The problem is to minimise ½ ‖W‖² + C Σᵢ −log softmax(xᵢ W + b)[yᵢ]. Its dual gives each document
probabilities pᵢ, with W = C Σᵢ xᵢᵀ (onehot(yᵢ) − pᵢ), and at the optimum they are the model's own.
A step makes that hold for one document.

On texts that are nearly separable this takes dozens of passes where Newton's method takes
thousands. It is slow only for like texts with unlike labels, which Newton's method settles.
"""

import math

import numpy as np
from scipy import sparse

from pipeline.models.base.jit import compiled

MOST_PASSES, TOLERANCE = 25, 2e-3  # on a document's probabilities
HARD_SHARE, HARD_STEPS = 0.03, 0.4  # after a pass, those furthest off get this much of one more
BIAS_STEP = 0.03  # of a row's mean squared length


def near_optimum(X: sparse.csr_array, y: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights of shape (terms, classes), and biases. `y` numbers the classes from 0."""
    sizes, squares = np.bincount(y), X.power(2).sum(axis=1)
    probabilities, gaps = np.eye(len(sizes))[y], np.zeros(len(y))
    weights, biases = np.zeros((X.shape[1], len(sizes)), np.float32), np.zeros(len(sizes))
    matrix = X.indptr.astype(np.uint32), X.indices.astype(np.uint32), X.data.astype(np.float32)
    bias_step, random = BIAS_STEP * squares.mean(), np.random.default_rng(0)
    problem = *matrix, C * (squares + bias_step), float(C), bias_step
    for _ in range(MOST_PASSES):
        _steps(*problem, random.permutation(len(y)), probabilities, weights, biases, gaps)
        # The biases have no penalty. They are weights whose penalty's centre follows them.
        drift = bias_step * C * (sizes - probabilities.sum(axis=0))
        biases += drift
        if max(gaps.max(), np.abs(drift).max()) < TOLERANCE:
            break
        hard = np.argsort(-gaps, kind="stable")[: math.ceil(HARD_SHARE * len(y))]
        hard = hard[gaps[hard] >= gaps.max() / 10]
        repeats = math.ceil(HARD_STEPS * len(y) / len(hard))
        order = random.permuted(np.tile(hard, (repeats, 1)), axis=1).ravel()
        _steps(*problem, order, probabilities, weights, biases, gaps)
    return weights.astype(np.float64), biases


@compiled(fastmath={"contract"}, error_model="numpy")
def _steps(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    curvatures: np.ndarray,
    C: float,
    bias_step: float,
    order: np.ndarray,
    probabilities: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    gaps: np.ndarray,
) -> None:
    """One for each row in `order`, of a CSR matrix. It changes the last four arguments."""
    classes = len(biases)
    sums, changes = np.empty(classes, np.float32), np.empty(classes, np.float32)
    logits, new, scratch = np.empty(classes), np.empty(classes), np.empty(classes)
    for row in order:
        sums[:] = 0
        for entry in range(starts[row], starts[row + 1]):
            column, value = columns[entry], values[entry]
            for k in range(classes):
                sums[k] += value * weights[column, k]
        for k in range(classes):
            logits[k] = sums[k] + biases[k]
        old = probabilities[row]
        gaps[row] = _agreeing(logits, old, curvatures[row], new, scratch)
        for k in range(classes):
            change = C * (old[k] - new[k])
            changes[k] = change if abs(change) > 1e-20 else 0  # denormals would be slow
            biases[k] += bias_step * change
            old[k] = new[k]
        for entry in range(starts[row], starts[row + 1]):
            column, value = columns[entry], values[entry]
            for k in range(classes):
                weights[column, k] += value * changes[k]


@compiled(error_model="numpy")
def _agreeing(
    logits: np.ndarray, old: np.ndarray, curvature: float, new: np.ndarray, logs: np.ndarray
) -> float:
    """Fill `new` with the p for which p = softmax(logits + curvature (old − p)).

    Returns how far `old` is from softmax(logits).
    """
    top, total, gap = logits.max(), 0.0, 0.0
    for k in range(len(logits)):
        new[k] = math.exp(logits[k] - top)
        total += new[k]
    shift = top + math.log(total)  # log p + curvature p = logits + curvature old − shift
    for k in range(len(logits)):
        new[k] /= total
        gap = max(gap, abs(new[k] - old[k]))
        logs[k] = logits[k] - shift
    for _ in range(100):
        excess, slope, worst = -1.0, 0.0, 0.0
        for k in range(len(logits)):
            damping = 1 / (1 + curvature * new[k])
            miss = (logits[k] + curvature * (old[k] - new[k]) - shift - logs[k]) * damping
            excess += new[k] * (1 + miss)
            slope += new[k] * damping
        shift += excess / slope
        for k in range(len(logits)):
            miss = logits[k] + curvature * (old[k] - new[k]) - shift - logs[k]
            step = miss / (1 + curvature * new[k])
            if abs(step) < 0.01:  # the series is as good, and far quicker
                new[k] *= 1 + step * (1 + step / 2)
                logs[k] += step
            else:
                logs[k] = min(logs[k] + step, 0.0)
                new[k] = math.exp(logs[k])
            worst = max(worst, abs(step))
        if worst < 1e-3:
            break
    new /= new.sum()
    return gap
