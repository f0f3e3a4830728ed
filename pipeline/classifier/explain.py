"""Which terms weighed most: take each one out, and see how far the label's margin falls.

This asks nothing of a model but its scores, so it serves every family and every plug-in.
"""

from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import regex

from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer
from pipeline.text.words import EMOJI, UNSPACED, normalise

MOST_TERMS_TRIED = 500  # the most frequent; each costs one more prediction


def without_each_term(
    text: str, tokenizer: Tokenizer, featurizer: Featurizer | None
) -> tuple[list[str], Any]:
    """The text's terms, and a model's input: the whole text, then one row without each term."""
    if featurizer is None:
        terms = _candidates(replace(tokenizer, digits=True).words(text))
        return terms, [text, *(_without(text, word) for word in terms)]
    tokens = tokenizer(text)
    terms = _candidates(list(compress(tokens, featurizer.vocabulary_.columns(tokens) >= 0)))
    variants = ([token for token in tokens if token != term] for term in [None, *terms])
    return terms, featurizer.transform(count_terms(variants))


def weightiest_terms(
    terms: list[str], margins: np.ndarray, column: int, multilabel: bool, count: int
) -> list[tuple[str, float]]:
    """`margins` are those of the rows from `without_each_term`, and `column` is the label's."""
    lead = margins[:, column]
    if not multilabel:
        lead = lead - np.delete(margins, column, axis=1).max(axis=1)
    falls = lead[0] - lead[1:]
    best = np.argsort(-falls, kind="stable")[:count]
    return [(terms[k], float(falls[k])) for k in best if falls[k] > 0]


def _candidates(tokens: list[str]) -> list[str]:
    return [term for term, _ in Counter(tokens).most_common(MOST_TERMS_TRIED)]


def _without(text: str, word: str) -> str:
    pattern = regex.escape(word)
    if not (UNSPACED.match(word) or EMOJI.match(word)):
        pattern = rf"(?<![\p{{L}}\p{{M}}\p{{N}}]){pattern}(?![\p{{L}}\p{{M}}\p{{N}}])"
    return regex.sub(pattern, "", normalise(text, lowercase=False), flags=regex.IGNORECASE)
