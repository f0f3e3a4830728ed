"""The estimator: it grows and prunes a tree, then keeps it as flat arrays."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from pipeline.models.base.estimator import BaseClassifier
from pipeline.models.base.parameters import BOOLEAN, Allowed, integer, interval
from pipeline.models.c45.tree import LEAF, Tree


class C45Tree(BaseClassifier):
    """C4.5 release 8, with the defaults of Weka's J48.

    `confidence` sets the pruning: smaller values prune more. Each side of a split gets at least
    `min_leaf` rows. After `fit`, node 0 is the root; a row moves to `children_[node, 0]` if its
    value of `feature_[node]` is at most `threshold_[node]`, else to `children_[node, 1]`. A leaf's
    feature is -1. `counts_[node]` holds the training rows of each class.
    """

    allowed: ClassVar[Allowed] = {
        "confidence": [interval(0, 0.5, closed="right")],
        "min_leaf": [integer(1)],
        "subtree_raising": [BOOLEAN],
    }
    thread_safe = True
    _fits_one_class = True
    needs_libraries = ("numba",)

    def __init__(
        self, confidence: float = 0.25, min_leaf: int = 2, subtree_raising: bool = True
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.subtree_raising = subtree_raising

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        from pipeline.models.c45.growing import grow
        from pipeline.models.c45.pruning import Pruner

        rows, numbers = self._training_data(X, y)
        tree = grow(rows, numbers, self.min_leaf)
        Pruner(tree, rows, numbers, self.confidence, self.subtree_raising).prune()
        self.feature_, self.threshold_, self.children_, self.counts_ = tree.compacted()
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's share of the training rows in the row's leaf."""
        from pipeline.models.c45.routing import find_leaves

        rows = self._rows_to_score(X)
        counts = self.counts_[find_leaves(self._tree(), rows, np.arange(rows.shape[0]))]
        return counts / counts.sum(axis=1, keepdims=True)

    def export_text(
        self, feature_names: Sequence[str] | None = None, class_names: Sequence[str] | None = None
    ) -> str:
        """The tree, a line per branch. A leaf shows its class and (training rows/mistakes)."""
        check_is_fitted(self)
        columns = [f"x{column}" for column in range(self.n_features_in_)]
        features = _names("feature_names", feature_names, columns)
        classes = _names("class_names", class_names, [str(name) for name in self.classes_])

        lines = []
        pending = [(0, 0, "")]  # a node, its depth, and the test that leads to it
        while pending:
            node, depth, test = pending.pop()
            if self.feature_[node] == LEAF:
                lines.append(f"{test}: {_describe_leaf(self.counts_[node], classes)}")
                continue
            if test:
                lines.append(test)
            subject = "|   " * depth + features[self.feature_[node]]
            low, high = self.children_[node]
            pending.append((high, depth + 1, f"{subject} > {self.threshold_[node]:.7g}"))
            pending.append((low, depth + 1, f"{subject} <= {self.threshold_[node]:.7g}"))
        return "\n".join(lines)

    def _tree(self) -> Tree:
        return Tree(self.feature_, self.threshold_, self.children_, self.counts_)


def _names(argument: str, given: Sequence[str] | None, default: list[str]) -> list[str]:
    if given is None:
        return default
    if len(given) != len(default):
        raise ValueError(f"{argument} has {len(given)} names. This tree needs {len(default)}.")
    return [str(name) for name in given]


def _describe_leaf(counts: np.ndarray, classes: list[str]) -> str:
    mistakes = counts.sum() - counts.max()
    tally = f"{counts.sum()}/{mistakes}" if mistakes else counts.sum()
    return f"{classes[counts.argmax()]} ({tally})"
