"""The one maker of splits and folds. A rule deals whole groups, so that none is ever divided."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pipeline.splitting.groups import Ties

NEVER = -1  # the fold of a document that always stays in training
RUNS_PER_CLASS = 25
TIME_SHARES = (1 / 5, 1 / 4, 1 / 3)  # of what remains, so that each is a fifth of the whole
LEAST_OF_PAST = 0.25  # the share of the earlier rows that a fold's groups must leave to train on
LEAST_OF_TEST = 0.25  # the share of a test side that must be left once trained texts have gone
# A fold is even while it misses its share by no more than a part of that share, or a few rows.
SIZE_TOLERANCE, CLASS_TOLERANCE, FEW_ROWS = 0.1, 0.3, 4


class Split(NamedTuple):
    """Row numbers. Only `per_category` repeats a row."""

    train: np.ndarray
    test: np.ndarray

    def without_tested(self, texts: np.ndarray) -> "Split":
        """Less the training rows whose text is tested. `texts` is equal for copies."""
        return _apart(self.train, self.test, texts)

    def without_trained(self, texts: np.ndarray) -> "Split":
        """Less the test rows whose text is trained on, which costs the model nothing."""
        is_new = ~np.isin(texts[self.test], texts[self.train])
        if is_new.sum() >= LEAST_OF_TEST * len(self.test):
            return Split(self.train, self.test[is_new])
        # Nearly every text comes back, so a third of them leave training instead.
        is_new |= np.isin(texts[self.test], np.unique(texts[self.test[~is_new]])[::3])
        return _apart(self.train, self.test[is_new], texts)


class Grouped:
    """What a rule sees: the groups, numbered in the order of their first documents."""

    def __init__(self, y: np.ndarray, groups: np.ndarray) -> None:
        _, first, number = np.unique(groups, return_index=True, return_inverse=True)
        self.first_rows = np.sort(first)
        self.group_of = np.argsort(np.argsort(first))[number]
        self.sizes = np.bincount(self.group_of)
        self.labels = _label_matrix(y)
        self.class_sizes = self.labels.sum(axis=0)

    @cached_property
    def counts(self) -> sparse.csr_array:
        """How many of each group's documents have each class."""
        return _one_hot(self.group_of).T.tocsr() @ self.labels

    @cached_property
    def strata(self) -> np.ndarray:
        """Each group's rarest class."""
        return _rarest(self.counts, self.class_sizes)

    @cached_property
    def row_strata(self) -> np.ndarray:
        """Each document's rarest class."""
        return _rarest(self.labels, self.class_sizes)

    def evened(self, fold_of: np.ndarray, folds: int) -> np.ndarray:
        """The same folds, unless groups have made them uneven in size or in some class.

        Then the groups are dealt again, the largest first. Each keeps its fold while that has
        room, overall and in its classes, and otherwise joins the fold that is furthest behind.
        """
        if self._is_even(fold_of, folds):
            return fold_of
        counts = sparse.hstack([self.counts, sparse.csr_array(self.sizes[:, None])], format="csr")
        totals = counts.sum(axis=0)
        room, dealt = np.ceil(totals / folds), np.zeros((folds, len(totals)))
        for group in np.argsort(-self.sizes, kind="stable"):
            entries = slice(counts.indptr[group], counts.indptr[group + 1])
            columns, rows = counts.indices[entries], counts.data[entries]
            if (dealt[fold_of[group], columns] + rows > room[columns]).any():
                fullness = dealt[:, columns] @ (rows / totals[columns])
                # Ties go to the last fold, which is seldom held out, so a huge group is trained on.
                fold_of[group] = folds - 1 - fullness[::-1].argmin()
            dealt[fold_of[group], columns] += rows
        return fold_of

    def _is_even(self, fold_of: np.ndarray, folds: int) -> bool:
        by_group = _one_hot(self.row_strata).T.tocsr() @ _one_hot(self.group_of)
        by_fold = by_group @ np.eye(folds)[fold_of]  # (strata, folds)
        # Groups can be blamed only for the rows that follow a group's first.
        followers = np.bincount(np.delete(self.row_strata, self.first_rows), minlength=len(by_fold))
        # A class that lies mostly in one group is as even as it can be.
        unavoidable = np.maximum(by_group.max(axis=1).toarray() - 1, FEW_ROWS)
        classes = np.minimum(_gap(by_fold), followers) <= np.maximum(
            CLASS_TOLERANCE * by_fold.mean(axis=1), unavoidable
        )
        sizes = by_fold.sum(axis=0)
        allowed = max(SIZE_TOLERANCE * sizes.mean(), FEW_ROWS)
        return bool(classes.all() and min(_gap(sizes), followers.sum()) <= allowed)

    def sparing_classes(self, fold_of: np.ndarray) -> np.ndarray:
        """The same folds, less one group of any class that a single fold would take whole."""
        by_class = self.counts.tocsc()
        for members in np.split(by_class.indices, by_class.indptr[1:-1]):
            if len(set(fold_of[members])) == 1:
                fold_of[members[0]] = NEVER
        return fold_of


