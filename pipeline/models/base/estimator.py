"""The base of our classifiers: one set of input checks, and one step from scores to labels."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_is_fitted,
    check_non_negative,
    column_or_1d,
    validate_data,
)

from pipeline.models.base.parameters import CheckedEstimator
from pipeline.models.base.protocol import count_rows
from pipeline.models.base.scores import own_threshold, scores_of


class BaseClassifier(ClassifierMixin, CheckedEstimator):
    """A subclass says what input it takes, and has `predict_proba` or `decision_function`.

    Any matrix becomes CSR: one code path, whose sums don't depend on threads.
    """

    takes_text = False
    fits_label_matrix = False
    multilabel_ = False  # a subclass that scores a label matrix sets it when fitted to one
    _dtype: ClassVar[type] = np.float64
    _takes_counts: ClassVar[bool] = False
    _fits_one_class: ClassVar[bool] = False

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class or, after a fit to a label matrix, a 0/1 matrix."""
        return self.labels_from_scores(scores_of(self, X))

    def labels_from_scores(self, scores: np.ndarray) -> np.ndarray:
        """What `predict` returns, from a matrix of documents by classes."""
        if self.multilabel_:
            return (scores > own_threshold(self)).astype(np.int64)
        return self.classes_[scores.argmax(axis=1)]

    def _training_data(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """The rows, and their class numbers or label matrix. Sets `classes_`."""
        self.check_parameters()
        y = validate_data(self, y=y, multi_output=self.fits_label_matrix)
        X, y = self._rows(X, reset=True), y.toarray() if sparse.issparse(y) else y
        if count_rows(X) != len(y):
            unit = "texts" if self.takes_text else "rows"
            raise ValueError(f"There are {count_rows(X)} {unit}, but labels for {len(y)}.")
        return X, self._encode_labels(y)

    def _encode_labels(self, y: np.ndarray) -> np.ndarray:
        if y.dtype.kind in "fO":  # only these can hold something that is no class
            check_classification_targets(y)
        if y.ndim == 2 and ((y == 0) | (y == 1)).all():
            self.classes_ = np.arange(y.shape[1])
            return y.astype(bool)
        if y.ndim == 2 and y.shape[1] > 1:
            raise ValueError("y must hold one class per document, or be a matrix of 0 and 1.")
        self.classes_, numbers = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        if len(self.classes_) < 2 and not self._fits_one_class:
            raise ValueError(
                "The training documents have only one class. Give at least two classes."
            )
        return numbers

    def _as_label_matrix(self, y: np.ndarray) -> np.ndarray:
        """Booleans of documents by classes, from what `_training_data` returns."""
        return y if y.ndim == 2 else y[:, None] == np.arange(len(self.classes_))

    def _rows_to_score(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._rows(X, reset=False)

    def _rows(self, X: Any, reset: bool) -> Any:
        if self.takes_text:
            return _as_texts(X)
        X = validate_data(self, X, accept_sparse="csr", dtype=self._dtype, reset=reset)
        if self._takes_counts:
            check_non_negative(X, f"{type(self).__name__}, which takes counts")
        # The learners in 32 bits are those for the largest matrices, which a copy would double.
        return sparse.csr_array(X) if self._dtype is np.float32 else _canonical(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = self.takes_text
        tags.input_tags.two_d_array = tags.input_tags.sparse = not self.takes_text
        tags.input_tags.positive_only = self._takes_counts
        tags.classifier_tags.poor_score = self._takes_counts  # on points that are not counts
        tags.classifier_tags.multi_label = self.fits_label_matrix
        return tags


class MarginClassifier(BaseClassifier):
    """A subclass gives each class's margin. Two classes share one, positive for the second."""

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(self._rows_to_score(X))
        return scores.ravel() if self._is_binary else scores

    @property
    def _is_binary(self) -> bool:
        return not self.multilabel_ and len(self.classes_) == 2

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        raise NotImplementedError


def learnable(targets: np.ndarray) -> np.ndarray:
    """The classes that some documents have and some lack."""
    sizes = targets.sum(axis=0)
    return (sizes > 0) & (sizes < len(targets))


def _as_texts(X: Iterable[str]) -> list[str]:
    texts = list(X)
    if isinstance(X, str) or not all(isinstance(text, str) for text in texts):
        raise ValueError("This model takes a list of texts. For numeric features use another.")
    return texts


def _canonical(X: Any) -> sparse.csr_array:
    """A copy that is sorted, and has no stored zeros or repeats."""
    rows = sparse.csr_array(X, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    # liblinear, LIBSVM and the tree's compiled loops take 32-bit indices only.
    if rows.nnz >= 2**31:
        raise ValueError("X has over two billion non-zero values. Use fewer rows or features.")
    rows.indices = rows.indices.astype(np.int32, copy=False)
    rows.indptr = rows.indptr.astype(np.int32, copy=False)
    return rows
