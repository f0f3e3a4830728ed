"""What the stack and the encoders share: from a logit per class to probabilities and labels."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pipeline.models.base.parameters import CheckedEstimator
from pipeline.models.base.scores import log_odds
from pipeline.models.base.targets import learnable, read_targets

CERTAIN = 30.0  # the log-odds of a label that every training document has
BATCH = 2000  # documents scored at once


class LogitClassifier(ClassifierMixin, CheckedEstimator):
    """A subclass fits the classes that can be learned, and gives their logits."""

    takes_text = fits_label_matrix = True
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

    def predict(self, X: Any) -> np.ndarray:
        return self.labels_from_scores(self.predict_proba(X))

    def labels_from_scores(self, probabilities: np.ndarray) -> np.ndarray:
        """What `predict` returns, from the result of `predict_proba`."""
        likeliest = probabilities.argmax(axis=1)
        if not self.multilabel_:
            return self.classes_[likeliest]
        labels = probabilities > self.threshold_
        labels[np.arange(len(labels)), likeliest] |= self.always_labelled_
        return labels.astype(np.int64)

    def _logits(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _read_targets(self, y: Any, documents: int) -> np.ndarray:
        """Booleans, of documents by the classes that can be learned."""
        self.multilabel_, self.classes_, targets = read_targets(np.asarray(y))
        if documents != len(targets):
            raise ValueError(f"There are {documents} texts, but labels for {len(targets)}.")
        self.learned_, self.universal_ = learnable(targets), targets.all(axis=0)
        if not self.learned_.any():
            raise ValueError("Every document has the same labels. Give at least two classes.")
        self.always_labelled_ = bool(targets.any(axis=1).all() and not self.universal_.any())
        return targets[:, self.learned_]

    def _all_logits(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = as_texts(X) if self.takes_text else np.asarray(X)
        logits = np.tile(np.where(self.universal_, CERTAIN, -CERTAIN), (len(X), 1))
        for start in range(0, len(X), BATCH):
            logits[start : start + BATCH, self.learned_] = self._logits(X[start : start + BATCH])
        return logits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = self.takes_text, not self.takes_text
        tags.classifier_tags.multi_label = True
        return tags


def as_texts(X: Iterable[str]) -> list[str]:
    texts = [None] if isinstance(X, str) else list(X)
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("This model takes a list of texts. For numeric features use another.")
    return cast(list[str], texts)


def f1_threshold(probabilities: np.ndarray, targets: np.ndarray) -> float:
    """With calibrated probabilities, the cut that maximises F1 is half of that best F1."""
    if not targets.any():
        return 0.5
    hits = np.cumsum(targets.ravel()[np.argsort(-probabilities.ravel(), kind="stable")])
    return round(float((hits / (np.arange(1, len(hits) + 1) + hits[-1])).max()), 4)