Rule = Callable[[Grouped], np.ndarray]  # gives each group a fold


def divide(
    y: np.ndarray, groups: np.ndarray, rule: Rule, enough: int, times: np.ndarray | None = None
) -> list[Split]:
    """Folds of training rows, as many as it takes to hold out `enough` rows. There may be none.

    With `times`, a number per row or NaN, the past predicts the future: the latest fifth is held
    out, then the fifth before it, and then one more. `rule` serves where time gives no such fold.
    """
    if times is not None and (splits := latest_in_turn(times, groups, enough)):
        return splits
    rows = np.arange(len(y))
    tests = held_out(make_folds(y, groups, rule), enough)
    return [Split(np.delete(rows, test), test) for test in tests]


def divide_apart(
    y: np.ndarray, ties: Ties, rule: Rule, enough: int, times: np.ndarray | None = None
) -> list[Split]:
    """As `divide`, with a text that several groups share left out of one side of each fold."""
    if times is not None and (splits := latest_apart(times, ties, enough)):
        return splits
    splits = [split.without_trained(ties.texts) for split in divide(y, ties.groups, rule, enough)]
    return [split for split in splits if len(split.train)]


def latest_apart(times: np.ndarray, ties: Ties, enough: int) -> list[Split]:
    splits = [it.without_tested(ties.texts) for it in latest_in_turn(times, ties.groups, enough)]
    return [split for split in splits if len(split.train)]


def latest(times: np.ndarray, groups: np.ndarray, share: float) -> Split | None:
    """The latest `share` of the rows in test and the past in training, or None if either is empty.

    Rows of one moment share a side. An earlier row of a tested group is on neither side, nor is a
    row whose time is NaN.
    """
    past, later = _past_and_later(times, share)
    split = _apart(past, later, groups)
    return split if len(split.train) else None


def latest_in_turn(times: np.ndarray, groups: np.ndarray, enough: int) -> list[Split]:
    remaining = np.array(times, dtype=float)
    splits: list[Split] = []
    for share in TIME_SHARES:
        past, later = _past_and_later(remaining, share)
        split = _apart(past, later, groups)
        if len(split.train) < LEAST_OF_PAST * len(past):
            # Nearly every group comes back, so only half of them can be held out.
            tested = np.unique(groups[later])[::2]
            split = _apart(past, later[np.isin(groups[later], tested)], groups)
        if not len(split.train) or sum(len(one.test) for one in splits) >= enough:
            break
        splits.append(split)
        remaining[later] = np.nan
    return splits


