"""A model's `y`, as classes or as a matrix of labels."""

import numpy as np


def read_targets(y: np.ndarray) -> tuple[bool, np.ndarray, np.ndarray]:
    """Whether y is a label matrix, its classes, and y as booleans of documents by classes."""
    if y.shape[1:] == (1,) and not np.isin(y, (0, 1)).all():
        y = y.ravel()
    if y.ndim == 1:
        classes = np.unique(y)
        return False, classes, y[:, None] == classes
    if y.ndim != 2 or not np.isin(y, (0, 1)).all():
        raise ValueError("y must hold one class per document, or be a matrix of 0 and 1.")
    return True, np.arange(y.shape[1]), y.astype(bool)


def learnable(targets: np.ndarray) -> np.ndarray:
    """The classes that some documents have and some lack."""
    sizes = targets.sum(axis=0)
    return (sizes > 0) & (sizes < len(targets))
