"""The rectifier paper's two SVMs: one linear machine per pair of classes, and a vote."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from pipeline.models.base.estimator import MarginClassifier
from pipeline.models.base.linear_scores import LinearScores
from pipeline.models.base.parameters import POSITIVE, Allowed
from pipeline.models.base.protocol import Progress, no_progress
from pipeline.models.footprint import Footprint, Shape, dense_weights

MARGINS_PER_BATCH = 2**22
TOLERANCE = 1e-3  # the default of both LIBSVM and Weka
FIRST_ROWS_PER_CLASS = 150
MAX_GRAM_ROWS = 6000  # 290 MB of float64


class LibSVM(MarginClassifier):
    """LIBSVM with a linear kernel: scikit-learn's `SVC(kernel="linear")`.

    `coef_` (sparse) and `intercept_` have a row per pair of classes, in the order (0, 1), (0, 2),
    ..., (1, 2), ... A positive margin is a vote for the pair's second class.
    """

    takes_columns = True
    allowed: ClassVar[Allowed] = {"C": [POSITIVE]}
    thread_safe = True

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike, progress: Progress = no_progress) -> Self:
        self._fit_pairs(*self._training_data(X, y), progress)
        return self

    def _fit_pairs(self, X: sparse.csr_array, y: np.ndarray, progress: Progress) -> None:
        weights, intercepts = [], []
        pairs = list(zip(*self._pairs(), strict=True))
        for done, (first, second) in enumerate(pairs):
            progress(done, len(pairs), "pairs of classes")
            rows = np.flatnonzero((y == first) | (y == second))
            pair_weights, intercept = fit_svm(X[rows], y[rows] == second, self.C)
            weights.append(sparse.csr_array(pair_weights[np.newaxis]))
            intercepts.append(intercept)
        self.coef_ = sparse.vstack(weights, format="csr")
        self.intercept_ = np.array(intercepts)

    def footprint(self, shape: Shape) -> Footprint:
        """A pair of classes has weights only for its own documents' terms."""
        pairs = shape.classes * (shape.classes - 1) / 2
        weights = min(pairs * shape.terms, (shape.classes - 1) * shape.entries / 2)
        return dense_weights(1.5 * weights, copies=3)

    def linear_form(self) -> LinearScores | None:
        """Among more than two classes, the vote is not linear."""
        if len(self.classes_) > 2:
            return None
        return LinearScores.of(self.coef_.toarray(), self.intercept_, logits=False)

    def _pairs(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(len(self.classes_), k=1)

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        batches = gen_batches(X.shape[0], max(1, MARGINS_PER_BATCH // len(self.intercept_)))
        margins = ((X[batch] @ self.coef_.T).toarray() + self.intercept_ for batch in batches)
        return np.vstack(list(margins if len(self.classes_) == 2 else map(self._vote, margins)))

    def _vote(self, margins: np.ndarray) -> np.ndarray:
        """Each class's votes, plus a fraction that breaks ties and follows its margins."""
        n_classes = len(self.classes_)
        one_hot = sparse.eye_array(n_classes, format="csr")
        first, second = (one_hot[classes] for classes in self._pairs())  # (pairs, classes)
        votes = (margins <= 0) @ first + (margins > 0) @ second
        mean_margin = margins @ (second - first) / (n_classes - 1)
        confidence = 0.5 + np.arctan(mean_margin) / np.pi
        precedence = np.arange(n_classes)[::-1]  # LIBSVM and Weka give a tie to the first class
        return votes + (precedence + confidence) / n_classes


class SMO(LibSVM):
    """The SVM that Weka's SMO fits by default: linear, with every attribute scaled to 0..1.

    The scaling is folded into `coef_` and `intercept_`, which apply to unscaled rows.
    """

    def _fit_pairs(self, X: sparse.csr_array, y: np.ndarray, progress: Progress) -> None:
        low, high = X.min(axis=0).toarray(), X.max(axis=0).toarray()
        scale = np.divide(1, high - low, out=np.zeros_like(low), where=high > low)
        # Shifting a column changes only the intercept, so it is done just where it keeps X
        # sparse: in columns without zeros, whose offset could otherwise swamp the kernel.
        shift = np.where((low > 0) | (high < 0), low, 0)
        values = (X.data - shift[X.indices]) * scale[X.indices]
        super()._fit_pairs(
            sparse.csr_array((values, X.indices, X.indptr), shape=X.shape), y, progress
        )
        self.coef_.data *= scale[self.coef_.indices]
        self.intercept_ -= self.coef_ @ shift


def fit_svm(X: sparse.csr_array, positive: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    """The weights and intercept of the soft-margin SVM for the boolean targets `positive`.

    An SVM depends only on its support vectors, and in text they are a small share of the rows. So
    solve for a chunk, add the rows that fall inside that solution's margin, and repeat. When none
    is left, the optimality conditions hold for all rows, to the tolerance that LIBSVM stops at.
    """
    signs = np.where(positive, 1.0, -1.0)
    chunk = np.union1d(_spread(np.flatnonzero(positive)), _spread(np.flatnonzero(~positive)))
    svm = SVC(C=C, tol=TOLERANCE, random_state=0)
    while len(chunk) <= MAX_GRAM_ROWS:
        # LIBSVM multiplies sparse rows pair by pair; one matrix product gives it the same kernel
        # several times sooner.
        rows = X[chunk]
        svm.set_params(kernel="precomputed").fit((rows @ rows.T).toarray(), signs[chunk])
        weights, intercept = svm.dual_coef_[0] @ rows[svm.support_], float(svm.intercept_[0])
        margins = signs * (X @ weights + intercept)
        margins[chunk] = np.inf
        violators = np.count_nonzero(margins < 1 - TOLERANCE)
        if not violators:
            return weights, intercept
        # Worst first. Near misses come along, since the next solution may well catch them.
        added = min(2 * violators + 50, len(chunk))
        chunk = np.union1d(chunk, np.argsort(margins, kind="stable")[:added])

    # With this many support vectors, further rounds would cost more than one fit to every row.
    svm.set_params(kernel="linear").fit(X, signs)
    return svm.coef_.toarray()[0], float(svm.intercept_[0])


def _spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, len(rows) // FIRST_ROWS_PER_CLASS)]
