"""Gradient-boosted trees on each class's most informative terms."""

from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import xlogy
from sklearn.utils import check_random_state

from pipeline.models.base.parameters import SEED, Allowed, integer, interval, one_of
from pipeline.models.base.per_class import (
    PerClassScorer,
    row_weights,
    term_frequencies,
)
from pipeline.models.limits import MOST_CLASSES_ON_ALL_ROWS

TERM_SHARE = 0.3  # of a class's terms, offered to each tree
PRESENCE_SHARE = 0.5  # of those, tested for presence; the rest against a value seen in training
# `auto`, as trees and their rate. Many classes are small ones, which fewer trees learn as well.
FOR_FEW_CLASSES, FOR_MANY_CLASSES = (200, 0.2), (60, 0.4)


class BoostedTerms(PerClassScorer):
    """Learns rules such as "wheat, unless ...", which a linear model can only approximate.

    Each tree may try one random threshold per term, which needs no histograms and smooths the sum.
    """

    needs_libraries = ("numba",)
    allowed: ClassVar[Allowed] = {
        "n_terms": [integer(1)],
        "n_trees": [one_of("auto"), integer(1)],
        "n_leaves": [integer(2)],
        "learning_rate": [one_of("auto"), interval(0, 1, closed="right")],
        "random_state": [SEED],
    }

    def __init__(
        self,
        n_terms: int = 400,
        n_trees: int | str = "auto",
        n_leaves: int = 6,
        learning_rate: float | str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.n_terms = n_terms
        self.n_trees = n_trees
        self.n_leaves = n_leaves
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit(self, X: sparse.csr_array, members: np.ndarray) -> None:
        from pipeline.models.stack.boosting import boost

        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        is_few = len(members) <= MOST_CLASSES_ON_ALL_ROWS
        n_trees, rate = FOR_FEW_CLASSES if is_few else FOR_MANY_CLASSES
        n_trees = n_trees if self.n_trees == "auto" else int(self.n_trees)
        rate = rate if self.learning_rate == "auto" else float(self.learning_rate)
        by_term = X.tocsc()
        sizes = members.sum(axis=1)
        # Half the prior's log-odds: from the whole, a small class's first steps overshoot.
        self.intercept_ = np.log((sizes + 0.5) / (X.shape[0] - sizes + 0.5)) / 2
        columns, forests = [], []
        by_class = zip(term_frequencies(X, members), row_weights(X, members), strict=True)
        for number, ((inside, outside), sample_weight) in enumerate(by_class):
            gains = information_gain(inside, outside, sizes[number], X.shape[0] - sizes[number])
            columns.append(_largest(gains, self.n_terms))
            chosen = by_term[:, columns[-1]]
            used = np.flatnonzero(sample_weight)
            rows = chosen.tocsr()[used]
            forests.append(
                boost(
                    *(rows.indptr, rows.indices, rows.data, rows.T.toarray(order="C")),
                    *(members[number, used], sample_weight[used]),
                    *(self.intercept_[number], self._cuts(chosen, n_trees, random)),
                    *(self.n_leaves, rate, random),
                )
            )
        self.columns_ = np.array(columns)  # (classes, terms)
        # Each of shape (classes, trees, nodes).
        self.terms_, self.children_, self.numbers_ = map(np.array, zip(*forests, strict=True))

    def _cuts(
        self, chosen: sparse.csc_array, n_trees: int, random: np.random.Generator
    ) -> np.ndarray:
        shape = (n_trees, chosen.shape[1])
        entries = chosen.indptr[:-1] + random.random(shape) * np.diff(chosen.indptr)
        seen = np.append(chosen.data, np.float32(0)).clip(min=0)
        # Just under each, so that the value itself passes.
        cuts = np.nextafter(seen, np.float32(0)).take(entries.astype(np.int64))
        cuts *= random.random(shape) >= PRESENCE_SHARE
        return np.where(random.random(shape) > TERM_SHARE, np.float32(np.inf), cuts)

    def _scores(self, X: sparse.csr_array) -> np.ndarray:
        from pipeline.models.stack.boosting import add_scores

        used, places = np.unique(self.columns_, return_inverse=True)
        by_term, totals = X[:, used].T.tocsr(), np.zeros((len(self.columns_), X.shape[0]))
        forests = zip(places, self.terms_, self.children_, self.numbers_, totals, strict=True)
        for own, *forest in forests:
            add_scores(by_term[own].toarray(), *forest)
        return totals.T + self.intercept_


def information_gain(inside: np.ndarray, outside: np.ndarray, size: int, others: int) -> np.ndarray:
    """Each term's mutual information with the class, times the documents, plus a constant."""

    def purity(members: np.ndarray, rest: np.ndarray) -> np.ndarray:
        return xlogy(members, members) + xlogy(rest, rest) - xlogy(members + rest, members + rest)

    inside, outside = inside.astype(np.float64), outside.astype(np.float64)
    return purity(inside, outside) + purity(size - inside, others - outside)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Indices of the `count` largest values; ties go to the first, on every processor."""
    least = np.sort(values)[-min(count, len(values))]
    candidates = np.flatnonzero(values >= least)
    return candidates[np.argsort(-values[candidates], kind="stable")[:count]]
