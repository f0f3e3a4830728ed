"""Documents, with what is computed from their texts once and then shared."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pipeline.config.settings import FeatureSettings, TokenizerSettings
from pipeline.corpora.document import Corpus
from pipeline.splitting.fingerprints import Fingerprints
from pipeline.splitting.groups import joined
from pipeline.splitting.near_copies import near_copies
from pipeline.text.counts import Counts, count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer


class Features(NamedTuple):
    featurizer: Featurizer | None  # None where the model takes numbers or texts as they are
    X: Any


class Dataset:
    """Each part is computed when first needed, unless a stage has stored it and assigns it."""

    def __init__(
        self,
        corpus: Corpus,
        count: Callable[[], Counts],
        find_near_copies: Callable[[], np.ndarray] | None = None,
    ) -> None:
        self.corpus, self._count = corpus, count
        self._find_near_copies = find_near_copies or (lambda: near_copies(corpus.texts))
        self.known_features: dict[FeatureSettings, Features] = {}

    @classmethod
    def of(cls, corpus: Corpus, settings: TokenizerSettings) -> "Dataset":
        tokenizer = Tokenizer(**settings.model_dump())
        return cls(corpus, lambda: count_terms(map(tokenizer, corpus.texts)))

    def __len__(self) -> int:
        return len(self.corpus.documents)

    @cached_property
    def counts(self) -> Counts:
        return self._count()

    @cached_property
    def near_copies(self) -> np.ndarray:
        return self._find_near_copies()

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return Fingerprints.of(self.corpus.texts)

    def rows(self, rows: np.ndarray) -> "Dataset":
        corpus = self.corpus.subset(rows)
        return Dataset(corpus, lambda: self.counts.rows(rows), lambda: self.near_copies[rows])

    def followed_by(self, other: "Dataset") -> "Dataset":
        corpus = replace(self.corpus, documents=self.corpus.documents + other.corpus.documents)
        return Dataset(corpus, lambda: self.counts.followed_by(other.counts))

    def features(self, settings: FeatureSettings) -> Features:
        """A vocabulary and weights that are learned from these documents, and applied to them."""
        if settings not in self.known_features:
            featurizer = None
            if self._has_terms(settings):
                featurizer = Featurizer(**settings.model_dump())
                related = joined(self.corpus.groups(), self.near_copies)
                featurizer.fit(self.counts, self.corpus.targets(), related)
            self.known_features[settings] = Features(featurizer, self.encoded(featurizer))
        return self.known_features[settings]

    def encoded(self, featurizer: Featurizer | None) -> Any:
        """These documents as the input of a model with that featurizer."""
        return featurizer.transform(self.counts) if featurizer else self.corpus.inputs

    def can_teach(self, settings: FeatureSettings) -> bool:
        """Whether it has different labels, and terms that are common enough to be kept."""
        if len({document.labels for document in self.corpus.documents}) < 2:
            return False
        if not self._has_terms(settings):
            return True
        return np.bincount(self.counts.matrix.indices).max(initial=0) >= settings.min_df

    def _has_terms(self, settings: FeatureSettings) -> bool:
        return not self.corpus.numeric and settings.weighting != "documents"
