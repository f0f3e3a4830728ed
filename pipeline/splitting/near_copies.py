"""Texts that are almost the same, such as one message under two signatures.

A text is its words and word pairs, each weighted by its rarity, so that a footer which every text
has counts for nothing. Two texts are near-copies if what they share makes up `ALIKE` of their
weight. Min-hashing proposes the pairs to compare, which keeps the time linear in the texts' number.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count

import numpy as np
from scipy import sparse

from pipeline.splitting.groups import equal_keys, text_code

ALIKE = 0.8
SKETCH = 96  # of a longer text's words and pairs, those with the lowest hashes stand for the rest
ROUNDS = 12  # a pair at the threshold is proposed in about 4 rounds of 9
BLOCK = 2000  # texts or pairs at a time

# In kana, Han and the scripts of South-East Asia, which have no spaces, a character is a word.
UNSPACED_RANGES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{UNSPACED_RANGES}]|[^\\W{UNSPACED_RANGES}]+")
_ASCII_WORDS = bytes(ord(c.lower()) if _WORD.match(c) else 32 for c in map(chr, range(128))) * 2


def near_copies(texts: Sequence[str]) -> np.ndarray:
    """A number per text, which it shares with its copies and near-copies."""
    copies = equal_keys(map(text_code, texts))
    _, first, distinct = np.unique(copies, return_index=True, return_inverse=True)
    weights = _weights([texts[row] for row in first])
    if not weights.nnz:
        return copies
    return first[_around_originals(_alike(weights))][distinct]


def _weights(texts: Sequence[str]) -> sparse.csr_array:
    sizes, hashes = sketches(texts, defaultdict[bytes, int](count(1).__next__).__getitem__)
    _, columns, spread = np.unique(hashes, return_inverse=True, return_counts=True)
    rarity = np.log((len(texts) + 1) / spread).astype(np.float32)
    cells = rarity[columns], columns, np.cumsum([0, *sizes])
    return sparse.csr_array(cells, shape=(len(texts), len(spread)))


def sketches(texts: Sequence[str], number: Callable[[bytes], int]) -> tuple[np.ndarray, np.ndarray]:
    """How many hashes each text has, and the hashes. `number` gives each word one of 32 bits."""
    sizes, hashes = [np.empty(0, np.int64)], [np.empty(0, np.uint64)]
    for start in range(0, len(texts), BLOCK):
        block = list(map(_words, texts[start : start + BLOCK]))
        words = np.fromiter(map(number, chain.from_iterable(block)), np.uint64)
        rows = np.repeat(np.arange(len(block), dtype=np.uint64), list(map(len, block)))
        inside = rows[1:] == rows[:-1]
        terms = np.concatenate([words, (words[:-1] << 32 | words[1:])[inside]])
        keys = np.sort(np.concatenate([rows, rows[1:][inside]]) << 48 | mixed(terms) >> 16)
        keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
        owners = (keys >> 48).astype(np.int64)
        kept = np.arange(len(keys)) - np.searchsorted(owners, owners) < SKETCH
        sizes.append(np.bincount(owners[kept], minlength=len(block)))
        hashes.append(keys[kept] << 16)
    return np.concatenate(sizes), np.concatenate(hashes)


def _words(text: str) -> list[bytes]:
    if text.isascii():  # the same words, several times faster
        return text.encode().translate(_ASCII_WORDS).split()
    return " ".join(_WORD.findall(text.casefold())).encode(errors="replace").split()


def mixed(numbers: np.ndarray) -> np.ndarray:
    for _ in range(2):
        numbers = (numbers ^ numbers >> 31) * np.uint64(0x9E3779B97F4A7C15)
    return numbers


def _alike(weights: sparse.csr_array) -> sparse.csr_array:
    """Which texts are near-copies, as a symmetric matrix."""
    size, totals = weights.shape[0], weights.sum(axis=1)
    first, second = np.divmod(np.unique(np.concatenate([*_proposals(weights)])), size)
    alike = np.empty(len(first), dtype=bool)
    for start in range(0, len(first), BLOCK):
        ours, theirs = first[start : start + BLOCK], second[start : start + BLOCK]
        shared = weights[ours].minimum(weights[theirs]).sum(axis=1)
        alike[start : start + BLOCK] = 2 * shared >= ALIKE * (totals[ours] + totals[theirs])
    links = sparse.csr_array((alike[alike], (first[alike], second[alike])), shape=(size, size))
    return links + links.T


def _proposals(weights: sparse.csr_array) -> Iterator[np.ndarray]:
    """Pairs of texts that drew the same two terms, each pair as one number."""
    random, (size, terms) = np.random.default_rng(0), weights.shape
    rows = np.flatnonzero(np.diff(weights.indptr))
    rarity = np.empty(terms, np.float32)
    rarity[weights.indices] = weights.data

    def draw() -> np.ndarray:
        """Each text's first term in a race that a term wins in proportion to its weight."""
        times = random.standard_exponential(terms) / rarity
        return np.minimum.reduceat(times[weights.indices], weights.indptr[rows]).view(np.uint64)

    for _ in range(ROUNDS):
        drawn = mixed(draw()) ^ draw()
        order = np.argsort(drawn, kind="stable")
        drawn, texts = drawn[order], rows[order]
        later = np.flatnonzero(drawn[1:] == drawn[:-1]) + 1
        for earlier in (later - 1, np.searchsorted(drawn, drawn[later])):
            yield texts[earlier] * size + texts[later]


def _around_originals(links: sparse.csr_array) -> np.ndarray:
    """The best-linked text gathers its neighbours. Whole chains would join unlike texts."""
    original, neighbours = np.arange(links.shape[0]), np.diff(links.indptr)
    free = neighbours > 0
    for row in np.argsort(-neighbours, kind="stable")[: free.sum()].tolist():
        if free[row]:
            near = links.indices[links.indptr[row] : links.indptr[row + 1]]
            original[near[free[near]]] = row
            free[near] = free[row] = False
    return original
