"""Where EM starts: groups of similar documents.

A document's own words bind it to its first node, so on text EM barely leaves a random start.
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from pipeline.models.bayes.em import one_hot

CANDIDATES_PER_SEED = 3
REFINEMENTS = 3


def group_points(points: sparse.csr_array, n_nodes: int, random: np.random.Generator) -> np.ndarray:
    """Responsibilities that give each point to the nearest of some well-spread seeds.

    This is greedy k-means++; scikit-learn's takes longer on sparse rows than all of EM.
    """
    n_points = points.shape[0]
    squared_norms = points.power(2).sum(axis=1)
    node_of, nearest = np.zeros(n_points, dtype=int), np.full(n_points, np.inf)
    for node in range(n_nodes):
        if not nearest.any():  # fewer distinct points than nodes: the rest stay empty
            break
        odds = nearest / nearest.sum() if node else None
        seeds = random.choice(n_points, CANDIDATES_PER_SEED, p=odds)
        products = points @ points[seeds].T.toarray()
        distances = np.maximum(squared_norms[:, None] - 2 * products + squared_norms[seeds], 0)
        best = distances[:, np.minimum(distances, nearest[:, None]).sum(axis=0).argmin()]
        node_of[best < nearest] = node
        nearest = np.minimum(nearest, best)
    return one_hot(node_of, n_nodes)


def group_documents(
    counts: sparse.csr_array, n_nodes: int, random: np.random.Generator
) -> np.ndarray:
    """Responsibilities from a few rounds of spherical k-means on tf-idf."""
    n_documents = counts.shape[0]
    if n_nodes == 1 or not counts.nnz:
        return one_hot(np.zeros(n_documents), n_nodes)
    idf = 1 + np.log((1 + n_documents) / (1 + np.bincount(counts.indices)))
    directions = counts.log1p()
    directions.data *= idf[directions.indices]
    directions = normalize(directions, copy=False)

    responsibilities = group_points(directions, n_nodes, random)
    for _ in range(REFINEMENTS):
        centres = directions.T @ responsibilities
        lengths = np.sqrt(np.einsum("fh,fh->h", centres, centres))
        cosines = directions @ centres / np.where(lengths > 0, lengths, 1)
        responsibilities = one_hot(cosines.argmax(axis=1), n_nodes)
    return responsibilities
