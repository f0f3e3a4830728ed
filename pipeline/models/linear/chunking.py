"""LIBSVM's two-class solution, found without showing LIBSVM every row.

An SVM depends only on its support vectors, and in text they are a small share of the rows. So
solve for a chunk, add the rows that fall inside that solution's margin, and repeat. When none is
left, the optimality conditions hold for all rows, to the tolerance that LIBSVM itself stops at.
"""

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

TOLERANCE = 1e-3  # the default of both LIBSVM and Weka
FIRST_ROWS_PER_CLASS = 150
MAX_GRAM_ROWS = 6000  # 290 MB of float64


def fit_svm(X: sparse.csr_array, positive: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    """The weights and intercept of the soft-margin SVM for the boolean targets `positive`."""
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
