"""The score to beat: the commonest answer, whatever the document says."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from pipeline.models.base.estimator import BaseClassifier


class Majority(BaseClassifier):
    """Predicts the commonest class or, given a 0/1 label matrix, the commonest set of labels.

    Its probabilities are the classes' shares of the training documents.
    """

    takes_columns = True
    # Class by class it would answer "no" everywhere, and score zero.
    fits_label_matrix = True
    _fits_one_class = True

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        _, y = self._training_data(X, y)
        answers, counts = np.unique(y, axis=0, return_counts=True)
        commonest = answers[[counts.argmax()]]
        self.shares_ = y.mean(axis=0) if y.ndim == 2 else counts / len(y)
        self.answer_ = commonest.astype(np.int64) if y.ndim == 2 else self.classes_[commonest]
        return self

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
