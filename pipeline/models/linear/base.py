"""What the linear classifiers share."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from pipeline.models.base.sparse_classifier import SparseClassifier


class LinearClassifier(SparseClassifier):
    """Predicts the best-scoring class. Two classes share one score, positive for the second."""

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        scores = self._scores(self._rows_to_score(X))
        return scores.ravel() if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        scores = self.decision_function(X)
        winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[winners]

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        raise NotImplementedError

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[sparse.csr_array, np.ndarray]:
        rows, numbers = super()._training_data(X, y)
        if len(self.classes_) < 2:
            raise ValueError(
                f"{type(self).__name__} was given only one class. Add documents of another class."
            )
        return rows, numbers
