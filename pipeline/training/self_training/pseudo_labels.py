"""Pseudo-labels for the pool. Each combination of labels is one class to the teacher."""

import unicodedata
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from pipeline.config.settings import PoolSettings
from pipeline.corpora.document import Corpus, Document, label_matrix
from pipeline.errors import PipelineError
from pipeline.models.base.protocol import TextVectors, abilities
from pipeline.text.features import Featurizer
from pipeline.training.answer_evidence import Reliability
from pipeline.training.building import build_estimator
from pipeline.training.class_names import class_texts, used_in
from pipeline.training.dataset import Dataset
from pipeline.training.self_training import em
from pipeline.training.self_training.name_prior import likeness_to_names, name_prior
from pipeline.training.self_training.space import Space
from pipeline.training.self_training.teacher import Examples, Guesses, Prior, guess_classes, surest
from pipeline.training.spec import Spec

MOST_LABELLED = 3000  # the teacher solves one equation for each
MOST_COMBINATIONS = 500  # of several labels; the rarest are never guessed
MOST_TERMS = 50_000
ENOUGH_PER_CLASS = 4  # labels, from which a bare name is just one more example
FEWEST_TO_CHOOSE = 500  # labels, to choose an encoder where the names give the first guesses


def starts_from_names(spec: Spec, training: Corpus) -> bool:
    """Whether the classes' names give the first guesses, which the labels then correct."""
    if spec.chosen.pool_starts_from_names is not None:
        return spec.chosen.pool_starts_from_names
    has_combinations = training.multilabel and training.documents
    if has_combinations or not (spec.pool or PoolSettings()).class_names:
        return False
    fewest = training.targets(training.all_classes).sum(axis=0).min()
    return bool(spec.data.get("classes") or training.answer_columns or fewest < ENOUGH_PER_CLASS)


def chosen_without_labels(spec: Spec, training: Dataset, pool: Dataset) -> dict[str, Any]:
    """A handful of labels would choose an encoder by luck, and another one in every round."""
    choose = abilities(build_estimator(spec)).params_for_few_labels
    is_few = len(training) < FEWEST_TO_CHOOSE and starts_from_names(spec, training.corpus)
    if not choose or (training and not is_few):
        return {}
    chosen = choose(training.corpus.texts + pool.corpus.texts)
    return {path: spec.chosen.params.get(path, value) for path, value in chosen.items()}


