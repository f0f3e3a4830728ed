"""Grows the unpruned tree. The non-zero values are sorted once, and stay sorted in every node."""

import numpy as np
from scipy import sparse

from pipeline.models.base.jit import compiled
from pipeline.models.c45.routing import ROUNDING
from pipeline.models.c45.splitting import ENTRY, Splitter
from pipeline.models.c45.tree import LEAF, Tree


def grow(X: sparse.csr_array, y: np.ndarray, min_leaf: int) -> Tree:
    """Split until no test gains anything. `y` holds class numbers."""
    n_rows, n_classes = len(y), y.max() + 1
    most_nodes = 2 * n_rows - 1
    tree = Tree(
        feature=np.full(most_nodes, LEAF),
        threshold=np.zeros(most_nodes),
        children=np.full((most_nodes, 2), LEAF),
        counts=np.zeros((most_nodes, n_classes), dtype=np.int64),
    )
    splitter = Splitter(y, X.shape[1], min_leaf)
    by_column = X.tocsc()
    entries = _sorted_entries(by_column)
    spare = np.empty_like(entries)

    n_nodes = 1
    pending = [(0, np.arange(n_rows), entries)]
    while pending:
        node, rows, entries = pending.pop()
        tree.counts[node] = np.bincount(y[rows], minlength=n_classes)
        test = splitter.choose(entries, tree.counts[node])
        if test is None:
            continue
        column, point = test
        values = by_column[:, [column]].toarray().ravel()
        is_high = values - point >= ROUNDING
        tree.feature[node] = column
        # C4.5 moves the threshold down to a value that occurs, in any training row.
        tree.threshold[node] = values[~is_high].max()
        tree.children[node] = n_nodes, n_nodes + 1
        n_low = _partition(entries, is_high, spare)
        pending.append((n_nodes, rows[~is_high[rows]], entries[:n_low]))
        pending.append((n_nodes + 1, rows[is_high[rows]], entries[n_low:]))
        n_nodes += 2
    return tree.compacted()


def _sorted_entries(X: sparse.csc_array) -> np.ndarray:
    entries = np.empty(X.nnz, dtype=ENTRY)
    entries["column"] = np.repeat(np.arange(X.shape[1]), np.diff(X.indptr))
    entries["row"], entries["value"] = X.indices, X.data
    return entries[np.lexsort((entries["value"], entries["column"]))]


@compiled(error_model="numpy")
def _partition(entries: np.ndarray, is_high: np.ndarray, spare: np.ndarray) -> int:
    """Move the high rows' entries to the end, keeping each side's order; count the others."""
    n_low = n_high = 0
    for index in range(len(entries)):
        if is_high[entries[index].row]:
            spare[n_high] = entries[index]
            n_high += 1
        else:
            entries[n_low] = entries[index]
            n_low += 1
    for index in range(n_high):
        entries[n_low + index] = spare[index]
    return n_low
