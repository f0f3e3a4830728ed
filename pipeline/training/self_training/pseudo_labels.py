"""Pseudo-labels for the pool. Each combination of labels is one class to the teacher."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import regex

from pipeline.config.settings import PoolSettings, Settings
from pipeline.corpora.document import Corpus, Document, label_matrix
from pipeline.models.base.protocol import TextVectors
from pipeline.text.features import Featurizer
from pipeline.text.words import UNSPACED
from pipeline.training.dataset import Dataset
from pipeline.training.self_training import em
from pipeline.training.self_training.space import Space
from pipeline.training.self_training.teacher import Examples, Guesses, guess_classes, surest

MOST_LABELLED = 3000  # the teacher solves one equation for each
MOST_COMBINATIONS = 500  # of several labels; the rarest are never guessed
MOST_TERMS = 50_000
MOST_SEARCHED = 3_000_000  # characters, for the words of class names
_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{Lo}\p{M}]+")


class PseudoLabeller:
    """The space holds labelled documents, then class names, then the pool."""

    def __init__(
        self, settings: Settings, training: Dataset, pool: Dataset, vectors: TextVectors | None
    ) -> None:
        self.options, self.seed = settings.pool or PoolSettings(), settings.seed
        self.pool, self.classes = pool, training.corpus.classes
        labels = [tuple(sorted(one.labels)) for one in training.corpus.documents]
        most = MOST_COMBINATIONS if training.corpus.multilabel else None
        self.combinations = sorted(each for each, _ in Counter(labels).most_common(most))
        number = {combination: at for at, combination in enumerate(self.combinations)}
        known = np.flatnonzero([each in number for each in labels])
        self.labelled = np.sort(np.random.default_rng(self.seed).permutation(known)[:MOST_LABELLED])

        names = self._names(training) if self.options.class_names else []
        self.names = [name for name in names if name.labels in number]
        # These of `labelled` can't be held out: the teacher would still know them, as names.
        spellings, texts = {_folded(name.text) for name in self.names}, training.corpus.texts
        self.is_name = np.array([_folded(texts[row]) in spellings for row in self.labelled], bool)
        y = [number[labels[row]] for row in self.labelled]
        y += [number[name.labels] for name in self.names]
        rows = np.arange(len(y))
        self.examples = Examples(rows, np.array(y), rows < len(self.labelled))
        named = Dataset.of(Corpus(self.names, False), settings.tokenizer)
        self.space = self._placed(training.rows(self.labelled).followed_by(named), vectors)
        self.guesses = self._guess(self.space, self.examples)

    def surest(self, part: float) -> Dataset:
        """That part of each class in the pool, with the guesses as its labels."""
        probabilities = self.guesses.probabilities[len(self.examples.rows) :]
        taken = self.pool.rows(rows := surest(probabilities, part))
        guessed = zip(taken.corpus.documents, probabilities[rows].argmax(axis=1), strict=True)
        documents = [replace(one, labels=self.combinations[best]) for one, best in guessed]
        return Dataset(replace(taken.corpus, documents=documents), lambda: taken.counts)

    def guess_from(self, rows: np.ndarray) -> np.ndarray:
        """What it would guess for each of `labelled`, given the labels of only these rows."""
        hidden = np.flatnonzero(~np.isin(self.labelled, rows))
        guesses = self._guess(self.space.first_shard(), self.examples.without(hidden))
        best = guesses.probabilities[: len(self.labelled)].argmax(axis=1)
        return label_matrix(self.combinations, self.classes)[best]

    def weights(self) -> np.ndarray:
        """For each of `labelled`, how much of the pool it stands for."""
        y = self.examples.classes[self.examples.is_document]
        return self.guesses.shares[y] / np.bincount(y)[y]

    def _names(self, training: Dataset) -> list[Document]:
        phrases = names_as_texts(self.classes, training.corpus.texts + self.pool.corpus.texts)
        return [Document("", phrase, (name,)) for name, phrase in phrases.items()]

    def _placed(self, examples: Dataset, vectors: TextVectors | None) -> Space:
        if vectors:
            return Space.of_vectors(vectors(examples.corpus.texts + self.pool.corpus.texts))
        counts = examples.counts.followed_by(self.pool.counts)
        repeated = np.bincount(counts.matrix.indices).max(initial=0) > 1
        words = Featurizer(max_features=MOST_TERMS, min_df=1 + int(repeated))
        return Space.of_words(words.fit(counts, np.empty((0, 0))).transform(counts), self.seed)

    def _guess(self, space: Space, examples: Examples) -> Guesses:
        guesses = guess_classes(space, examples, len(self.combinations))
        if self.options.em and space.words is not None:
            return em.refine(space.words, examples, guesses, self.seed)
        return guesses


def names_as_texts(classes: Sequence[str], texts: Sequence[str]) -> dict[str, str]:
    """`card_arrival` and `CardArrival` become "card arrival". `3`, `LABEL_3` and `xq` are left out.

    A name counts if it tells its class from the others, and the texts use one of its words.
    """
    phrases = {name: " ".join(_WORD.findall(name)).lower() for name in classes}
    bearers = Counter(phrases.values())
    written = " ".join(texts)[:MOST_SEARCHED].lower()
    used = {word for word in _WORD.findall(written) if len(word) > 2}

    def is_used(word: str) -> bool:
        return word in used or bool(UNSPACED.match(word) and word in written)

    return {
        name: phrase
        for name, phrase in phrases.items()
        if bearers[phrase] == 1 and any(map(is_used, phrase.split()))
    }


def _folded(text: str) -> str:
    """The letters alone, without case or accents, so that any spelling of a name matches."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text).casefold()))
