"""EM for the three-layer model, in which an unlabelled document's class is hidden like its node.

    E: r(c, h | d) ∝ P(c) P(h | c) Π_f P(f | h, c) ^ x_df     for a labelled d, only in its class
    M: P(f | h, c) ∝ Σ_d w_d r(c, h | d) x_df + the prior's counts

w is 1 for a label and `POOL_WEIGHT` otherwise. P(c) is whatever keeps the classes at their shares.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from pipeline.training.self_training.shares import with_shares
from pipeline.training.self_training.teacher import Examples, Guesses

ITERATIONS = 2
POOL_WEIGHT = 0.25
MOST_NODES, NODES_IN_ALL, DOCUMENTS_PER_NODE = 8, 200, 300
ALPHA = 0.02  # each term's pseudo-count, for rows of unit length
SHRINKAGE = 0.5  # as in ThreeLayerBayes


def refine(
    X: sparse.csr_array,
    examples: Examples,
    start: Guesses,
    seed: int,
    evidence: np.ndarray | None = None,
) -> Guesses:
    """X holds tf-idf rows of unit length, so that long documents are no surer than short ones."""
    documents, classes = start.probabilities.shape
    most = max(1, min(MOST_NODES, NODES_IN_ALL // classes))
    nodes = np.clip(start.shares * documents // DOCUMENTS_PER_NODE, 1, most).astype(int)
    class_of = np.repeat(np.arange(classes), nodes)
    weights = np.full((documents, 1), POOL_WEIGHT, np.float32)
    weights[examples.rows] = 1

    random = np.random.default_rng(seed)
    within = _within_classes(
        3 * random.standard_normal((documents, len(class_of)), np.float32), class_of
    )[0]
    probabilities = start.probabilities.copy()
    for _ in range(ITERATIONS):
        probabilities[examples.rows] = np.eye(classes)[examples.classes]
        log_joint = log_joints(X, weights * probabilities[:, class_of] * within, class_of)
        within, log_likelihood = _within_classes(log_joint, class_of)
        logits = log_likelihood if evidence is None else log_likelihood + evidence
        probabilities = with_shares(softmax(logits, axis=1), start.shares, min(start.push, 1))
    return start._replace(probabilities=probabilities)


def log_joints(
    X: sparse.csr_array, responsibilities: np.ndarray, class_of: np.ndarray
) -> np.ndarray:
    """The M step, and then log P(d, h | c) for every document and node."""
    counts, sizes = X.T @ responsibilities + ALPHA, responsibilities.sum(axis=0) + 1e-9
    firsts, nodes = np.unique(class_of, return_index=True, return_counts=True)[1:]
    class_means = np.add.reduceat(counts, firsts, axis=1) / nodes.astype(np.float32)
    counts = (1 - SHRINKAGE) * counts + SHRINKAGE * class_means[:, class_of]
    log_shares = np.log(sizes / np.add.reduceat(sizes, firsts)[class_of])
    return X @ np.log(counts / counts.sum(axis=0)) + log_shares


def _within_classes(log_joint: np.ndarray, class_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P(h | d, c) and log P(d | c)."""
    firsts = np.unique(class_of, return_index=True)[1]
    log_likelihood = np.logaddexp.reduceat(log_joint, firsts, axis=1)
    return np.exp(log_joint - log_likelihood[:, class_of]), log_likelihood
