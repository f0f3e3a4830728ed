"""Choosing a tokenizer for some training documents, by how well a quick linear SVM does with it."""

import warnings
from collections import Counter, defaultdict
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
from pipeline.text.words import normalise

# Where the search starts. Each setting is then tried at its value in the other.
FOR_SHORT_TEXTS = {"ngrams": 2, "stop_words": False, "digits": True}
FOR_LONG_TEXTS = {"ngrams": 1, "stop_words": True, "digits": False}
LONGEST_SHORT_TEXT = 30  # words, of the median text
FEWEST_FOR_PAIRS = 500  # documents; among fewer, hardly any pair occurs twice

# Character n-grams take about ten times the work of words, and add less as the texts grow in
# number, above all in English. These are characters of training text.
MOST_FOR_NGRAMS, MOST_ENGLISH_FOR_NGRAMS, MOST_SURVEYED_FOR_NGRAMS = 30e6, 3e6, 1_000_000
# Shares of the words that differ from a commoner one in their accents alone.
ACCENTS_MAY_MATTER, ACCENTS_MATTER = 0.01, 0.1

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
    """Values for the settings that are not `given`."""
    rows, classes = _sample(texts, targets, MOST_CHARACTERS)
    options = _options(given, texts, [texts[row] for row in rows])
    tokenizer = Tokenizer(**{key: values[0] for key, values in options.items()} | given)
    if tokenizer.terms != "words" or len(options.get("terms", ())) > 1:
        rows, classes = _sample(texts, targets, MOST_SURVEYED_FOR_NGRAMS)

    texts, targets = [texts[row] for row in rows], targets[np.ix_(rows, classes)]
    times = None if times is None else times[rows]
    rule = runs_of_neighbours(FOLDS)
    folds = divide(targets, groups[rows], rule, len(texts), times) if len(classes) else []
    trials = [(key, value) for key, values in options.items() for value in values[1:]]
    if trials and sum(len(fold.test) for fold in folds) >= FEWEST_HELD_OUT:
        best = _merits(tokenizer, texts, targets, folds)
        for key, value in trials:
            if tokenizer.terms == "characters" and key in FOR_SHORT_TEXTS:
                continue
            other_way = replace(tokenizer, **{key: value})
            merits = _merits(other_way, texts, targets, folds)
            if _is_clearly_positive(merits - best):
                tokenizer, best = other_way, merits
    return {key: getattr(tokenizer, key) for key in options}


def _options(given: dict[str, Any], texts: list[str], sample: list[str]) -> dict[str, list[Any]]:
    """The values of each open setting. The first holds unless another is clearly better."""
    words = list(map(Tokenizer(emoji=False, fold="lower").words, sample))
    # Whoever asks for stop words to go, in texts too terse to tell, gets the English ones.
    fallback = "english" if given.get("stop_words") else None
    language = given["language"] if "language" in given else language_of(chain(*words)) or fallback
    start, other = FOR_SHORT_TEXTS, FOR_LONG_TEXTS
    is_long = np.median([len(each) for each in words]) > LONGEST_SHORT_TEXT
    if is_long:
        start, other = other, start
    if len(texts) < FEWEST_FOR_PAIRS:
        start, other = start | {"ngrams": 1}, other | {"ngrams": 2}

    terms = ["both", "characters", "words"]
    most = MOST_ENGLISH_FOR_NGRAMS if language == "english" else MOST_FOR_NGRAMS
    if _drops_something(given) or sum(map(len, texts)) > most:
        terms = ["words"]
    elif is_long and language == "english":
        terms = ["words", "both"]
    options: dict[str, list[Any]] = {"language": [language], "terms": terms}
    options |= {key: [start[key], other[key]] for key in start}
    if not language:
        options["stop_words"] = [False]
    options["fold"] = ["case"] if given.get("stemmer") else _folds(Counter(chain(*words)))
    return {key: values for key, values in options.items() if key not in given}


def _drops_something(given: dict[str, Any]) -> bool:
    """Whether the user wants a part of the text left out, which characters would bring back."""
    is_kept = given.get("digits", True) and given.get("emoji", True)
    return bool(given.get("stop_words") or given.get("stemmer") or not is_kept)


def _folds(words: Counter[str]) -> list[str]:
    """Many writers leave accents off. But in Vietnamese, say, they tell most words apart."""
    spellings = defaultdict[str, Counter[str]](Counter)
    for word, count in words.items():
        spellings[normalise(word, "accents")][normalise(word, "case")] += count
    merged = sum(each.total() - max(each.values()) for each in spellings.values())
    if merged <= ACCENTS_MAY_MATTER * words.total():
        return ["accents"]
    return ["case", "accents"] if merged > ACCENTS_MATTER * words.total() else ["accents", "case"]


def _sample(texts: list[str], targets: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows and classes: the largest classes, and their documents up to `most` characters."""
    classes = np.argsort(-targets.sum(axis=0), kind="stable")[:MOST_CLASSES]
    rows = np.flatnonzero(targets[:, classes].any(axis=1) | ~targets.any(axis=1))
    characters = sum(len(texts[row]) for row in rows)
    count = min(len(rows), MOST_DOCUMENTS, len(rows) * most // max(characters, 1) + 1)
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
