"""Holding out training documents as the test side was held out, and what a model says of them."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from pipeline.config.settings import Settings
from pipeline.corpora.pool import apart_from
from pipeline.corpora.splits import VALIDATION_SHARE
from pipeline.splitting.folds import (
    Split,
    blocks_of_neighbours,
    divide,
    divide_apart,
    latest_apart,
    one_fold,
    shuffled,
)
from pipeline.splitting.groups import equal_keys
from pipeline.training.dataset import Dataset

FOLDS = 5
MOST_BY_TIME = 2  # a third fold would train on too little of the past to speak for the whole


class Purpose(Enum):
    TUNING = auto()
    DECISION_RULE = auto()
    SELF_TRAINING = auto()
    SHIPPING = auto()
    AUDIT = auto()


class Fold(NamedTuple):
    rows: np.ndarray  # of `test`, among all the training documents
    train_rows: np.ndarray
    train: Dataset
    test: Dataset
    pool: Dataset | None  # less what would give away a document of `test`


class HeldOut(NamedTuple):
    """Predictions for training documents, each from a model that did not see that document."""

    rows: np.ndarray
    # These have the shape (rows, classes). A class that the fold's model never saw scores NaN.
    true: np.ndarray
    scores: np.ndarray
    chosen: np.ndarray
    ood_scores: np.ndarray  # all 0 unless they were asked for

    @classmethod
    def joined(cls, folds: Iterable["HeldOut"]) -> "HeldOut":
        return cls(*map(np.concatenate, zip(*folds, strict=True)))


def inner_folds(
    settings: Settings,
    training: Dataset,
    purpose: Purpose,
    pool: Dataset | None = None,
    enough: int | None = None,
) -> list[Fold]:
    """As many folds as hold out `enough` documents, or all. There may be none.

    Copies and groups stay together and, after a split by time, the past predicts the future, unless
    there is no past to learn from. A text that several groups share is not held out where it is
    trained on. An audit has to judge every label, so it ignores time and trains on less instead.
    """
    corpus, count = training.corpus, settings.tuning.folds
    near_copies = training.near_copies if purpose is Purpose.AUDIT else None
    rule = shuffled([1] * FOLDS, settings.seed)
    if purpose is Purpose.TUNING:
        rule = shuffled([1 / count] * count, settings.seed)
        if count == 1:
            rule, enough = one_fold(VALIDATION_SHARE, settings.seed), 1
    elif purpose is Purpose.SHIPPING:
        # Neighbours in a file are often alike, and new documents will be nobody's neighbours.
        rule, near_copies = blocks_of_neighbours(FOLDS), _agreeing_near_copies(training)
    ties = corpus.ties(near_copies)

    def folds_of(splits: list[Split], by_time: bool) -> list[Fold]:
        folds = (_fold(training, split, pool, by_time) for split in splits)
        return [fold for fold in folds if fold.train.can_teach(settings.features)]

    enough = enough or len(training)
    if purpose is Purpose.AUDIT:
        splits = divide(corpus.targets(), ties.groups, rule, enough)
        return folds_of([split.without_tested(ties.texts) for split in splits], by_time=False)
    if settings.split.by_time:
        splits = latest_apart(corpus.times(), ties, enough)[:MOST_BY_TIME]
        if folds := folds_of(splits, by_time=True):
            return folds
    return folds_of(divide_apart(corpus.targets(), ties, rule, enough), by_time=False)


def units(training: Dataset) -> np.ndarray:
    """A number per document, equal for copies, near-copies and one group's documents."""
    return training.corpus.groups(training.near_copies)


def _agreeing_near_copies(training: Dataset) -> np.ndarray:
    """Near-copies with the same labels would flatter a model, so they share a fold.

    Those with other labels don't. A model is surest, and wrong, where it has learned nearly the
    same text under another label, and the shipped model will meet such texts too.
    """
    labels = (frozenset(document.labels) for document in training.corpus.documents)
    return equal_keys(zip(training.near_copies.tolist(), labels, strict=True))


def _fold(training: Dataset, split: Split, pool: Dataset | None, by_time: bool) -> Fold:
    test = training.rows(split.test)
    if pool:
        pool = pool.rows(apart_from(test.corpus.documents, pool.corpus.documents, by_time))
    return Fold(split.test, split.train, training.rows(split.train), test, pool)