class PseudoLabeller:
    """The space holds labelled documents, then class names, then the pool."""

    def __init__(
        self, spec: Spec, training: Dataset, pool: Dataset, vectors: TextVectors | None
    ) -> None:
        self.options, self.seed = spec.pool or PoolSettings(), spec.seed
        self.pool, self.classes = pool, training.corpus.all_classes
        labels = [tuple(sorted(one.labels)) for one in training.corpus.documents]
        self.combinations = self._combinations(labels, training.corpus)
        number = {combination: at for at, combination in enumerate(self.combinations)}
        known = np.flatnonzero([each in number for each in labels])
        self.labelled = np.sort(np.random.default_rng(self.seed).permutation(known)[:MOST_LABELLED])
        self.training = training.rows(self.labelled)

        has_prior = starts_from_names(spec, training.corpus)
        names = self._names(training.corpus, is_any_word_known=bool(vectors) and has_prior)
        self.names = [name for name in names if name.labels in number]
        # These of `labelled` can't be held out: the teacher would still know them, as names.
        spellings, texts = {_folded(name.text) for name in self.names}, training.corpus.texts
        self.is_name = np.array([_folded(texts[row]) in spellings for row in self.labelled], bool)
        y = [number[labels[row]] for row in self.labelled]
        y += [number[name.labels] for name in self.names]
        rows = np.arange(len(y))
        self.examples = Examples(rows, np.array(y, int), rows < len(self.labelled))

        named = Dataset.of(Corpus(self.names, False), spec.tokenizer)
        has_prior = has_prior and len(self.names) >= max(2, len(self.classes) / 2 * bool(labels))
        self.space, self.prior = self._placed(self.training.followed_by(named), vectors, has_prior)
        self.reliabilities = self._reliabilities(np.ones(len(self.labelled), bool))
        evidence = self._evidence(self.reliabilities)
        if not labels and not self.prior and evidence is None:
            raise _nothing_to_go_by(spec, bool(vectors))
        self.guesses = self._guess(self.space, self.examples, evidence)

    @property
    def has_head_start(self) -> bool:
        """Whether it knows more than the labels that the plain model has."""
        knows_answers = any(each.skill for each in self.reliabilities)
        return bool(self.prior) or (knows_answers and not self.training.corpus.multilabel)

    def surest(self, part: float) -> Dataset:
        """That part of each class in the pool, with the guesses as its labels."""
        probabilities = self.guesses.probabilities[len(self.examples.rows) :]
        taken = self.pool.rows(rows := surest(probabilities, part))
        guessed = zip(taken.corpus.documents, probabilities[rows].argmax(axis=1), strict=True)
        documents = [replace(one, labels=self.combinations[best]) for one, best in guessed]
        return Dataset(replace(taken.corpus, documents=documents), lambda: taken.counts)

    def guess_from(self, rows: np.ndarray) -> np.ndarray:
        """What it would guess for each of `labelled`, given the labels of only these rows."""
        is_known, space = np.isin(self.labelled, rows), self.space.first_shard()
        evidence = self._evidence(self._reliabilities(is_known))
        guesses = self._guess(space, self.examples.without(np.flatnonzero(~is_known)), evidence)
        best = guesses.probabilities[: len(self.labelled)].argmax(axis=1)
        return label_matrix(self.combinations, self.classes)[best]

    def weights(self) -> np.ndarray:
        """For each of `labelled`, how much of the pool it stands for."""
        y = self.examples.classes[self.examples.is_document]
        return self.guesses.shares[y] / np.bincount(y)[y]

    def _combinations(self, labels: list[tuple[str, ...]], corpus: Corpus) -> list[tuple[str, ...]]:
        if not corpus.multilabel:
            return [(name,) for name in self.classes]
        if not labels:
            answers = (it.labels for one in self.pool.corpus.documents for it in one.answers)
            labels = [it for it in answers if it is not None and {*it} <= {*self.classes}]
        common = [each for each, _ in Counter(labels).most_common(MOST_COMBINATIONS)]
        return sorted({*common, *((name,) for name in {*self.classes} - {*corpus.classes})})

    def _names(self, corpus: Corpus, is_any_word_known: bool) -> list[Document]:
        texts = class_texts(self.classes, corpus.class_list) if self.options.class_names else {}
        if not is_any_word_known:
            texts = used_in(corpus.texts + self.pool.corpus.texts, texts)
        return [Document("", text, (name,)) for name, text in texts.items()]

    def _placed(
        self, examples: Dataset, vectors_of: TextVectors | None, has_prior: bool
    ) -> tuple[Space, Prior | None]:
        every = examples.followed_by(self.pool)
        vectors = vectors_of(every.corpus.texts) if vectors_of else None
        if vectors is not None and not has_prior:
            return Space.of_vectors(vectors), None
        words = _tfidf(every)
        space = Space.of_words(words, self.seed) if vectors is None else Space.of_vectors(vectors)
        if not has_prior:
            return space, None
        names = self.examples.rows[~self.examples.is_document]
        likeness = likeness_to_names(space, (words @ words[names].T).toarray(), vectors, names)
        members = label_matrix(self.combinations, [name.labels[0] for name in self.names])
        means = (members / np.maximum(members.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        cosines = None if vectors is None else vectors @ vectors[names].T @ means.T
        return space, name_prior(space, likeness @ means.T, cosines)

    def _reliabilities(self, is_known: np.ndarray) -> list[Reliability]:
        """Of each column of answers, by those of `labelled` that are known."""
        corpus, found = self.training.corpus, []
        true = corpus.targets(self.classes)[is_known]
        for column in range(len(corpus.answer_columns)):
            checked = corpus.subset(np.flatnonzero(is_known)).answers(column, self.classes)
            others = self.pool.corpus.answers(column, self.classes)
            found.append(Reliability.of(true, checked, others, corpus.multilabel))
        return found

    def _evidence(self, reliabilities: list[Reliability]) -> np.ndarray | None:
        """What the answers add to the logits of each row of the space, if they are any good."""
        if not any(each.skill for each in reliabilities):
            return None
        rows = np.r_[: len(self.labelled), len(self.examples.rows) : len(self.space)]
        corpus = self.training.followed_by(self.pool).corpus
        evidence = np.zeros((len(self.space), len(self.classes)), np.float32)
        for column, each in enumerate(reliabilities):
            if self.reliabilities[column].skill:  # or a fold's few labels might revive it
                said = corpus.answers(column, self.classes)
                evidence[rows] += each.evidence(said, corpus.multilabel)
        members = label_matrix(self.combinations, self.classes).astype(np.float32)
        return evidence @ members.T if evidence.any() else None

    def _guess(self, space: Space, examples: Examples, evidence: np.ndarray | None) -> Guesses:
        prior = self.prior.first(len(space)) if self.prior else None
        evidence = None if evidence is None else evidence[: len(space)]
        guesses = guess_classes(space, examples, len(self.combinations), prior, evidence)
        if self.options.em and space.words is not None:
            return em.refine(space.words, examples, guesses, self.seed, evidence)
        return guesses


def _tfidf(documents: Dataset) -> sparse.csr_array:
    counts = documents.counts
    repeated = np.bincount(counts.matrix.indices).max(initial=0) > 1
    words = Featurizer(max_features=MOST_TERMS, min_df=1 + int(repeated))
    return words.fit(counts, np.empty((0, 0))).transform(counts)


def _nothing_to_go_by(spec: Spec, has_encoder: bool) -> PipelineError:
    cause = "are not words" if has_encoder else "do not occur in the texts"
    other = "" if has_encoder else ", use model=embed_semi"
    return PipelineError(
        f"model={spec.choices.model} has no labels to learn from, and the classes' names {cause}. "
        f"Describe each class in data.classes{other}, or label some documents."
    )


def _folded(text: str) -> str:
    """The letters alone, without case or accents, so that any spelling of a name matches."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text).casefold()))
