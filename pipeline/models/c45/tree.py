"""A binary tree as flat arrays, so that compiled loops can walk it and no walk needs recursion."""

from typing import NamedTuple

import numpy as np

LEAF = -1


class Tree(NamedTuple):
    """Node 0 is the root. Pruning leaves unreachable nodes behind, until `compacted`."""

    feature: np.ndarray  # (nodes,) the column tested, or LEAF
    threshold: np.ndarray  # (nodes,)
    children: np.ndarray  # (nodes, 2) where values up to the threshold go, and where the rest go
    counts: np.ndarray  # (nodes, classes) training rows

    def subtree(self, root: int = 0) -> list[int]:
        """`root` and every node below it, parents before their children."""
        nodes = [root]
        for node in nodes:
            if self.feature[node] != LEAF:
                nodes.extend(self.children[node].tolist())
        return nodes

    def compacted(self) -> "Tree":
        """The reachable nodes, renumbered."""
        kept = self.subtree()
        number_of = np.full(len(self.feature), LEAF)
        number_of[kept] = np.arange(len(kept))
        is_leaf = self.feature[kept] == LEAF
        return Tree(
            self.feature[kept],
            np.where(is_leaf, 0.0, self.threshold[kept]),
            np.where(is_leaf[:, np.newaxis], LEAF, number_of[self.children[kept]]),
            self.counts[kept],
        )
