"""The non-linear form: P(F|c) = Σ_h P(h|c) Π_f P(f|h,c). Each document comes from one node."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from pipeline.models.base.parameters import Allowed, interval
from pipeline.models.bayes.base import Candidates
from pipeline.models.bayes.em import Nodes, group_documents, log_share, sum_over_nodes
from pipeline.models.bayes.many_labels import ManyLabelBayes
from pipeline.models.bayes.multinomial import ALPHAS, MultinomialThreeLayer, TermMixture


class ThreeLayerBayes(MultinomialThreeLayer):
    """A mixture of multinomials per class: the talk's sum of products.

    `n_hidden` is the most hidden nodes a class gets and `alpha` each term's pseudo-count; "auto"
    chooses them on validation data. `shrinkage` is the part of an average node's counts that it
    borrows from its whole class. `em` is "soft" or "hard", and the best of `n_init` runs is kept.
    """

    _auto: ClassVar[Candidates] = {"n_hidden": (1, 4, 16, 64), "alpha": ALPHAS}
    allowed: ClassVar[Allowed] = {
        **MultinomialThreeLayer.allowed,
        "shrinkage": [interval(0, 1, closed="left")],
    }

    def __init__(
        self,
        n_hidden: int | str = "auto",
        alpha: float | str = "auto",
        shrinkage: float = 0.5,
        em: str = "soft",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: int | None = None,
    ) -> None:
        super().__init__(n_hidden, alpha, em, n_init, max_iter, tol, random_state)
        self.shrinkage = shrinkage

    def for_many_classes(self, multilabel: bool) -> BaseEstimator:
        return ManyLabelBayes(self, self.n_hidden, self.alpha) if multilabel else self

    def _mixture(
        self, X: sparse.csr_array, rows: np.ndarray, n_nodes: int, alpha: float
    ) -> "DocumentMixture":
        return DocumentMixture(X[rows], n_nodes, alpha, self.shrinkage)

    def _log_likelihoods(
        self, X: sparse.csr_array, nodes: Nodes, alphas: Sequence[float]
    ) -> list[np.ndarray]:
        counts = nodes["counts"].toarray()
        seen, lengths = X[:, nodes["terms"]], X.sum(axis=1)
        likelihoods = []
        for alpha in alphas:
            prior = NodePrior(counts.sum(axis=1), counts.shape[1], alpha, self.shrinkage)
            log_lift, log_floor = prior.log_probabilities(counts, X.shape[1])
            log_joint = seen @ log_lift + np.outer(lengths, log_floor) + log_share(nodes)
            likelihoods.append(sum_over_nodes(log_joint))
        return likelihoods


class NodePrior:
    """A Dirichlet prior centred on the class: pseudo-counts α + k (n_fc + α) for term f.

    With one node, P(f|h,c) ∝ (1 + k)(n_fc + α), which is naive Bayes.
    """

    def __init__(
        self, class_counts: np.ndarray, n_nodes: int, alpha: float, shrinkage: float
    ) -> None:
        k = shrinkage / (1 - shrinkage) / n_nodes
        self.floor = alpha * (1 + k)  # the pseudo-count of a term that the class lacks
        self.borrowed = k * class_counts

    def log_probabilities(
        self, counts: np.ndarray, vocabulary_size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """log P(f|h,c) = log_lift[f, h] + log_floor[h], with no lift outside the class's terms."""
        lift = counts + (self.borrowed + self.floor)[:, None]
        lift /= self.floor
        total = lift.sum(axis=0) + (vocabulary_size - len(lift))
        return np.log(lift, out=lift), -np.log(total)

    def log_density(
        self, log_lift: np.ndarray, log_floor: np.ndarray, vocabulary_size: int
    ) -> float:
        """Σ_h Σ_f pseudo-count × log P(f|h,c): the log prior, up to a constant."""
        lifted = np.einsum("f,fh->", self.borrowed + self.floor, log_lift)
        return lifted + (self.borrowed.sum() + self.floor * vocabulary_size) * log_floor.sum()


class DocumentMixture(TermMixture):
    """The observations are the class's documents."""

    def __init__(
        self, documents: sparse.csr_array, n_nodes: int, alpha: float, shrinkage: float
    ) -> None:
        super().__init__(documents, n_nodes, alpha)
        self.lengths = documents.sum(axis=1)
        self.prior = NodePrior(self.documents.sum(axis=0), n_nodes, alpha, shrinkage)

    def start(self, random: np.random.Generator) -> np.ndarray:
        return group_documents(self.documents, self.n_nodes, random)

    def maximize(self, responsibilities: np.ndarray) -> Nodes:
        counts = self.documents.T @ responsibilities
        return {"share": responsibilities.mean(axis=0), "terms": self.terms, "counts": counts}

    def evaluate(self, nodes: Nodes) -> tuple[np.ndarray, float]:
        log_lift, log_floor = self.prior.log_probabilities(nodes["counts"], self.vocabulary_size)
        log_joint = self.documents @ log_lift + np.outer(self.lengths, log_floor) + log_share(nodes)
        return log_joint, self.prior.log_density(log_lift, log_floor, self.vocabulary_size)
