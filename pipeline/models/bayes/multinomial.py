"""What the two multinomial forms share: nodes that hold term counts, and their top terms.

A class's nodes are "terms", the columns that occur in the class, and "counts", of shape
(terms, nodes). Every other term has its pseudo-count alone, so it needs no storage.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from pipeline.models.bayes.em import Mixture, Nodes
from pipeline.models.bayes.three_layer import ThreeLayerClassifier

ALPHAS = (0.1, 0.3, 0.03, 1.0, 0.01, 3.0, 0.003)
NEGLIGIBLE = 1e-9  # of alpha


class TermMixture(Mixture):
    def __init__(self, documents: sparse.csr_array, n_nodes: int, alpha: float) -> None:
        self.n_nodes, self.alpha = n_nodes, alpha
        self.vocabulary_size = documents.shape[1]
        self.terms = np.flatnonzero(documents.sum(axis=0)).astype(np.int32)
        self.documents = documents[:, self.terms]
        self.size = documents.sum()

    def compact(self, nodes: Nodes) -> Nodes:
        """Soft EM leaves every node a trace of every term, which is not worth keeping."""
        counts = nodes["counts"]
        return {**nodes, "counts": sparse.csr_array(counts * (counts > NEGLIGIBLE * self.alpha))}


class MultinomialThreeLayer(ThreeLayerClassifier):
    _takes_counts = True

    def top_terms(self, feature_names: Sequence[str], n: int = 10) -> dict[Any, list[list[str]]]:
        """For each class, the `n` most distinctive terms of each hidden node, largest node first.

        Terms are ranked by their part in the node's divergence from its class or, if it is the
        class's only node, from all training documents. Empty nodes are left out.
        """
        check_is_fitted(self)
        if len(feature_names) != self.n_features_in_:
            raise ValueError(
                f"Got {len(feature_names):,} feature names for {self.n_features_in_:,} features."
            )
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}.")
        corpus = np.zeros(self.n_features_in_)
        for nodes in self.nodes_:
            corpus[nodes["terms"]] += nodes["counts"].sum(axis=1)

        listing = {}
        for label, nodes in zip(self.classes_.tolist(), self.nodes_, strict=True):
            terms, share = nodes["terms"], nodes["share"]
            counts = nodes["counts"].toarray()
            filled = [node for node in np.argsort(-share, kind="stable") if counts[:, node].any()]
            if len(filled) > 1:
                background = counts.sum(axis=1) / counts.sum()
            else:
                background = corpus[terms] / corpus.sum()
            listing[label] = [
                [
                    str(feature_names[term])
                    for term in terms[_by_divergence(counts[:, node], background)[:n]]
                ]
                for node in filled
            ]
        return listing


def _by_divergence(counts: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The positions with a count, from the largest p log(p / background) down."""
    present = np.flatnonzero(counts)
    p = counts[present] / counts.sum()
    return present[np.argsort(-p * np.log(p / background[present]), kind="stable")]
