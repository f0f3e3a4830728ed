"""Which terms weighed most: take each one out, and see how far the label's margin falls.

This asks nothing of a model but its scores, so it serves every family and every plug-in.
"""

import unicodedata
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import regex

from pipeline.errors import PipelineError
from pipeline.models.scores import margins_of
from pipeline.text.counts import count_terms
from pipeline.text.tokenizer import UNSPACED

if TYPE_CHECKING:
    from pipeline.classifier.classifier import Classifier

MOST_TERMS_TRIED = 500  # the most frequent; each costs one more prediction


def weightiest_terms(
    classifier: "Classifier", text: str, labels: list[str], count: int
) -> dict[str, list[tuple[str, float]]]:
    if classifier.tokenizer is None:
        raise PipelineError("This model reads numbers, so it has no terms to explain.")
    if not labels:
        return {}
    if classifier.featurizer is None:
        terms = _candidates(replace(classifier.tokenizer, digits=True).words(text))
        X = classifier.encode([text, *(_without(text, word) for word in terms)])
    else:
        tokens = classifier.tokenizer(text)
        terms = _candidates([token for token in tokens if classifier.featurizer.knows(token)])
        variants = ([token for token in tokens if token != term] for term in [None, *terms])
        X = classifier.featurizer.transform(count_terms(variants))

    margins = margins_of(classifier.estimator, X)  # the whole text, then one row per term
    explanation = {}
    for label in labels:
        column = classifier.classes.index(label)
        lead = margins[:, column]
        if not classifier.multilabel:
            lead = lead - np.delete(margins, column, axis=1).max(axis=1)
        falls = lead[0] - lead[1:]
        best = np.argsort(-falls, kind="stable")[:count]
        explanation[label] = [(terms[k], float(falls[k])) for k in best if falls[k] > 0]
    return explanation


def _candidates(tokens: list[str]) -> list[str]:
    return [term for term, _ in Counter(tokens).most_common(MOST_TERMS_TRIED)]


def _without(text: str, word: str) -> str:
    pattern = regex.escape(word)
    if not UNSPACED.match(word):
        pattern = rf"(?<![\p{{L}}\p{{M}}\p{{N}}]){pattern}(?![\p{{L}}\p{{M}}\p{{N}}])"
    return regex.sub(pattern, "", unicodedata.normalize("NFKC", text), flags=regex.IGNORECASE)
