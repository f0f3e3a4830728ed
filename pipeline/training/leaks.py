"""Does a column, or the title, predict the labels better by itself than the text does?

If so, it may have been filled in after the label, and new documents will not have it.
"""

import warnings
from functools import cache
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from pipeline.corpora.document import Corpus
from pipeline.evaluation.metrics import METRICS, Totals, headline_metric
from pipeline.evaluation.thresholds import labels_above
from pipeline.splitting.folds import Split, divide, shuffled
from pipeline.text.columns import fit_column, held_out_shares
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Terms, Tokenizer

FOLDS, ENOUGH_HELD_OUT = 5, 2000
MOST_DOCUMENTS, MOST_CELLS = 20_000, 500_000  # the second is of documents times classes
STANDARD_ERRORS = 2.0


def find_leaks(training: Corpus, by_time: bool) -> list[dict[str, Any]]:
    """Each suspect's name, and its score and the text's on the same held-out documents."""
    has_title = len(training.text_columns) > 1
    if not (training.columns or has_title) or len(training.classes) < 2:
        return []
    most = min(MOST_DOCUMENTS, max(MOST_CELLS // len(training.classes), ENOUGH_HELD_OUT))
    rows = np.random.default_rng(0).permutation(len(training.documents))[:most]
    corpus = training.subset(np.sort(rows))
    targets, groups, documents = corpus.targets(), corpus.groups(), corpus.documents
    times = corpus.times() if by_time else None
    if not (splits := divide(targets, groups, shuffled([1] * FOLDS, 0), ENOUGH_HELD_OUT, times)):
        return []
    true = np.vstack([targets[test] for _, test in splits])
    metric = headline_metric(corpus.multilabel)

    def chosen(scores: np.ndarray, threshold: float) -> np.ndarray:
        cut = threshold if corpus.multilabel else np.inf
        return labels_above(cut, scores, scores > cut, bool(targets.any(axis=1).all()))

    @cache
    def by_text(part: str, terms: Terms) -> np.ndarray:
        return chosen(_margins([getattr(it, part) for it in documents], terms, targets, splits), 0)

    def beats(said: np.ndarray, rival: np.ndarray) -> bool:
        gains = (rival != true).sum(axis=1) - (said != true).sum(axis=1)
        return gains.mean() > STANDARD_ERRORS * gains.std() / len(gains) ** 0.5

    suspects = [(training.text_columns[0], by_text("title", "words"), "text")] if has_title else []
    for at, name in enumerate(corpus.columns):
        cells = [document.cells[at] for document in documents]
        if (column := fit_column(name, cells, targets, groups, splits)).weight:
            shares = held_out_shares(column.codes(cells), targets, splits)
            suspects.append((name, chosen(shares, 0.5), "full_text"))

    leaks = []
    for name, said, part in suspects:
        # Words are quick, and character n-grams give the text a second chance.
        if beats(said, by_text(part, "words")) and beats(said, rival := by_text(part, "both")):
            alone, text = (
                float(METRICS[metric].score(Totals.of(true, it))) for it in (said, rival)
            )
            leaks.append({"column": name, "metric": metric, "alone": alone, "text": text})
    return leaks


def _margins(
    texts: list[str], terms: Terms, targets: np.ndarray, splits: list[Split]
) -> np.ndarray:
    """Of a linear SVM for each class, on the held-out texts."""
    counts = count_terms(map(Tokenizer(stop_words=False, digits=True, terms=terms), texts))
    margins = []
    for train, test in splits:
        margins.append(np.tile(targets[train].mean(axis=0) * 2 - 1, (len(test), 1)))
        if counts.rows(train).matrix.nnz:
            features = Featurizer().fit(counts.rows(train), targets[train])
            X, held = (features.transform(counts.rows(rows)) for rows in (train, test))
            with warnings.catch_warnings(action="ignore"):  # a rough fit will do
                for k in np.flatnonzero(np.ptp(targets[train].astype(int), axis=0)):
                    svm = LinearSVC(C=0.5, tol=0.01, random_state=0).fit(X, targets[train, k])
                    margins[-1][:, k] = svm.decision_function(held)
    return np.vstack(margins)
