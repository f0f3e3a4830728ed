"""The two networks as scikit-learn classifiers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from pipeline.models.network.layers import Initialisation, Layers


@dataclass(kw_only=True, eq=False, repr=False)
class Network(ClassifierMixin, BaseEstimator):
    """A feed-forward network with a softmax output, trained by the paper's recipe."""

    hidden: Sequence[int]
    input_scale: float
    l1_rescale: bool
    skip_below: float
    learning_rate: float = 0.04
    batch_size: int = 10
    weight_decay: float = 1e-4
    max_epochs: int = 30
    patience: int = 2
    validation_fraction: float = 0.1
    min_epoch_steps: int = 300
    sampling_lambda: float = 0.0
    shared: bool = False
    backend: str = "fast"
    device: str = "cpu"
    random_state: int | np.random.RandomState | None = None

    _rectified: ClassVar[bool]
    _initialisation: ClassVar[Initialisation]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "hidden": ["array-like"],
        "input_scale": [Interval(Real, 0, None, closed="neither")],
        "l1_rescale": ["boolean"],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "weight_decay": [Interval(Real, 0, None, closed="left")],
        "max_epochs": [Interval(Integral, 1, None, closed="left")],
        "patience": [Interval(Integral, 1, None, closed="left")],
        "validation_fraction": [Interval(Real, 0, 1, closed="left")],
        "min_epoch_steps": [Interval(Integral, 0, None, closed="left")],
        "sampling_lambda": [Interval(Real, 0, 1, closed="both")],
        "skip_below": [Interval(Real, 0, 0.1, closed="both")],
        "shared": ["boolean"],
        "backend": [StrOptions({"fast", "torch"})],
        "device": [str],
        "random_state": ["random_state"],
    }

    @property
    def fits_label_matrix(self) -> bool:
        """Whether `fit` takes a 0/1 matrix of documents x classes."""
        return self.shared

    @property
    def thread_safe(self) -> bool:
        """The fast path releases the GIL. The other one is torch, which also serves GPUs."""
        return self.backend == "fast" and self.device == "cpu"

    def fit(self, X: Any, y: Any) -> Self:
        """Train on class labels or, if `shared`, also on a 0/1 matrix of documents x classes."""
        from pipeline.models.network.training import train

        self._validate_params()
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
        result = train(self, layers, X * self.input_factor_, targets, rng)
        self.coefs_, self.intercepts_, self.history_, self.best_epoch_, self.n_steps_ = result
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's log-odds; of two exclusive classes, only the second one's."""
        logits = self._logits(X)
        if self.multilabel_ or len(self.classes_) == 2:
            return logits[..., 1] - logits[..., 0]
        others = [logsumexp(np.delete(logits, n, axis=1), axis=1) for n in range(logits.shape[1])]
        return logits - np.column_stack(others)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Documents x classes. After a fit on a label matrix, rows need not sum to one."""
        probabilities = softmax(self._logits(X), axis=-1)
        return probabilities[..., 1] if self.multilabel_ else probabilities

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class or, after a fit on a label matrix, a 0/1 matrix."""
        winners = self._logits(X).argmax(axis=-1)
        return winners if self.multilabel_ else self.classes_[winners]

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

    def _validate_params(self) -> None:
        super()._validate_params()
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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = self.shared
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class DeepRectifierNetwork(Network):
    """The paper's DRN: three layers of 1,000 rectifiers, held to their initial L1 norms.

    docs/networks.md describes the parameters.
    """

    hidden: Sequence[int] = (1000, 1000, 1000)
    input_scale: float = 4.0
    l1_rescale: bool = True
    skip_below: float = 0.01

    _rectified = True
    _initialisation = Initialisation(first=0.03, middle=2**0.5, output=4.0, bias=0.0)


@dataclass(kw_only=True, eq=False, repr=False)
class SigmoidNetwork(Network):
    """The paper's ANN: one layer of 3,000 sigmoids.

    docs/networks.md describes the parameters.
    """

    hidden: Sequence[int] = (3000,)
    input_scale: float = 25.0
    l1_rescale: bool = False
    skip_below: float = 0.0

    _rectified = False
    _initialisation = Initialisation(first=0.3, middle=4.0, output=4.0, bias=-2.0)
