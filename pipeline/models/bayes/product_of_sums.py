"""The linear form: P(F|c) = Π_f Σ_h P(f|h,c) P(h|c). Each token comes from a node of its own."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse

from pipeline.models.bayes.base import Candidates
from pipeline.models.bayes.em import Nodes, group_documents
from pipeline.models.bayes.multinomial import ALPHAS, MultinomialThreeLayer, TermMixture


class ProductOfSumsBayes(MultinomialThreeLayer):
    """The talk's product of sums, which predicts as naive Bayes does whatever EM finds.

    The settings are those of `ThreeLayerBayes`, less `shrinkage`.
    """

    # Validation cannot tell one number of nodes from another, so none is searched for.
    _auto: ClassVar[Candidates] = {"n_hidden": (4,), "alpha": ALPHAS}

    def _mixture(
        self, X: sparse.csr_array, rows: np.ndarray, n_nodes: int, alpha: float
    ) -> "TokenMixture":
        return TokenMixture(X[rows], n_nodes, alpha)

    def _log_likelihoods(
        self, X: sparse.csr_array, nodes: Nodes, alphas: Sequence[float]
    ) -> list[np.ndarray]:
        counts = nodes["counts"].toarray()
        likelihoods = []
        for alpha in alphas:
            joint, unseen = term_and_node_probabilities(counts, alpha, X.shape[1])
            term_given_class = np.full(X.shape[1], unseen.sum())
            term_given_class[nodes["terms"]] = joint.sum(axis=1)
            likelihoods.append(X @ np.log(term_given_class))
        return likelihoods


def term_and_node_probabilities(
    counts: np.ndarray, alpha: float, vocabulary_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """P(f|h,c) P(h|c) for the class's terms, (terms, nodes), and for any other term, (nodes,).

    P(h|c) counts tokens, not documents, and each node has α/H of a term's pseudo-count. So the
    sum over h is (n_fc + α) / (n_c + αV) however the tokens are divided: naive Bayes.
    """
    pseudo_count = alpha / counts.shape[1]
    tokens = counts.sum(axis=0) + pseudo_count * vocabulary_size
    node_given_class = tokens / tokens.sum()
    term_given_node = (counts + pseudo_count) / tokens
    return term_given_node * node_given_class, pseudo_count / tokens * node_given_class


class TokenMixture(TermMixture):
    """The observations are the class's terms, each repeated as often as it occurs."""

    repeats: np.ndarray

    def __init__(self, documents: sparse.csr_array, n_nodes: int, alpha: float) -> None:
        super().__init__(documents, n_nodes, alpha)
        self.repeats = self.documents.sum(axis=0)

    def start(self, random: np.random.Generator) -> np.ndarray:
        """As in the talk's example, a document's tokens all start in one node."""
        counts = self.documents.T @ group_documents(self.documents, self.n_nodes, random)
        return counts / self.repeats[:, None]

    def maximize(self, responsibilities: np.ndarray) -> Nodes:
        counts = responsibilities * self.repeats[:, None]
        share = counts.sum(axis=0) / (self.size or 1)
        return {"share": share, "terms": self.terms, "counts": counts}

    def evaluate(self, nodes: Nodes) -> tuple[np.ndarray, float]:
        joint, unseen = term_and_node_probabilities(
            nodes["counts"], self.alpha, self.vocabulary_size
        )
        log_joint = np.log(joint)
        log_unseen = (self.vocabulary_size - len(self.terms)) * np.log(unseen).sum()
        return log_joint, self.alpha / self.n_nodes * (log_joint.sum() + log_unseen)
