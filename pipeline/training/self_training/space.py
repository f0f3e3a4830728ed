"""Labelled and unlabelled documents as points, each linked to its nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

DIMENSIONS = 300
NEIGHBOURS = 10
SHARD = 10_000  # neighbours are sought among about this many, which keeps the time linear
MOST_FOR_AXES = 20_000  # documents
ROWS_AT_ONCE = 1000
WORD_SHARE = 0.7  # of the likeness of two texts; the rest is that of their topics


@dataclass(frozen=True)
class Space:
    points: np.ndarray  # centred, and of unit length
    links: sparse.csr_array  # each row averages over a document's neighbours
    words: sparse.csr_array | None  # tf-idf of unit length, unless an encoder gave the points

    @classmethod
    def of_vectors(cls, vectors: np.ndarray) -> "Space":
        centred = vectors - vectors.mean(axis=0)
        sample = centred[:MOST_FOR_AXES]
        axes = np.linalg.eigh(sample.T @ sample)[1][:, -DIMENSIONS:]
        points = normalize(centred @ axes)
        return cls(points, _links(points), None)

    @classmethod
    def of_words(cls, words: sparse.csr_array, seed: int) -> "Space":
        """The points are topics: the main directions of tf-idf, as in latent semantic analysis."""
        sample = words[:MOST_FOR_AXES]
        axes = randomized_svd(sample, min(DIMENSIONS, *sample.shape), n_iter=3, random_state=seed)[
            2
        ]
        topics = normalize(words @ axes.T)
        points = normalize(topics - topics.mean(axis=0))
        return cls(points, _links(points), words)

    def __len__(self) -> int:
        return len(self.points)

    def first_shard(self) -> "Space":
        rows = slice(len(_shards(self.points)[0]))
        words = None if self.words is None else self.words[rows]
        return Space(self.points[rows], self.links[rows, rows], words)

    def likeness(self, rows: np.ndarray | slice, others: np.ndarray) -> np.ndarray:
        """A kernel."""
        cosines = self.points[rows] @ self.points[others].T
        if self.words is None:
            return np.exp(cosines - 1)
        shared = (self.words[rows] @ self.words[others].T).toarray()
        return WORD_SHARE * shared + (1 - WORD_SHARE) * cosines

    def smoothed(self, values: np.ndarray, steps: int = 1) -> np.ndarray:
        for _ in range(steps):
            values = (values + self.links @ values) / 2
        return values

    def agreement(self, classes: np.ndarray) -> float:
        """How often neighbours have the same class, from 0 by chance to 1 (Cohen's kappa)."""
        links, shares = self.links.tocoo(), np.bincount(classes) / len(classes)
        same = links.data @ (classes[links.row] == classes[links.col]) / len(classes)
        return float((same - shares @ shares) / max(1 - shares @ shares, 1e-9))


def _shards(points: np.ndarray) -> list[np.ndarray]:
    return np.array_split(points, max(round(len(points) / SHARD), 1))


def _links(points: np.ndarray) -> sparse.csr_array:
    nearest = sparse.block_diag([_nearest(shard) for shard in _shards(points)], "csr")
    return sparse.csr_array(normalize(nearest + nearest.T, "l1"))


def _nearest(points: np.ndarray) -> sparse.csr_array:
    count = min(NEIGHBOURS + 1, len(points))  # each is its own nearest
    parts = np.array_split(points, len(points) // ROWS_AT_ONCE + 1)
    found = np.vstack(
        [np.argpartition(part @ points.T, -count)[:, -count:].copy() for part in parts]
    )
    starts = np.arange(len(points) + 1) * count
    return sparse.csr_array(
        (np.ones(found.size, np.float32), found.ravel(), starts), (len(points),) * 2
    )
