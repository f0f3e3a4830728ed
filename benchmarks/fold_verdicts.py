"""Verdicts on five folds, with real learners on random samples of real corpora.

python -m benchmarks.fold_verdicts [TRIALS]

The true score is the mean over all the samples. The rival is the corrected resampled t-test.
"""

import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Perceptron
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.inputs import whole_corpus
from benchmarks.made_up_runs import made_up_run
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.run import Run
from pipeline.evaluation.statistics.bootstrap import LEVEL
from pipeline.evaluation.statistics.designs import Analysis
from pipeline.splitting.folds import make_folds, shuffled
from pipeline.splitting.near_copies import near_copies

# A sample is at most a twentieth of its corpus, so that the samples are nearly independent.
CASES = [("trec", 100), ("r8", 300), ("tweet_emotion", 250), ("newsgroups", 400), ("imdb", 900)]
FOLDS, FIRST_SEED, OPENING = 5, 1000, 400
EQUALS = "perceptron", "perceptron again"
Answers = dict[str, np.ndarray]  # each document's class by every learner, its `true` and its `fold`


def documents(data: str) -> tuple[sparse.csr_array, np.ndarray]:
    corpus = whole_corpus(data)
    corpus = corpus.subset(np.unique(near_copies(corpus.texts), return_index=True)[1])
    openings = [text[:OPENING] for text in corpus.texts]
    X = TfidfVectorizer(sublinear_tf=True, dtype=np.float32).fit_transform(openings)
    return X, corpus.targets().argmax(axis=1)


def cross_validated(X: sparse.csr_array, y: np.ndarray, size: int, seed: int) -> Answers:
    random = np.random.default_rng(seed)
    rows = random.choice(len(y), size, replace=False)
    X, y = X[rows], y[rows]
    X, fold_of = X[:, np.unique(X.indices)], make_folds(y, rows, shuffled([1] * FOLDS, seed))
    found = {"true": y, "fold": fold_of}
    for fold in range(FOLDS):
        test, seeds = fold_of == fold, random.integers(2**31, size=3)
        known, labels, new = X[~test], y[~test], X[test]
        learners = {
            "svm": LinearSVC(tol=0.05, dual=True, random_state=0),
            "naive Bayes": MultinomialNB(alpha=0.1),
            "tree": DecisionTreeClassifier(max_features=0.3, random_state=seeds[0]),
            **{
                name: Perceptron(max_iter=2, tol=None, random_state=own)
                for name, own in zip(EQUALS, seeds[1:], strict=True)
            },
        }
        with warnings.catch_warnings(action="ignore"):
            said = {name: it.fit(known, labels).predict(new) for name, it in learners.items()}
        said["nearest neighbour"] = labels[(new @ known.T).toarray().argmax(axis=1)]
        for name, given in said.items():
            found.setdefault(name, np.empty_like(y))[test] = given
    return found


def as_runs(found: Answers, learner: str) -> list[Run]:
    runs, one_hot = [], np.eye(found["true"].max() + 1, dtype=bool)
    for fold in range(FOLDS):
        rows = np.flatnonzero(found["fold"] == fold)
        true, given = one_hot[found["true"][rows]], one_hot[found[learner][rows]]
        ids, classes = list(map(str, rows)), list(map(str, range(len(one_hot))))
        said = Predictions(ids, classes, true, given, given * 1.0, ids, False, False, rows)
        sizes = {"train_documents": float(len(found["true"]) - len(rows))}
        split = {"split.folds": str(FOLDS), "split.fold": str(fold)}
        runs.append(made_up_run(learner, said, settings=split, metrics=sizes))
    return runs


def judged(found: Answers, metric: str) -> dict[tuple[str, ...], list[float]]:
    """Each learner's and each pair's estimate and interval, and for a pair both tests' p."""
    runs = {name: as_runs(found, name) for name in list(found)[2:]}
    analysis, outcomes = Analysis(), dict[tuple[str, ...], list[float]]()
    for name, own in runs.items():
        mean, _, low, high = analysis.scores(own, [metric])[metric]
        outcomes[name,] = [mean, low, high]
    for pair in [*combinations((name for name in runs if name != EQUALS[1]), 2), EQUALS]:
        sides = [runs[name] for name in pair]
        as_splits = ([replace(run, params={}) for run in side] for side in sides)
        ours, rival = (analysis.test(*each, metric) for each in (sides, as_splits))  # type: ignore[call-arg]
        assert ours and rival
        outcomes[pair] = [*ours[1][:4], rival[1].p]
    return outcomes


def rows_for(data: str, size: int, trials: int) -> Iterator[str]:
    seeds = range(FIRST_SEED, FIRST_SEED + trials)
    X, y = documents(data)
    samples = [cross_validated(X, y, size, seed) for seed in seeds]
    for metric in ("accuracy", "macro_f1"):
        outcomes = [judged(found, metric) for found in samples]
        covered: dict[int, list[float]] = {1: [], 2: []}
        ours, theirs = [], []
        for key in outcomes[0]:
            estimate, low, high, *tests = np.transpose([each[key] for each in outcomes])
            truth = 0 if key == EQUALS else estimate.mean()
            covered[len(key)].append(np.mean((low <= truth) & (truth <= high)))
            found = [np.mean((p < LEVEL) & (estimate * truth >= 0)) for p in tests]
            if key == EQUALS:
                alarms = found[0]
            elif found and found[1] < 0.5:
                ours.append(found[0])
                theirs.append(found[1])
        cells = [f"{np.mean(it):.1%} ({min(it):.1%} to {max(it):.1%})" for it in covered.values()]
        least = np.argmin(np.divide(ours, np.maximum(theirs, 1 / trials)))
        both = (np.mean(ours), np.mean(theirs)), (ours[least], theirs[least])
        power = " | ".join("{:.0%} against {:.0%}".format(*rates) for rates in both)
        yield f"| {data}, {size}, {metric} | {' | '.join(cells)} | {alarms:.1%} | {power} |"


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 300
    print("| Case | Score covered | Gap covered | False alarms | Gaps found | Least gain |")
    work = (delayed(lambda *case: list(rows_for(*case)))(*case, trials) for case in CASES[::-1])
    for rows in Parallel(-1, return_as="generator")(work):
        print(*rows, sep="\n", flush=True)
