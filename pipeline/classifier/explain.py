"""Which terms weighed most: take each one out, and see how far the label's margin falls.

This asks nothing of a model but its scores, so it serves every family and every plug-in.
"""

from collections import Counter
from itertools import chain, compress
from typing import Any

import numpy as np

from pipeline.text.columns import Cells
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer
from pipeline.text.words import normalise, word_places, written_words

MOST_TERMS_TRIED = 500  # the most frequent; each costs one more prediction


def without_each_term(
    text: str, tokenizer: Tokenizer, featurizer: Featurizer | None
) -> tuple[list[str], Any]:
    """The text's terms, and a model's input: the whole text, then one row without each term."""
    if featurizer is None or tokenizer.terms != "words":
        text, places = word_places(text)
        words = sorted(places, key=lambda word: -len(places[word]))[:MOST_TERMS_TRIED]
        texts = [text, *(_without(text, places[word]) for word in words)]
        return words, featurizer.transform(
            count_terms(map(tokenizer, texts))
        ) if featurizer else texts
    tokens = tokenizer(text)
    terms = _candidates(list(compress(tokens, featurizer.vocabulary_.columns(tokens) >= 0)))
    variants = ([token for token in tokens if token != term] for term in [None, *terms])
    spelled = {normalise(word, tokenizer.fold): word for word in reversed(written_words(text))}
    shown = [" ".join(spelled.get(word, word) for word in term.split(" ")) for term in terms]
    return shown, featurizer.transform(count_terms(variants))


def without_each_cell(
    terms: list[str], X: Any, columns: list[str], cells: tuple[str, ...]
) -> tuple[list[str], Any, list[Cells]]:
    """Adds to `without_each_term` the whole text without each column. Each row gets its cells."""
    rows = [*range(len(terms) + 1), *[0] * len(cells)]
    X = [X[row] for row in rows] if isinstance(X, list) else X[rows]
    lacking: list[Cells] = [[*cells[:at], None, *cells[at + 1 :]] for at in range(len(cells))]
    named = [f"{column}={cell}" for column, cell in zip(columns, cells, strict=True)]
    return terms + named, X, [*[cells] * (len(terms) + 1), *lacking]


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


def _without(text: str, places: list[tuple[int, int]]) -> str:
    ends = [0, *chain(*places), len(text)]
    return "".join(text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
