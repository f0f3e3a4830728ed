"""The score to beat: the commonest answer, whatever the document says."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from pipeline.models.base.sparse_classifier import SparseClassifier


class Majority(SparseClassifier):
    """Predicts the commonest class or, given a 0/1 label matrix, the commonest set of labels.

    Its probabilities are the classes' shares of the training documents.
    """

    # Class by class it would answer "no" everywhere, and score zero.
    fits_label_matrix = True

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        labels = np.asarray(y)
        if labels.ndim == 2 and np.isin(labels, (0, 1)).all():
            validate_data(self, X, labels, accept_sparse="csr", multi_output=True)
            self.classes_ = np.arange(labels.shape[1])
            self.shares_ = labels.mean(axis=0)
            label_sets, counts = np.unique(labels, axis=0, return_counts=True)
            self.answer_ = label_sets[[counts.argmax()]]
        else:
            _, numbers = self._training_data(X, y)
            self.shares_ = np.bincount(numbers) / len(numbers)
            self.answer_ = self.classes_[[self.shares_.argmax()]]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.labels_from_scores(self.predict_proba(X))

    def labels_from_scores(self, scores: np.ndarray) -> np.ndarray:
        """The one answer, even where its share is under a half."""
        return np.repeat(self.answer_, len(scores), axis=0)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        n_rows = self._rows_to_score(X).shape[0]
        return np.tile(self.shares_, (n_rows, 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
