"""Hard and soft expectation-maximisation for the hidden nodes of one class, in log space."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

# What one class's hidden nodes have learned, before smoothing, as named arrays.
# "share" is always there: each node's fraction of the class, which is zero for an empty node.
Nodes = dict[str, Any]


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
