"""What the two multinomial forms share: nodes that hold term counts, and their top terms.

A class's nodes are "terms", the columns that occur in the class, and "counts", of shape
(terms, nodes). Every other term has its pseudo-count alone, so it needs no storage.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from pipeline.models.bayes.em import Mixture, Nodes
from pipeline.models.bayes.three_layer import ThreeLayerClassifier
from pipeline.models.footprint import Footprint, Shape

ALPHAS = (0.1, 0.3, 0.03, 1.0, 0.01, 3.0, 0.003)
NEGLIGIBLE = 1e-9  # of alpha
USUAL_NODES = 4  # that hold a term, in one class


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
        listings = distinctive_terms(self.nodes_, feature_names, n)
        return dict(zip(self.classes_.tolist(), listings, strict=True))

    def footprint(self, shape: Shape) -> Footprint:
        """A class keeps counts only of its own terms."""
        stored = 12.0 * min(shape.entries, shape.terms * shape.classes * USUAL_NODES)
        return Footprint(3 * stored + 50 * shape.entries, stored)


def distinctive_terms(
    by_class: list[Nodes], feature_names: Sequence[str], n: int
) -> Iterator[list[list[str]]]:
    """What `top_terms` lists, for each class in turn."""
    if n < 1:
        raise ValueError(f"n must be at least 1, not {n}.")
    corpus = np.zeros(len(feature_names))
    for nodes in by_class:
        corpus[nodes["terms"]] += nodes["counts"].sum(axis=1)
    total = corpus.sum()
    for nodes in by_class:
        terms, counts = nodes["terms"], nodes["counts"].toarray()
        by_size = np.argsort(-nodes["share"], kind="stable")
        filled = [node for node in by_size if counts[:, node].any()]
        background = counts.sum(axis=1) / counts.sum() if len(filled) > 1 else corpus[terms] / total
        ranked = (terms[_by_divergence(counts[:, node], background)[:n]] for node in filled)
        yield [[str(feature_names[term]) for term in best] for best in ranked]


def _by_divergence(counts: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The positions with a count, from the largest p log(p / background) down."""
    present = np.flatnonzero(counts)
    p = counts[present] / counts.sum()
    return present[np.argsort(-p * np.log(p / background[present]), kind="stable")]
