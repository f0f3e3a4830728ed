"""Guessed labels for the pool. Each combination of labels is one class to the teacher."""

from collections import Counter
from dataclasses import replace

import numpy as np

from pipeline.config.settings import PoolSettings, Settings
from pipeline.corpora.document import Corpus, Document, label_matrix
from pipeline.models.base.protocol import TextVectors
from pipeline.text.features import Featurizer
from pipeline.training.dataset import Dataset
from pipeline.training.self_training import em
from pipeline.training.self_training.class_names import names_as_texts
from pipeline.training.self_training.space import Space
from pipeline.training.self_training.teacher import Examples, Guesses, guess_classes, surest

MOST_LABELLED = 3000  # the teacher solves one equation for each
MOST_COMBINATIONS = 500  # of several labels; the rarest are never guessed
MOST_TERMS = 50_000


class Guesser:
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
        y = [number[labels[row]] for row in self.labelled] + [
            number[it.labels] for it in self.names
        ]
        rows = np.arange(len(y))
        self.examples = Examples(rows, np.array(y), rows < len(self.labelled))
        named = Dataset.counted(Corpus(self.names, False), settings.tokenizer)
        self.space = self._placed(training.rows(self.labelled).followed_by(named), vectors)
        self.guesses = self._guess(self.space, self.examples)

    def surest(self, part: float) -> Dataset:
        """That part of each class in the pool, with the guesses as its labels."""
        probabilities = self.guesses.probabilities[len(self.examples.rows) :]
        taken = self.pool.rows(rows := surest(probabilities, part))
        guessed = zip(taken.corpus.documents, probabilities[rows].argmax(axis=1), strict=True)
        documents = [replace(one, labels=self.combinations[best]) for one, best in guessed]
        return replace(taken, corpus=replace(taken.corpus, documents=documents))

    def without_labels_of(self, rows: np.ndarray) -> np.ndarray:
        """What it would guess for these rows of `labelled`, as a matrix of rows by classes."""
        guesses = self._guess(self.space.first_shard(), self.examples.without(rows))
        best = guesses.probabilities[rows].argmax(axis=1)
        return label_matrix(self.combinations, self.classes)[best]

    def weights(self) -> np.ndarray:
        """For each of `labelled`, how much of the pool it stands for."""
        y = self.examples.classes[self.examples.is_document]
        return self.guesses.shares[y] / np.bincount(y)[y]

    def _names(self, training: Dataset) -> list[Document]:
        texts = [one.full_text for one in training.corpus.documents + self.pool.corpus.documents]
        phrases = names_as_texts(self.classes, texts)
        return [Document("", phrase, (name,)) for name, phrase in phrases.items()]

    def _placed(self, examples: Dataset, vectors: TextVectors | None) -> Space:
        if vectors:
            documents = examples.corpus.documents + self.pool.corpus.documents
            return Space.of_vectors(vectors([one.full_text for one in documents]))
        counts = examples.counts.followed_by(self.pool.counts)
        repeated = np.bincount(counts.matrix.indices).max(initial=0) > 1
        words = Featurizer(max_features=MOST_TERMS, min_df=1 + int(repeated))
        return Space.of_words(words.fit(counts, np.empty((0, 0))).transform(counts), self.seed)

    def _guess(self, space: Space, examples: Examples) -> Guesses:
        guesses = guess_classes(space, examples, len(self.combinations))
        if self.options.em and space.words is not None:
            return em.refine(space.words, examples, guesses, self.seed)
        return guesses
