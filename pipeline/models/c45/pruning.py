"""Error-based pruning: from the leaves up, a subtree may become a leaf or its larger branch."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from pipeline.models.c45.routing import find_leaves
from pipeline.models.c45.tree import LEAF, Tree

SIMPLICITY = 0.1 + 1e-6  # a simpler tree wins if it is at most a tenth of an error worse


def pessimistic_errors(counts: np.ndarray, confidence: float) -> np.ndarray:
    """The upper confidence limit on each leaf's errors, from class counts in the last axis."""
    size = counts.sum(axis=-1)
    errors = size - counts.max(axis=-1)
    # Wilson's limit with a continuity correction, or the exact binomial one for no errors.
    z = -ndtri(confidence)
    rate = (errors + 0.5) / size
    spread = z * np.sqrt(rate * (1 - rate) / size + (z / (2 * size)) ** 2)
    limit = (rate + z**2 / (2 * size) + spread) / (1 + z**2 / size)
    return size * np.where(errors == 0, 1 - confidence ** (1 / size), limit)


class Pruner:
    """Prunes `tree`, in place, by the rows that it was grown on."""

    def __init__(
        self, tree: Tree, X: sparse.csr_array, y: np.ndarray, confidence: float, raising: bool
    ) -> None:
        self.tree, self.X, self.y = tree, X, y
        self.confidence, self.raising = confidence, raising
        self._collapse()
        self.leaf_of = find_leaves(tree, X, np.arange(len(y)))
        self.estimate = np.full(len(tree.feature), np.nan)  # a subtree's errors, once it is pruned

    def prune(self) -> None:
        pending = [0]
        while pending:
            node = pending[-1]
            children = [] if self.tree.feature[node] == LEAF else self.tree.children[node]
            if not np.isnan(self.estimate[node]):
                pending.pop()
            elif unpruned := [child for child in children if np.isnan(self.estimate[child])]:
                pending.extend(unpruned)
            else:
                self._simplify(node)

    def _collapse(self) -> None:
        """Drop the subtrees that make as many training mistakes as a leaf would."""
        tree = self.tree
        mistakes = tree.counts.sum(axis=1) - tree.counts.max(axis=1)
        for node in reversed(tree.subtree()):
            if tree.feature[node] != LEAF:
                below = mistakes[tree.children[node]].sum()
                if below < mistakes[node]:
                    mistakes[node] = below
                else:
                    tree.feature[node] = LEAF

    def _simplify(self, node: int) -> None:
        """Choose between leaf, larger branch and no change, for a node with pruned children."""
        tree = self.tree
        if tree.feature[node] == LEAF:
            self.estimate[node] = self._errors(tree.counts[node])
            return
        low, high = tree.children[node]
        tree.counts[node] = tree.counts[low] + tree.counts[high]
        as_leaf = self._errors(tree.counts[node])
        as_is = self.estimate[low] + self.estimate[high]
        as_branch = np.inf
        if self.raising:
            low_is_larger = tree.counts[low].sum() > tree.counts[high].sum()
            larger, smaller = (low, high) if low_is_larger else (high, low)
            # The larger branch's own rows stay where they are, so only the others are sent down.
            rows = self._rows_under(smaller)
            new_leaves = find_leaves(tree, self.X, rows, root=larger)
            as_branch = self.estimate[larger] + self._added_errors(rows, new_leaves)

        if as_leaf < min(as_is, as_branch) + SIMPLICITY:
            self.leaf_of[self._rows_under(node)] = node
            tree.feature[node], self.estimate[node] = LEAF, as_leaf
        elif as_branch < as_is + SIMPLICITY:
            self._raise(node, larger, rows, new_leaves)
        else:
            self.estimate[node] = as_is

    def _raise(self, node: int, branch: int, rows: np.ndarray, new_leaves: np.ndarray) -> None:
        """Put `branch` in its parent's place. Every node that gains rows is pruned again."""
        tree = self.tree
        for field in (tree.feature, tree.threshold, tree.children):
            field[node] = field[branch]
        self.leaf_of[rows] = new_leaves
        np.add.at(tree.counts, (new_leaves, self.y[rows]), 1)
        self.estimate[new_leaves] = np.nan
        for below in reversed(tree.subtree(node)):
            if tree.feature[below] != LEAF:
                low, high = tree.children[below]
                self.estimate[below] = self.estimate[low] + self.estimate[high]  # NaN spreads up

    def _added_errors(self, rows: np.ndarray, new_leaves: np.ndarray) -> float:
        leaves, place = np.unique(new_leaves, return_inverse=True)
        counts = self.tree.counts[leaves]
        np.add.at(counts, (place, self.y[rows]), 1)
        return self._errors(counts) - self.estimate[leaves].sum()

    def _rows_under(self, node: int) -> np.ndarray:
        is_under = np.zeros(len(self.estimate), dtype=bool)
        is_under[self.tree.subtree(node)] = True
        return np.flatnonzero(is_under[self.leaf_of])

    def _errors(self, counts: np.ndarray) -> float:
        return float(pessimistic_errors(counts, self.confidence).sum())
