"""What the stack and the encoders share: from a logit per class to probabilities and labels."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

from pipeline.models.base.estimator import BaseClassifier, learnable
from pipeline.models.base.scores import log_odds

CERTAIN = 30.0  # the log-odds of a label that every training document has
BATCH = 2000  # documents scored at once


class LogitClassifier(BaseClassifier):
    """A subclass fits the classes that can be learned, and gives their logits."""

    takes_text = fits_label_matrix = sets_threshold = True
    threshold_: float  # the probability from which a label is given, where there may be several

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's log-odds; with exactly two classes, the second's alone."""
        logits = self._all_logits(X)
        if self.multilabel_:
            return logits
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else log_odds(logits)

    def predict_proba(self, X: Any) -> np.ndarray:
        logits = self._all_logits(X)
        return expit(logits) if self.multilabel_ else softmax(logits, axis=1)

    def labels_from_scores(self, probabilities: np.ndarray) -> np.ndarray:
        if not self.multilabel_:
            return super().labels_from_scores(probabilities)
        labels = probabilities > self.threshold_
        labels[np.arange(len(labels)), probabilities.argmax(axis=1)] |= self.always_labelled_
        return labels.astype(np.int64)

    def _logits(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _training_data(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """The rows, and booleans of documents by the classes that can be learned."""
        X, y = super()._training_data(X, y)
        self.multilabel_, targets = y.ndim == 2, self._as_label_matrix(y)
        self.learned_, self.universal_ = learnable(targets), targets.all(axis=0)
        if not self.learned_.any():
            raise ValueError("Every document has the same labels. Give at least two classes.")
        self.always_labelled_ = bool(targets.any(axis=1).all() and not self.universal_.any())
        return X, targets[:, self.learned_]

    def _all_logits(self, X: Any) -> np.ndarray:
        X = self._rows_to_score(X)
        logits = np.tile(np.where(self.universal_, CERTAIN, -CERTAIN), (len(X), 1))
        for start in range(0, len(X), BATCH):
            logits[start : start + BATCH, self.learned_] = self._logits(X[start : start + BATCH])
        return logits
