"""The folds of the training documents on which `auto` settings are chosen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pipeline.models.protocol import Progress
from pipeline.splitting.folds import held_out, make_folds, runs_of_neighbours
from pipeline.splitting.groups import given_or_equal_rows

ENOUGH_HELD_OUT = 3000  # documents; later folds are skipped
MOST_SCORES = 2_000_000  # of a fold: its documents times the classes


class Fold(NamedTuple):
    X: sparse.csr_array
    y: np.ndarray
    held_out: sparse.csr_array
    truth: np.ndarray


def validation_folds(
    X: sparse.csr_array, y: np.ndarray, groups: np.ndarray | None, progress: Progress
) -> Iterator[Fold]:
    """Folds that each keep every class in training. There are none if no class has two groups."""
    fold_of = make_folds(y, given_or_equal_rows(groups, X), runs_of_neighbours())
    folds = held_out(fold_of, ENOUGH_HELD_OUT)
    for done, rows in enumerate(folds):
        progress(done, len(folds) + 1, "fits")  # the last is on every row
        train = np.setdiff1d(np.arange(len(y)), rows)
        rows = rows[:: len(rows) * (y.max() + 1) // MOST_SCORES + 1]
        # As in a real test, terms that training never saw are no part of the vocabulary.
        seen = np.flatnonzero(np.bincount(X[train].indices))
        if len(seen):
            yield Fold(X[train][:, seen], y[train], X[rows][:, seen], y[rows])
    progress(len(folds), len(folds) + 1, "fits")