def _past_and_later(times: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows before and after the moment that comes nearest to leaving `share` of them later."""
    moments, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(moments) < 2:
        return np.arange(0), np.arange(0)
    later = 1 - np.cumsum(counts)[:-1] / counts.sum()
    last = moments[np.abs(later - share).argmin()]
    return np.flatnonzero(times <= last), np.flatnonzero(times > last)


def _apart(past: np.ndarray, test: np.ndarray, groups: np.ndarray) -> Split:
    return Split(past[~np.isin(groups[past], groups[test])], test)


def make_folds(y: np.ndarray, groups: np.ndarray, rule: Rule) -> np.ndarray:
    """Each document's fold. `y` holds class numbers, or is a 0/1 matrix of documents by labels."""
    grouped = Grouped(y, groups)
    return rule(grouped)[grouped.group_of]


def held_out(fold_of: np.ndarray, enough: int) -> list[np.ndarray]:
    """The rows of each fold in turn, for as many folds as it takes to hold out `enough` rows."""
    chosen: list[np.ndarray] = []
    for fold in np.unique(fold_of[fold_of != NEVER]):
        rows = np.flatnonzero(fold_of == fold)
        if len(rows) < len(fold_of) and sum(map(len, chosen)) < enough:
            chosen.append(rows)
    return chosen


def shuffled(shares: Sequence[float], seed: int) -> Rule:
    """Random folds that each get their share of every class.

    Rare classes go first: each group joins the fold that is furthest behind on the group's
    rarest class, and later groups make up for what that did to the commoner ones.
    """

    def deal(grouped: Grouped) -> np.ndarray:
        strata, sizes, counts = grouped.strata, grouped.sizes, grouped.counts
        order = np.random.default_rng(seed).permutation(len(sizes))
        keys = -sizes[order], strata[order], grouped.class_sizes[strata[order]]
        dealt = [[0] * len(shares) for _ in grouped.class_sizes]
        totals = [0] * len(shares)
        fold_of = np.empty(len(sizes), dtype=np.int64)
        for group in order[np.lexsort(keys)].tolist():
            have, size = dealt[strata[group]], int(sizes[group])
            *_, fold = min(
                ((have[fold] + size / 2) / share, totals[fold] / share, fold)
                for fold, share in enumerate(shares)
            )
            fold_of[group] = fold
            totals[fold] += size
            for entry in range(counts.indptr[group], counts.indptr[group + 1]):
                dealt[counts.indices[entry]][fold] += int(counts.data[entry])
        return fold_of

    return deal


def one_fold(share: float, seed: int) -> Rule:
    """The second of two shuffled parts, with `share` of every class."""
    deal = shuffled([1 - share, share], seed)
    return lambda grouped: np.where(deal(grouped) == 1, 0, NEVER)


def runs_of_neighbours(folds: int = 5) -> Rule:
    """Short runs from each class, dealt in turn. Every class stays in training in every fold.

    Neighbours in a corpus are often about one film, thread or event. Holding them out together
    stops a model that memorises those from looking better than it is.
    """

    def deal(grouped: Grouped) -> np.ndarray:
        fold_of = np.empty(len(grouped.sizes), dtype=np.int64)
        for stratum, size in zip(*np.unique(grouped.strata, return_counts=True), strict=True):
            run = np.arange(size) * min(size, RUNS_PER_CLASS) // size
            fold_of[grouped.strata == stratum] = (run + stratum) % folds
        return grouped.sparing_classes(grouped.evened(fold_of, folds))

    return deal


def blocks_of_neighbours(folds: int) -> Rule:
    """One long block from each class per fold, the latest first.

    A group follows its first row, as long as that leaves the folds even.
    """

    def deal(grouped: Grouped) -> np.ndarray:
        strata = grouped.row_strata
        block_of = np.empty(len(strata), dtype=np.int64)
        for number, stratum in enumerate(np.unique(strata)):
            rows = np.flatnonzero(strata == stratum)
            first_block = number if len(rows) < folds else 0  # spreads the tiny classes
            block_of[rows] = (first_block + np.arange(len(rows)) * folds // len(rows)) % folds
        return grouped.evened(folds - 1 - block_of[grouped.first_rows], folds)

    return deal


def sample(share: float, random: np.random.Generator) -> Rule:
    """One fold with a random `share` of each class. Every class stays in training."""

    def deal(grouped: Grouped) -> np.ndarray:
        strata, sizes = grouped.strata, grouped.sizes
        order = random.permutation(len(strata))
        order = order[np.argsort(strata[order], kind="stable")]
        # Taking evenly spaced groups gives each class its share, to within one group.
        taken = np.diff(np.floor(np.arange(len(order) + 1) * share + random.random())) > 0
        taken[np.unique(strata[order], return_index=True)[1]] = False
        # A group larger than the whole share would be missed too much in training.
        taken &= sizes[order] <= max(1, share * sizes.sum())
        fold_of = np.full(len(order), NEVER)
        fold_of[order[taken]] = 0
        return grouped.sparing_classes(fold_of)

    return deal


def _gap(by_fold: np.ndarray) -> np.ndarray:
    """How far the worst fold is from an equal share."""
    return np.abs(by_fold - by_fold.mean(axis=-1, keepdims=True)).max(axis=-1)


def _label_matrix(y: np.ndarray) -> sparse.csr_array:
    """Of a 0/1 matrix, the first column is for documents with no label, which are a stratum too."""
    if y.ndim == 1:
        return _one_hot(y)
    return sparse.csr_array(np.column_stack([~y.any(axis=1), y != 0]), dtype=np.int64)


def _one_hot(numbers: np.ndarray) -> sparse.csr_array:
    ends = np.arange(len(numbers) + 1)
    return sparse.csr_array((np.ones(len(numbers), dtype=np.int64), numbers, ends))


def _rarest(labels: sparse.csr_array, class_sizes: np.ndarray) -> np.ndarray:
    """Each row's smallest class; of equals, the first."""
    by_size = np.argsort(class_sizes, kind="stable")
    return by_size[np.minimum.reduceat(np.argsort(by_size)[labels.indices], labels.indptr[:-1])]
