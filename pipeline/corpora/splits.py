"""Ways to divide a corpus into training and test rows."""

import numpy as np

from pipeline.corpora.document import Corpus
from pipeline.errors import PipelineError
from pipeline.splitting.folds import Split, latest, make_folds, shuffled

VALIDATION_SHARE = 0.2


def holdout(corpus: Corpus, test_size: float = 0.3, seed: int = 0) -> Split:
    """`test_size` of every class in test, with groups and repeated texts on one side."""
    return _stratified(corpus, [1 - test_size, test_size], 1, seed)


def kfold(corpus: Corpus, folds: int, fold: int, seed: int = 0) -> Split:
    """One of `folds` stratified parts in test, with groups and repeated texts on one side."""
    return _stratified(corpus, [1 / folds] * folds, fold, seed)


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


def by_time(corpus: Corpus, test_size: float = 0.3) -> Split:
    """The latest `test_size` in test, and the past in training.

    Documents of one moment share a side. An earlier copy of a test text is on neither side, nor is
    an earlier document of a tested group, nor one without a time.
    """
    times = corpus.times()
    moments = np.unique(times[~np.isnan(times)])
    if not len(moments):
        raise PipelineError("split=time needs dates. Name their column with data.time.")
    if len(moments) == 1:
        raise PipelineError("Every document has the same time. Set data.time to another column.")
    ties = corpus.ties()
    if split := latest(times, ties.groups, test_size):
        split = split.without_tested(ties.texts)
    if split is None or not len(split.train):
        raise PipelineError(
            "split=time leaves nothing to train on: each earlier document shares its group or text "
            "with a test document. Lower split.test_size, or leave out data.group."
        )
    return split


def no_test(corpus: Corpus) -> Split:
    """Everything in training, for a model that is to be used and not compared."""
    return _split_where(np.zeros(len(corpus.documents), dtype=bool))


def is_by_time(corpus: Corpus, split: Split) -> bool:
    """Whether its test side is later than all of its training side, whoever made the split."""
    train, test = (times[~np.isnan(times)] for times in map(corpus.times().take, split))
    if not len(train) or not len(test):
        return False
    # The sides may meet within one day, or whatever the times are counted in.
    return bool(train.max() <= test.min() and np.median(train) < test.min())


def all_but_share(corpus: Corpus, rows: np.ndarray, share: float, seed: int) -> np.ndarray:
    """The rows, less `share` of every class. Groups stay whole."""
    part = corpus.subset(rows)
    parts = make_folds(part.targets(), part.ties().groups, shuffled([1 - share, share], seed))
    return rows[parts == 0]


def few_per_class(corpus: Corpus, rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`count` distinct texts of each class among the rows, or all that it has.

    With several labels per document, rare classes go first and may give a common one more.
    """
    shuffled_rows = np.random.default_rng(seed).permutation(np.unique(rows))
    part = corpus.subset(shuffled_rows)
    distinct = np.sort(np.unique(part.copies(), return_index=True)[1])
    targets = part.targets()
    strata = np.column_stack([targets, ~targets.any(axis=1)])
    taken = np.zeros(len(strata), dtype=bool)
    for members in sorted(strata.T, key=np.count_nonzero):
        free = distinct[(members & ~taken)[distinct]]
        # A class whose every text first appears under another label still gets one.
        free = free if len(free) or (members & taken).any() else np.flatnonzero(members)[:1]
        taken[free[: max(count - (members & taken).sum(), 0)]] = True
    return np.sort(shuffled_rows[taken])


def _split_where(is_test: np.ndarray) -> Split:
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def _stratified(corpus: Corpus, shares: list[float], tested: int, seed: int) -> Split:
    ties = corpus.ties()
    parts = make_folds(corpus.targets(), ties.groups, shuffled(shares, seed))
    return _split_where(parts == tested).without_trained(ties.texts)
