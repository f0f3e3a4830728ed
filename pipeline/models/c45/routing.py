"""Sends sparse rows down a tree."""

import numpy as np
from scipy import sparse

from pipeline.models.base.jit import compiled
from pipeline.models.c45.tree import LEAF, Tree

# Thresholds are training values, so a value that equals one but for rounding must not exceed it.
ROUNDING = 1e-6


def find_leaves(tree: Tree, X: sparse.csr_array, rows: np.ndarray, root: int = 0) -> np.ndarray:
    """The leaf that each of `rows` reaches from `root`."""
    leaves = np.full(len(rows), root)
    _descend(tree.feature, tree.threshold, tree.children, X.indptr, X.indices, X.data, rows, leaves)
    return leaves


@compiled(error_model="numpy")
def _descend(
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    nodes: np.ndarray,
) -> None:
    for index in range(len(rows)):
        node, end = nodes[index], starts[rows[index] + 1]
        while feature[node] != LEAF:
            # Bisection, written out: np.searchsorted adds seconds to the compilation.
            low, high = starts[rows[index]], end
            while low < high:
                middle = (low + high) // 2
                if columns[middle] < feature[node]:
                    low = middle + 1
                else:
                    high = middle
            value = values[low] if low < end and columns[low] == feature[node] else 0.0
            node = children[node, 0 if value - threshold[node] < ROUNDING else 1]
        nodes[index] = node
