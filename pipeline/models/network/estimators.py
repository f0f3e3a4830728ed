"""The two networks as scikit-learn classifiers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit, softmax
from sklearn.utils import check_random_state

from pipeline.models.base.devices import require_device
from pipeline.models.base.estimator import BaseClassifier
from pipeline.models.base.parameters import (
    BOOLEAN,
    POSITIVE,
    SEED,
    SEQUENCE,
    Allowed,
    integer,
    interval,
    one_of,
)
from pipeline.models.base.protocol import Progress, no_progress
from pipeline.models.base.scores import log_odds
from pipeline.models.footprint import Footprint, Shape
from pipeline.models.network.layers import Initialisation, Layers
from pipeline.models.network.rounding import RoundedWeights
from pipeline.models.network.sgd import TrainingSettings
from pipeline.splitting.groups import given_or_equal_rows


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkClassifier(TrainingSettings, BaseClassifier):
    """A feed-forward network with a softmax output, trained by the paper's recipe."""

    takes_columns = True
    hidden: Sequence[int]
    input_scale: float
    shared: bool = False
    compact: bool = False
    random_state: int | np.random.RandomState | None = None

    needs_libraries = ("numba",)
    _dtype = np.float32
    _rectified: ClassVar[bool]
    _initialisation: ClassVar[Initialisation]
    allowed: ClassVar[Allowed] = {
        "hidden": [SEQUENCE],
        "input_scale": [POSITIVE],
        "l1_rescale": [BOOLEAN],
        "learning_rate": [POSITIVE],
        "batch_size": [integer(1)],
        "weight_decay": [interval(0)],
        "max_epochs": [integer(1)],
        "patience": [integer(1)],
        "validation_fraction": [interval(0, 1, closed="left")],
        "min_epoch_steps": [integer(0)],
        "sampling_lambda": [interval(0, 1, closed="both")],
        "skip_below": [interval(0, 0.1, closed="both")],
        "label_smoothing": [interval(0, 0.5, closed="both")],
        "final_epochs": [integer(0)],
        "shared": [BOOLEAN],
        "compact": [BOOLEAN],
        "backend": [one_of("fast", "torch")],
        "device": [str],
        "random_state": [SEED],
    }

    @property
    def fits_label_matrix(self) -> bool:  # type: ignore[override]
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

        X, y = self._training_data(X, y)
        self.multilabel_ = y.ndim == 2
        # Documents x heads: the true output of each softmax.
        targets = np.array(y.reshape(len(y), -1), dtype=np.int64, order="C")
        typical_length = np.sqrt(np.square(X.data, dtype=np.float64).sum() / X.shape[0])
        self.input_factor_ = float(self.input_scale / (typical_length or 1))

        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        n_outputs = len(self.classes_) * (2 if self.multilabel_ else 1)
        layers = Layers([X.shape[1], *self.hidden, n_outputs], self._rectified)
        layers.initialise(self._initialisation, self.input_scale, rng)
        if has_many_heads(targets):
            # From even odds, so many wrong answers at once would silence the hidden units.
            shares = (targets.sum(axis=0) + 0.5) / (len(targets) + 1)
            layers.biases[-1][1::2] = logit(shares + self.label_smoothing * (0.5 - shares))
        groups = given_or_equal_rows(groups, X)
        result = train(self, layers, X * self.input_factor_, targets, groups, times, rng, progress)
        self.coefs_: list[Any] = _compacted(result.weights) if self.compact else result.weights
        self.intercepts_, self.history_, self.best_epoch_, self.n_steps_ = result[1:5]
        self.__dict__.pop("chosen_", None)  # from an earlier fit
        if result.threshold:
            self.chosen_ = {"threshold": float(expit(result.threshold))}
        return self

    def footprint(self, shape: Shape) -> Footprint:
        """In 32 bits, which a compact network has too while it trains."""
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

    def _logits(self, X: Any) -> np.ndarray:
        """Documents x classes, or documents x classes x 2 for a label matrix."""
        from pipeline.models.network import fast

        X = self._rows_to_score(X)
        # Only the terms present are laid out, so a short call is quick with any vocabulary.
        present, terms = np.unique(X.indices, return_inverse=True)
        if not len(present):
            present = np.zeros(1, dtype=int)
        X = csr_array((X.data * self.input_factor_, terms, X.indptr), (X.shape[0], len(present)))
        weights = [self.coefs_[0][present], *self.coefs_[1:]]
        layers = Layers.holding(weights, self.intercepts_, self._rectified)
        logits = fast.logits(layers, X).astype(np.float64)
        return logits.reshape(len(logits), -1, 2) if self.multilabel_ else logits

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
        require_device(self.device)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")


def _compacted(weights: list[np.ndarray]) -> list[Any]:
    """A document sums many rows of the first layer, whose errors mostly cancel."""
    first, *middle, last = weights
    return [RoundedWeights.of(first, 4), *(RoundedWeights.of(it, 8) for it in middle), last]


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
