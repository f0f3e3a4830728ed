"""Documents with their counts, and the input that a model asks for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.config.settings import FeatureSettings
from pipeline.corpora.document import Corpus
from pipeline.text.counts import Counts
from pipeline.text.features import Featurizer


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    counts: Counts

    def rows(self, rows: np.ndarray) -> "Dataset":
        return Dataset(self.corpus.subset(rows), self.counts.rows(rows))

    def fit_featurizer(self, features: FeatureSettings) -> Featurizer | None:
        """None where the model takes numbers or documents as they are."""
        if self.corpus.numeric or features.weighting == "documents":
            return None
        return Featurizer(**features.model_dump()).fit(self.counts, self.corpus.targets())

    def model_input(self, featurizer: Featurizer | None) -> Any:
        return featurizer.transform(self.counts) if featurizer else raw_input(self.corpus)


def raw_input(corpus: Corpus) -> np.ndarray | list[str]:
    if corpus.numeric:
        return np.array([document.features for document in corpus.documents])
    return [document.full_text for document in corpus.documents]
