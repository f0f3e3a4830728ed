"""The two networks as scikit-learn classifiers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import expit, logit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from pipeline.models.base.parameters import (
    BOOLEAN,
    POSITIVE,
    SEED,
    SEQUENCE,
    Allowed,
    CheckedEstimator,
    one_of,
    real,
    whole,
)
from pipeline.models.base.protocol import Progress, no_progress
from pipeline.models.base.scores import log_odds, own_threshold
from pipeline.models.footprint import Footprint, Shape
from pipeline.models.network.layers import Initialisation, Layers
from pipeline.models.network.recipe import Recipe
from pipeline.splitting.groups import given_or_equal_rows


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkClassifier(Recipe, ClassifierMixin, CheckedEstimator):
    """A feed-forward network with a softmax output, trained by the paper's recipe."""

    hidden: Sequence[int]
    input_scale: float
    shared: bool = False
    random_state: int | np.random.RandomState | None = None

    needs_libraries = ("numba",)
    _rectified: ClassVar[bool]
    _initialisation: ClassVar[Initialisation]
    allowed: ClassVar[Allowed] = {
        "hidden": [SEQUENCE],
        "input_scale": [POSITIVE],
        "l1_rescale": [BOOLEAN],
        "learning_rate": [POSITIVE],
        "batch_size": [whole(1)],
        "weight_decay": [real(0)],
        "max_epochs": [whole(1)],
        "patience": [whole(1)],
        "validation_fraction": [real(0, 1, closed="left")],
        "min_epoch_steps": [whole(0)],
        "sampling_lambda": [real(0, 1, closed="both")],
        "skip_below": [real(0, 0.1, closed="both")],
        "label_smoothing": [real(0, 0.5, closed="both")],
        "final_epochs": [whole(0)],
        "shared": [BOOLEAN],
        "backend": [one_of("fast", "torch")],
        "device": [str],
        "random_state": [SEED],
    }

    @property
    def fits_label_matrix(self) -> bool:
        """Whether `fit` takes a 0/1 matrix of documents x classes."""
        return self.shared

    def fit(
        self,
        X: Any,
        y: Any,
        groups: np.ndarray | None = None,
        progress: Progress = no_progress,
        times: np.ndarray | None = None,
    ) -> Self:
        """Train on class labels or, if `shared`, also on a 0/1 matrix of documents x classes."""
        from pipeline.models.network.training import has_many_heads, train

        self.check_parameters()
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=np.float32, multi_output=self.shared
        )
        targets = self._encode(y)
        X = csr_array(X)
        typical_length = np.sqrt(np.square(X.data, dtype=np.float64).sum() / X.shape[0])
        self.input_factor_ = float(self.input_scale / (typical_length or 1))

        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        n_outputs = len(self.classes_) * (2 if self.multilabel_ else 1)
        layers = Layers([X.shape[1], *self.hidden, n_outputs], self._rectified)
        layers.initialise(self._initialisation, self.input_scale, rng)
        if has_many_heads(targets):
            # From even odds, so many wrong answers at once would silence the hidden units.
            layers.biases[-1][1::2] = logit((targets.sum(axis=0) + 0.5) / (len(targets) + 1))
        groups = given_or_equal_rows(groups, X)
        result = train(self, layers, X * self.input_factor_, targets, groups, times, rng, progress)
        self.coefs_, self.intercepts_, self.history_, self.best_epoch_, self.n_steps_ = result[:5]
        self.__dict__.pop("chosen_", None)  # from an earlier fit
        if result.cut:
            self.chosen_ = {"threshold": float(expit(result.cut))}
        return self

    def footprint(self, shape: Shape) -> Footprint:
        outputs = shape.classes * (2 if shape.multilabel else 1)
        stored = 4.0 * sum(a * b for a, b in pairwise([shape.terms, *self.hidden, outputs]))
        return Footprint(3 * stored + 30 * shape.entries + 8 * shape.rows * outputs, stored)

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's log-odds; of two exclusive classes, only the second one's."""
        logits = self._logits(X)
        if self.multilabel_ or len(self.classes_) == 2:
            return logits[..., 1] - logits[..., 0]
        return log_odds(logits)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Documents x classes. After a fit on a label matrix, rows need not sum to one."""
        probabilities = softmax(self._logits(X), axis=-1)
        return probabilities[..., 1] if self.multilabel_ else probabilities

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class or, after a fit on a label matrix, a 0/1 matrix."""
        return self.labels_from_scores(self.predict_proba(X))

    def labels_from_scores(self, probabilities: np.ndarray) -> np.ndarray:
        if self.multilabel_:
            return (probabilities > own_threshold(self)).astype(np.int64)
        return self.classes_[probabilities.argmax(axis=1)]

    def _logits(self, X: Any) -> np.ndarray:
        """Documents x classes, or documents x classes x 2 for a label matrix."""
        from pipeline.models.network import fast

        check_is_fitted(self)
        X = csr_array(validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False))
        # Only the terms present are laid out, so a short call is quick with any vocabulary.
        present, terms = np.unique(X.indices, return_inverse=True)
        if not len(present):
            present = np.zeros(1, dtype=int)
        X = csr_array((X.data * self.input_factor_, terms, X.indptr), (X.shape[0], len(present)))
        weights = [self.coefs_[0][present], *self.coefs_[1:]]
        layers = Layers.holding(weights, self.intercepts_, self._rectified)
        logits = fast.logits(layers, X).astype(np.float64)
        return logits.reshape(len(logits), -1, 2) if self.multilabel_ else logits

    def _encode(self, y: Any) -> np.ndarray:
        """Learn the classes. Returns documents x heads: the true output of each softmax."""
        y = y.toarray() if issparse(y) else y
        check_classification_targets(y)
        self.multilabel_ = y.ndim == 2 and y.shape[1] > 1
        if y.ndim == 2 and np.isin(y, (0, 1)).all():
            self.multilabel_, self.classes_ = True, np.arange(y.shape[1])
            return np.array(y, dtype=np.int64, order="C")
        if self.multilabel_:
            raise ValueError("A label matrix must hold only 0 and 1, one column for each class.")
        self.classes_, codes = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The training documents have only one class; a network needs two.")
        return codes.astype(np.int64).reshape(-1, 1)

    def check_parameters(self) -> None:
        super().check_parameters()
        sizes_fit = [
            isinstance(size, Integral) and not isinstance(size, bool) and int(size) > 0
            for size in self.hidden
        ]
        if not sizes_fit or not all(sizes_fit):
            raise ValueError(
                f"hidden must list positive layer sizes, such as [1000,1000]; got {self.hidden}."
            )
        if not re.fullmatch(r"cpu|cuda(:\d+)?", self.device):
            raise ValueError(f"device must be cpu, cuda or cuda:N; got {self.device!r}.")
        if self.learning_rate * self.weight_decay >= 1:
            raise ValueError(
                "Training would diverge: learning_rate times weight_decay must be under 1. "
                "Lower one of them."
            )
        if self.shared and self.sampling_lambda > 0:
            raise ValueError(
                "Probabilistic sampling balances one task's classes, and a shared network trains "
                "every task on the same documents. Set shared=false or sampling_lambda=0."
            )

    def check_device(self) -> None:
        if self.device != "cpu":
            from pipeline.models.base.devices import require

            require(self.device)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = self.shared
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class DeepRectifierNetwork(NetworkClassifier):
    """The paper's DRN: three layers of 1,000 rectifiers, held to their initial L1 norms.

    docs/models/networks.md describes the parameters.
    """

    hidden: Sequence[int] = (1000, 1000, 1000)
    input_scale: float = 4.0
    l1_rescale: bool = True
    skip_below: float = 0.01

    _rectified = True
    _initialisation = Initialisation(first=0.03, middle=2**0.5, output=4.0, bias=0.0)


@dataclass(kw_only=True, eq=False, repr=False)
class SigmoidNetwork(NetworkClassifier):
    """The paper's ANN: one layer of 3,000 sigmoids.

    docs/models/networks.md describes the parameters.
    """

    hidden: Sequence[int] = (3000,)
    input_scale: float = 25.0
    l1_rescale: bool = False
    skip_below: float = 0.0

    _rectified = False
    _initialisation = Initialisation(first=0.3, middle=4.0, output=4.0, bias=-2.0)
