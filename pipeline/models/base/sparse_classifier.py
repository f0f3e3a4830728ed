"""Input checks for the baselines, which all compute on sparse rows."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pipeline.models.base.parameters import (
    CheckedEstimator,
)


class SparseClassifier(ClassifierMixin, CheckedEstimator):
    """Turns any input into one form: float64 CSR, sorted, without stored zeros or repeats."""

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[sparse.csr_array, np.ndarray]:
        """The rows and their class numbers. Sets `classes_`."""
        self.check_parameters()
        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        return _canonical(X), numbers

    def _rows_to_score(self, X: ArrayLike) -> sparse.csr_array:
        check_is_fitted(self)
        return _canonical(validate_data(self, X, accept_sparse="csr", reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _canonical(X: ArrayLike) -> sparse.csr_array:
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    # liblinear, LIBSVM and the tree's compiled loops take 32-bit indices only.
    if rows.nnz >= 2**31:
        raise ValueError("X has over two billion non-zero values. Use fewer rows or features.")
    rows.indices = rows.indices.astype(np.int32, copy=False)
    rows.indptr = rows.indptr.astype(np.int32, copy=False)
    return rows
