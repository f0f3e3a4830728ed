"""Which documents belong together. Each function gives a number per document, equal in a group."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

FEWEST_TERMS = 20  # in a narrower table, equal rows are a coincidence and not copies
MOST_CODES = 500_000  # about 50 MB

_codes: dict[int, int] = {}


def text_key(text: str) -> str:
    """Equal for texts that differ only in case and white space."""
    return " ".join(text.casefold().split())


def text_code(text: str) -> int:
    """A hash of its `text_key`, or 0 if that is empty. Many steps ask, so it is remembered."""
    if (code := _codes.get(own := hash(text))) is None:
        if len(_codes) >= MOST_CODES:
            _codes.clear()
        code = _codes[own] = hash(text_key(text))
    return code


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


class Ties:
    """What ties documents together: a named group, such as a customer, and the same text.

    A text that several groups share, such as a stock phrase, does not tie those groups together,
    or it would chain them all into one.
    """

    def __init__(self, names: Sequence[str], texts: np.ndarray) -> None:
        """`names` is empty for a document in no group, and `texts` is equal for copies."""
        self.texts = self.groups = self.units = texts
        self.is_shared = np.zeros(len(texts), dtype=bool)
        if not any(names):
            return
        named, alone = equal_keys(names), -1 - np.arange(len(texts))
        pairs = np.column_stack([texts, named])[np.array(list(map(bool, names)))]
        text, groups = np.unique(np.unique(pairs, axis=0)[:, 0], return_counts=True)
        self.is_shared = np.isin(texts, text[groups > 1])
        # A split deals these whole, and must then leave a shared text out of one side.
        self.groups = joined(np.where(self.is_shared, alone, texts), named)
        # Where no document can be left out, a shared text's copies leave their groups instead.
        self.units = joined(texts, np.where(self.is_shared, alone, named))

    def are_tied(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Which of the rows share a group or a text with one of the others."""
        by_group = np.isin(self.groups[rows], self.groups[others])
        return by_group | np.isin(self.texts[rows], self.texts[others])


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
