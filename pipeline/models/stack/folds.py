"""The folds whose held-out scores train the combiner."""

import numpy as np

ENOUGH_HELD_OUT = 6000  # documents; the combiner has few parameters


def held_out_folds(texts: list[str], targets: np.ndarray, folds: int) -> list[np.ndarray]:
    """The rows of each fold, for as many folds as it takes to hold out enough documents.

    A fold is a block of neighbours from each class. Neighbours often share a date, a thread or
    an author, which new documents will not, so shuffling would flatter members that memorise.
    """
    rarest = np.where(targets, targets.sum(axis=0), np.inf).argmin(axis=1)
    strata = np.where(targets.any(axis=1), rarest, -1)
    fold_of = np.empty(len(texts), dtype=np.int64)
    for number, stratum in enumerate(np.unique(strata)):
        rows = np.flatnonzero(strata == stratum)
        first_fold = number if len(rows) < folds else 0  # spreads the tiny classes
        fold_of[rows] = (first_fold + np.arange(len(rows)) * folds // len(rows)) % folds

    first_copy: dict[str, int] = {}
    keys = (" ".join(text.casefold().split()) for text in texts)
    fold_of = fold_of[[first_copy.setdefault(key, row) for row, key in enumerate(keys)]]

    chosen: list[np.ndarray] = []
    for fold in reversed(range(folds)):
        rows = np.flatnonzero(fold_of == fold)
        if 0 < len(rows) < len(texts) and sum(map(len, chosen)) < ENOUGH_HELD_OUT:
            chosen.append(rows)
    return chosen
