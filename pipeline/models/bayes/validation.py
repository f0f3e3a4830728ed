"""The folds of the training documents on which `auto` settings are chosen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

FOLDS = 5
RUNS_PER_CLASS = 25
ENOUGH_HELD_OUT = 3000  # documents; later folds are skipped


class Fold(NamedTuple):
    X: sparse.csr_array
    y: np.ndarray
    held_out: sparse.csr_array
    truth: np.ndarray


def validation_folds(X: sparse.csr_array, y: np.ndarray) -> Iterator[Fold]:
    """Folds that each keep every class in training. There are none if no class has two rows."""
    fold_of = assign_folds(y)
    held_out_so_far = 0
    for fold in np.unique(fold_of[fold_of >= 0]):
        train, held_out = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        # As in a real test, terms that training never saw are no part of the vocabulary.
        seen = np.flatnonzero(np.bincount(X[train].indices))
        if len(seen):
            yield Fold(X[train][:, seen], y[train], X[held_out][:, seen], y[held_out])
            held_out_so_far += len(held_out)
        if held_out_so_far >= ENOUGH_HELD_OUT:
            return


def assign_folds(y: np.ndarray) -> np.ndarray:
    """Each row's fold, or -1 for a row that is alone in its class.

    Neighbours in a corpus are often about one film, thread or event. Holding them out in runs
    stops a model that memorises those from looking better than it is.
    """
    fold_of = np.full(len(y), -1)
    for label, size in enumerate(np.bincount(y)):
        if size > 1:
            run = np.arange(size) * min(size, RUNS_PER_CLASS) // size
            fold_of[y == label] = (run + label) % FOLDS
    return fold_of
