"""How the features of `data.columns` reach a model: beside a matrix's terms, or with each text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse


class _TextWithColumns(str):
    """It is still a text, so that it passes through any code that slices and joins lists."""

    features: sparse.csr_array  # of its whole batch
    row: int


def with_columns(X: Any, features: sparse.csr_array) -> Any:
    """X is a matrix, an array of vectors or a list of texts."""
    if not features.shape[1]:
        return X
    if sparse.issparse(X):
        return sparse.hstack([X, features], "csr")
    if isinstance(X, np.ndarray):
        return np.hstack([X, features.toarray()])
    texts = list(map(_TextWithColumns, X))
    for row, text in enumerate(texts):
        text.features, text.row = features, row
    return texts


def column_features(texts: Sequence[str]) -> sparse.csr_array:
    """A row for each text of one call to a model. It is 0 wide if the run uses no columns."""
    carriers = [text for text in texts if isinstance(text, _TextWithColumns)]
    if not carriers:
        return sparse.csr_array((len(texts), 0), dtype="float32")
    return carriers[0].features[[text.row for text in carriers]]


def beside_columns(X: Any, texts: Sequence[str]) -> Any:
    """For a model that made X of the texts itself."""
    return with_columns(X, column_features(texts))
