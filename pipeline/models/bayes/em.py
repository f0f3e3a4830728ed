"""Hard and soft EM for the hidden nodes of one class, in log space, and where it starts."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

# What one class's hidden nodes have learned, before smoothing, as named arrays.
# "share" is always there: each node's fraction of the class, which is zero for an empty node.
Nodes = dict[str, Any]
CANDIDATES_PER_SEED = 3
REFINEMENTS = 3


class Mixture(ABC):
    """One class's observations, and the model of them that EM fits."""

    repeats: np.ndarray | float = 1.0  # how often each observation occurs
    size: float  # the number of tokens or points, which is the scale of the objective

    @abstractmethod
    def start(self, random: np.random.Generator) -> np.ndarray:
        """First responsibilities, of shape (observations, nodes)."""

    @abstractmethod
    def maximize(self, responsibilities: np.ndarray) -> Nodes:
        """The M step."""

    @abstractmethod
    def evaluate(self, nodes: Nodes) -> tuple[np.ndarray, float]:
        """log P(observation, h), of shape (observations, nodes), and the nodes' log prior."""

    def compact(self, nodes: Nodes) -> Nodes:
        """The final nodes, in the form that a fitted model keeps."""
        return nodes


class Restart(NamedTuple):
    nodes: Nodes
    objectives: list[float]  # log-likelihood plus log prior, after each iteration
    converged: bool


def run_em(
    mixture: Mixture, responsibilities: np.ndarray, hard: bool, max_iter: int, tol: float
) -> Restart:
    """Iterate until the objective gains no more than `tol` per token or point."""
    objectives: list[float] = []
    for _ in range(max_iter):
        nodes = mixture.maximize(responsibilities)
        log_joint, log_prior = mixture.evaluate(nodes)
        responsibilities, log_likelihood = expect(log_joint, hard)
        objectives.append(float(np.sum(mixture.repeats * log_likelihood) + log_prior))
        if len(objectives) > 1 and objectives[-1] - objectives[-2] <= tol * mixture.size:
            return Restart(mixture.compact(nodes), objectives, converged=True)
    return Restart(mixture.compact(nodes), objectives, converged=False)


def expect(log_joint: np.ndarray, hard: bool) -> tuple[np.ndarray, np.ndarray]:
    """The E step: responsibilities, and each observation's part of the objective."""
    if hard:
        return one_hot(log_joint.argmax(axis=1), log_joint.shape[1]), log_joint.max(axis=1)
    log_likelihood = sum_over_nodes(log_joint)
    return np.exp(log_joint - log_likelihood[:, None]), log_likelihood


def sum_over_nodes(log_joint: np.ndarray) -> np.ndarray:
    """SciPy's logsumexp along rows, without the overhead that would dominate small classes."""
    peak = log_joint.max(axis=1)
    return peak + np.log(np.exp(log_joint - peak[:, None]).sum(axis=1))


def one_hot(node_of: np.ndarray, n_nodes: int) -> np.ndarray:
    return (node_of[:, None] == np.arange(n_nodes)).astype(np.float64)


def log_share(nodes: Nodes) -> np.ndarray:
    """log P(h|c). An empty node gets minus infinity, so it stays empty and adds nothing."""
    with np.errstate(divide="ignore"):
        return np.log(nodes["share"])


def group_points(points: sparse.csr_array, n_nodes: int, random: np.random.Generator) -> np.ndarray:
    """Responsibilities that give each point to the nearest of some well-spread seeds.

    This is greedy k-means++; scikit-learn's takes longer on sparse rows than all of EM.
    """
    n_points = points.shape[0]
    squared_norms = points.power(2).sum(axis=1)
    node_of, nearest = np.zeros(n_points, dtype=int), np.full(n_points, np.inf)
    for node in range(n_nodes):
        if not nearest.any():  # fewer distinct points than nodes: the rest stay empty
            break
        odds = nearest / nearest.sum() if node else None
        seeds = random.choice(n_points, CANDIDATES_PER_SEED, p=odds)
        products = points @ points[seeds].T.toarray()
        distances = np.maximum(squared_norms[:, None] - 2 * products + squared_norms[seeds], 0)
        best = distances[:, np.minimum(distances, nearest[:, None]).sum(axis=0).argmin()]
        node_of[best < nearest] = node
        nearest = np.minimum(nearest, best)
    return one_hot(node_of, n_nodes)


def group_documents(
    counts: sparse.csr_array, n_nodes: int, random: np.random.Generator
) -> np.ndarray:
    """Responsibilities from a few rounds of spherical k-means on tf-idf.

    A document's own words bind it to its first node, so on text EM barely leaves a random start.
    """
    n_documents = counts.shape[0]
    if n_nodes == 1 or not counts.nnz:
        return one_hot(np.zeros(n_documents), n_nodes)
    idf = 1 + np.log((1 + n_documents) / (1 + np.bincount(counts.indices)))
    directions = counts.log1p()
    directions.data *= idf[directions.indices]
    directions = normalize(directions, copy=False)

    responsibilities = group_points(directions, n_nodes, random)
    for _ in range(REFINEMENTS):
        centres = directions.T @ responsibilities
        lengths = np.sqrt(np.einsum("fh,fh->h", centres, centres))
        cosines = directions @ centres / np.where(lengths > 0, lengths, 1)
        responsibilities = one_hot(cosines.argmax(axis=1), n_nodes)
    return responsibilities
