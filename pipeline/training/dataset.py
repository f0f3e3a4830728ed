"""Documents with their counts, and the input that a model asks for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pipeline.config.settings import FeatureSettings, TokenizerSettings
from pipeline.corpora.document import Corpus
from pipeline.text.counts import Counts, count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    counts: Counts

    @classmethod
    def counted(cls, corpus: Corpus, settings: TokenizerSettings) -> "Dataset":
        tokenizer = Tokenizer(**settings.model_dump())
        return cls(corpus, count_terms(tokenizer(one.full_text) for one in corpus.documents))

    def __len__(self) -> int:
        return len(self.corpus.documents)

    def followed_by(self, other: "Dataset") -> "Dataset":
        documents = self.corpus.documents + other.corpus.documents
        return Dataset(
            replace(self.corpus, documents=documents), self.counts.followed_by(other.counts)
        )

    def rows(self, rows: np.ndarray) -> "Dataset":
        return Dataset(self.corpus.subset(rows), self.counts.rows(rows))

    def fit_featurizer(self, features: FeatureSettings) -> Featurizer | None:
        """None where the model takes numbers or documents as they are."""
        if self.corpus.numeric or features.weighting == "documents":
            return None
        return Featurizer(**features.model_dump()).fit(self.counts, self.corpus.targets())

    def can_be_encoded(self, features: FeatureSettings) -> bool:
        frequency = np.bincount(self.counts.matrix.indices).max(initial=0)
        return features.weighting == "documents" or frequency >= features.min_df

    def model_input(self, featurizer: Featurizer | None) -> Any:
        return featurizer.transform(self.counts) if featurizer else raw_input(self.corpus)


def raw_input(corpus: Corpus) -> np.ndarray | list[str]:
    if corpus.numeric:
        return np.array([document.features for document in corpus.documents])
    return [document.full_text for document in corpus.documents]
