"""Which documents belong together. Each function gives a number per document, equal in a group."""

from collections.abc import Hashable, Iterable
from itertools import pairwise

import numpy as np
from scipy import sparse

FEWEST_TERMS = 20  # in a narrower table, equal rows are a coincidence and not copies


def text_key(text: str) -> str:
    """Equal for texts that differ only in case and white space."""
    return " ".join(text.casefold().split())


def equal_keys(keys: Iterable[Hashable]) -> np.ndarray:
    """An empty key belongs with nothing."""
    numbers: dict[Hashable, int] = {}
    found = [numbers.setdefault(key or row, len(numbers)) for row, key in enumerate(keys)]
    return np.array(found, dtype=np.int64)


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Together if together in either, however indirectly. A group bears its first row's number."""
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(first))
    ends = np.tile(rows, 2), np.concatenate([_first_rows(first), _first_rows(second)])
    links = sparse.csr_array((np.ones(2 * len(rows)), ends), shape=(len(rows), len(rows)))
    return _first_rows(connected_components(links, directed=False)[1])


def group_sizes(groups: np.ndarray) -> np.ndarray:
    """For each document, that of its group."""
    _, number, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sizes[number]


def _first_rows(groups: np.ndarray) -> np.ndarray:
    _, first, number = np.unique(groups, return_index=True, return_inverse=True)
    return first[number]


def given_or_equal_rows(groups: np.ndarray | None, X: sparse.csr_array) -> np.ndarray:
    """A model that is fitted on its own gets no groups, and can still see copies among its rows."""
    if groups is not None:
        if len(groups) != X.shape[0]:
            raise ValueError(f"There are {X.shape[0]} rows, but groups for {len(groups)}.")
        return np.asarray(groups)
    if X.shape[1] < FEWEST_TERMS:
        return np.arange(X.shape[0])
    rows = (slice(*ends) for ends in pairwise(X.indptr))
    return equal_keys(X.indices[row].tobytes() + X.data[row].tobytes() for row in rows)
