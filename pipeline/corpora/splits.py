"""Ways to divide a corpus into training and test rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.corpora.document import Corpus, Document
from pipeline.errors import PipelineError

VALIDATION_SHARE = 0.2


class Split(NamedTuple):
    """Row numbers into a corpus. Only `per_category` repeats a row."""

    train: np.ndarray
    test: np.ndarray


def holdout(corpus: Corpus, test_size: float = 0.3, seed: int = 0) -> Split:
    """`test_size` of every class in test, with repeated texts on one side."""
    return _split_where(_stratify(corpus, [1 - test_size, test_size], seed) == 1)


def kfold(corpus: Corpus, folds: int, fold: int, seed: int = 0) -> Split:
    """One of `folds` stratified parts in test, with repeated texts in one part."""
    return _split_where(_stratify(corpus, [1 / folds] * folds, seed) == fold)


def official(corpus: Corpus) -> Split:
    """The publisher's split, or the user's own test file."""
    if not any(document.side == "test" for document in corpus.documents):
        raise PipelineError(
            "This corpus has no test set of its own. Use split=holdout, or give data.test_path."
        )
    return _split_where(np.array([document.side == "test" for document in corpus.documents]))


def per_category(corpus: Corpus, test_size: float = 0.3, seed: int = 0) -> Split:
    """One row per document and class, drawn class by class. A document can be on both sides."""
    random = np.random.default_rng(seed)
    train, test = [], []
    for column in corpus.targets().T:
        rows = random.permutation(np.flatnonzero(column))
        cut = round(test_size * len(rows))
        test.append(rows[:cut])
        train.append(rows[cut:])
    return Split(np.sort(np.concatenate(train)), np.sort(np.concatenate(test)))


def within_training(corpus: Corpus, split: Split, share: float, seed: int) -> Split:
    """Divide the training side again, with `share` of it held out."""
    inner = holdout(corpus.subset(split.train), share, seed)
    return Split(split.train[inner.train], split.train[inner.test])


def text_groups(documents: Sequence[Document]) -> np.ndarray:
    """A number per document, shared by texts that differ only in case and white space."""
    numbers: dict[object, int] = {}
    keys = (
        " ".join(document.full_text.casefold().split()) or document.features or row
        for row, document in enumerate(documents)
    )
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _split_where(is_test: np.ndarray) -> Split:
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def _stratify(corpus: Corpus, shares: list[float], seed: int) -> np.ndarray:
    """Deal groups of equal texts to parts, so that each part gets its share of every class.

    Rare classes go first: each group joins the part that is furthest behind on the group's
    rarest class, and later groups make up for what that did to the commoner ones.
    """
    group_of = text_groups(corpus.documents)
    labels: list[list[str]] = [[] for _ in range(group_of.max() + 1)]
    for group, document in zip(group_of, corpus.documents, strict=True):
        labels[group] += document.labels or ("",)  # unlabelled documents are a stratum too
    sizes = Counter(label for group in labels for label in group)
    rarest = [min((sizes[label], label) for label in group) for group in labels]
    copies = np.bincount(group_of).tolist()

    shuffled = np.random.default_rng(seed).permutation(len(labels)).tolist()
    dealt: dict[str, list[int]] = defaultdict(lambda: [0] * len(shares))
    totals = [0] * len(shares)
    part_of = np.empty(len(labels), dtype=np.int64)
    for group in sorted(shuffled, key=lambda group: (rarest[group], -copies[group])):
        have = dealt[rarest[group][1]]
        *_, part = min(
            ((have[part] + copies[group] / 2) / share, totals[part] / share, part)
            for part, share in enumerate(shares)
        )
        part_of[group] = part
        totals[part] += copies[group]
        for label in labels[group]:
            dealt[label][part] += 1
    return part_of[group_of]
