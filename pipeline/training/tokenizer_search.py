"""Choosing a tokenizer for some training documents, by how well a quick linear SVM does with it."""

import warnings
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from scipy.special import expit

from pipeline.config.recipe import packaged
from pipeline.models.limits import MOST_CHARACTERS
from pipeline.splitting.folds import Split, divide, runs_of_neighbours
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.stop_words import language_of
from pipeline.text.tokenizer import Tokenizer

# Where the search starts. Each setting is then tried at its value in the other.
FOR_SHORT_TEXTS = {"ngrams": 2, "stop_words": False, "digits": True}
FOR_LONG_TEXTS = {"ngrams": 1, "stop_words": True, "digits": False}
LONGEST_SHORT_TEXT = 30  # words, of the median text
FEWEST_FOR_PAIRS = 500  # documents; among fewer, hardly any pair occurs twice

MOST_CLASSES, MOST_DOCUMENTS = 20, 6000
FOLDS, FEWEST_HELD_OUT = 3, 60
PAIR_WEIGHT = packaged("recipe", "fitted")["pair_weight"]
SHARPNESS = 8.0  # turns a margin into a soft count of a right answer, which is less noisy
LEAST_GAIN = 0.003


def choose_tokenizer(
    given: dict[str, Any],
    texts: list[str],
    targets: np.ndarray,
    groups: np.ndarray,
    times: np.ndarray | None = None,
) -> dict[str, Any]:
    """Values for the settings that are not `given`: language, ngrams, stop_words and digits."""
    is_small = len(texts) < FEWEST_FOR_PAIRS
    rows, classes = _sample(texts, targets)
    texts, targets = [texts[row] for row in rows], targets[np.ix_(rows, classes)]
    words = list(map(Tokenizer(emoji=False).words, texts))
    # Whoever asks for stop words to go, in texts too terse to tell, gets the English ones.
    fallback = "english" if given.get("stop_words") else None
    language = given["language"] if "language" in given else language_of(chain(*words)) or fallback
    chosen: dict[str, Any] = {"language": language}
    start, other = FOR_SHORT_TEXTS, FOR_LONG_TEXTS
    if np.median([len(each) for each in words]) > LONGEST_SHORT_TEXT:
        start, other = other, start
    if is_small:
        start, other = start | {"ngrams": 1}, other | {"ngrams": 2}
    chosen |= start
    open_keys = [key for key in start if key not in given]
    if not language and "stop_words" in open_keys:
        chosen["stop_words"] = False
        open_keys.remove("stop_words")

    times = None if times is None else times[rows]
    folds = divide(targets, groups[rows], runs_of_neighbours(FOLDS), len(texts), times)
    if open_keys and sum(len(fold.test) for fold in folds) >= FEWEST_HELD_OUT:
        tokenizer = Tokenizer(**chosen | given)
        best = _merits(tokenizer, texts, targets, folds)
        for key in open_keys:
            other_way = replace(tokenizer, **{key: other[key]})  # type: ignore[arg-type]
            merits = _merits(other_way, texts, targets, folds)
            if _is_clearly_positive(merits - best):
                tokenizer, best, chosen[key] = other_way, merits, other[key]
    return {key: value for key, value in chosen.items() if key not in given}


def _sample(texts: list[str], targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and classes: the largest classes, and some of their documents."""
    classes = np.argsort(-targets.sum(axis=0), kind="stable")[:MOST_CLASSES]
    rows = np.flatnonzero(targets[:, classes].any(axis=1) | ~targets.any(axis=1))
    characters = sum(len(texts[row]) for row in rows)
    count = min(len(rows), MOST_DOCUMENTS, len(rows) * MOST_CHARACTERS // max(characters, 1) + 1)
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False)), classes


def _merits(
    tokenizer: Tokenizer, texts: list[str], targets: np.ndarray, folds: list[Split]
) -> np.ndarray:
    """For each held-out document, from 0 for a sure mistake to 1 for a sure right answer."""
    counts, merits = count_terms(map(tokenizer, texts)), []
    for rest, held in folds:
        scores, true = np.zeros(targets[held].shape), targets[held]
        if (training := counts.rows(rest)).matrix.nnz:
            X = Featurizer(pair_weight=PAIR_WEIGHT).fit(training, targets[rest]).transform(counts)
            X_rest, X_held = X[rest].astype(np.float64), X[held]
            scores = np.column_stack([_margins(X_rest, y, X_held) for y in targets[rest].T])
        if targets.shape[1] > 1 and (targets.sum(axis=1) == 1).all():
            leads = scores[true] - np.where(true, -np.inf, scores).max(axis=1)
        else:
            leads = np.where(true, scores, -scores).min(axis=1)
        merits.append(expit(SHARPNESS * leads / (np.abs(leads).mean() or 1)))
    return np.concatenate(merits)


def _margins(X: Any, y: np.ndarray, X_held: Any) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    if y.all() or not y.any():
        return np.full(X_held.shape[0], 1.0 if y.all() else -1.0)
    svm = LinearSVC(C=2.0, dual=True, tol=0.1, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return svm.fit(X, y).decision_function(X_held)


def _is_clearly_positive(gains: np.ndarray) -> bool:
    return gains.mean() > max(gains.std() / len(gains) ** 0.5, LEAST_GAIN)
