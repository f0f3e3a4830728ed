"""From a member's `input` settings to the view that turns texts into its input."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from pipeline.models.encoders.view import EncoderView
from pipeline.models.stack.ngram_view import NgramView
from pipeline.splitting.groups import joined
from pipeline.splitting.near_copies import near_copies
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.known_terms import features_of
from pipeline.text.tokenizer import Tokenizer

_CHECKED_VIEWS: dict[str, Any] = {"ngrams": NgramView, "embeddings": EncoderView}


class TermView(BaseEstimator):
    """The features that the member would get in a run of its own."""

    def __init__(self, featurizer: Featurizer, tokenizer: Tokenizer) -> None:
        self.featurizer = featurizer
        self.tokenizer = tokenizer

    @property
    def uses_labels(self) -> bool:
        selects = self.featurizer.max_features and self.featurizer.selection == "chi2"
        return bool(selects or self.featurizer.chi2_power)

    def fit_transform(
        self, texts: list[str], targets: np.ndarray, groups: np.ndarray | None = None
    ) -> sparse.csr_array:
        counts, copies = count_terms(map(self.tokenizer, texts)), near_copies(texts)
        related = copies if groups is None else joined(groups, copies)
        return self.featurizer.fit(counts, targets, related).transform(counts)

    def transform(self, texts: list[str]) -> sparse.csr_array:
        return features_of(texts, self.tokenizer, self.featurizer)


class DocumentView(BaseEstimator):
    """The texts as they are."""

    uses_labels = False

    def fit_transform(self, texts: list[str], targets: object = None) -> list[str]:
        return texts

    def transform(self, texts: list[str]) -> list[str]:
        return texts


def make_view(settings: Mapping[str, Any], n_jobs: int = 1) -> Any:
    """An unfitted view. A wrong key or value is a ValueError."""
    options = dict(settings)
    weighting = options.pop("weighting", "tfidf")
    try:
        if weighting in ("tfidf", "counts"):
            tokenizer = Tokenizer(**{"emoji": True, **options.pop("tokenizer", {})})
            return TermView(Featurizer(weighting, **options), tokenizer)
        if weighting == "documents":
            return DocumentView()
        if weighting not in _CHECKED_VIEWS:
            known = ", ".join(["tfidf", "counts", "documents", *_CHECKED_VIEWS])
            raise ValueError(f"input.weighting={weighting} is unknown. Choose one of {known}.")
        if "n_jobs" in _CHECKED_VIEWS[weighting].allowed:
            options.setdefault("n_jobs", n_jobs)
        view = _CHECKED_VIEWS[weighting](**options)
    except TypeError as error:
        raise ValueError(f"input has a key that {weighting} does not take: {error}.") from None
    view.check_parameters()
    return view
