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
