"""How likely each given label is to be wrong, from held-out predictions."""

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from pipeline.corpora.document import Corpus
from pipeline.training.answer_evidence import Reliability
from pipeline.training.folds import HeldOut

ASSUMED_WRONG = 0.05  # of all labels; it changes the scores, but not their order
DECOYS = 3  # random wrong labels for each given one


def with_answers(
    documents: Corpus, held: HeldOut, probabilities: np.ndarray, classes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities and the chosen classes, once other systems' answers have had their say."""
    added = np.zeros(probabilities.shape)
    for number, column in enumerate(documents.answer_columns):
        if column != documents.labelled_by:
            said = documents.answers(number, classes)
            found = Reliability.of(held.true, said, said, documents.multilabel)
            # Less than in full, since two systems are often wrong about the same texts.
            added += found.skill * found.log_odds(said)
    if not added.any():
        return probabilities, held.chosen
    odds = probabilities * np.exp(added)
    if documents.multilabel:
        combined = odds / (odds + 1 - probabilities)
        return combined, np.where(added.any(axis=1, keepdims=True), combined > 0.5, held.chosen)
    combined = odds / odds.sum(axis=1, keepdims=True)
    return combined, np.arange(len(classes)) == combined.argmax(axis=1, keepdims=True)


def chance_of_error(held: HeldOut, probabilities: np.ndarray, multilabel: bool) -> np.ndarray:
    """A class that the fold never saw has no probability, which is no evidence against it."""
    is_unseen = np.isnan(held.scores)
    if multilabel:
        agreeing = np.where(held.true, probabilities, 1 - probabilities)
        return 1 - np.where(is_unseen, 1, agreeing).prod(axis=1)
    scores, is_fair = probabilities.max(axis=1) / 2, ~is_unseen[held.true]
    if is_fair.any():
        odds = _log_odds_of_being_given(probabilities[is_fair], held.true[is_fair])
        scores[is_fair] = expit(logit(ASSUMED_WRONG) - odds)
    return scores


def _log_odds_of_being_given(probabilities: np.ndarray, true: np.ndarray) -> np.ndarray:
    """From a regression that learns to tell the given labels from random wrong ones.

    A model gives near misses and absurd classes much the same tiny probability. But a near miss
    has a whole pattern of scores like that of its class's other documents, so that counts too.
    """
    logs = np.log(np.maximum(probabilities, 1e-12))
    evidence = logs, probabilities, _likeness(logs, true)
    (documents, classes), given = true.shape, true.argmax(axis=1)
    shifts = np.random.default_rng(0).integers(1, classes, DECOYS * documents)
    shifts = np.r_[np.zeros(documents, dtype=int), shifts]
    rows = np.tile(np.arange(documents), 1 + DECOYS)
    X = np.column_stack([each[rows, (given[rows] + shifts) % classes] for each in evidence])
    regression = LogisticRegression(class_weight="balanced", max_iter=1000).fit(X, shifts == 0)
    return regression.decision_function(X[:documents])


def _likeness(logs: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The cosine of each document's pattern to each class's mean pattern, itself left out."""
    patterns = normalize(logs - logs.mean(axis=1, keepdims=True))
    patterns = normalize(patterns - patterns.mean(axis=0))
    sums = true.T @ patterns
    cosines = patterns @ normalize(sums).T
    cosines[true] = (normalize(sums[true.argmax(axis=1)] - patterns) * patterns).sum(axis=1)
    return cosines
