"""The object that is trained, evaluated, saved and served."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.classifier.explain import weightiest_terms, without_each_term
from pipeline.classifier.inputs import index_of, texts_in
from pipeline.errors import PipelineError
from pipeline.evaluation.predictions import label_lists
from pipeline.models.protocol import abilities, count_rows
from pipeline.models.scores import margins_of, scores_and_labels
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(eq=False, repr=False)
class Classifier:
    """Raw text in, labels out. `classes`, `predict`, `scores` and `explain` are public."""

    classes: list[str]
    multilabel: bool
    estimator: Any
    tokenizer: Tokenizer | None  # None for numeric features
    featurizer: Featurizer | None  # None where the estimator takes its input as it is
    thresholds: np.ndarray | None = None  # per class if tuned; NaN leaves one to the model
    text_columns: list[str] = field(default_factory=list)  # where the training file had its text
    numeric_features: int = 0

    def predict(self, texts: Iterable[Any]) -> list[list[str]]:
        """Each text's labels: exactly one, unless the model was trained on multi-label data."""
        return label_lists(self.decide(self.encode(texts))[1], self.classes)

    def scores(self, texts: Iterable[Any]) -> "DataFrame":
        """A column per class: probabilities, or signed margins for a model that has none."""
        from pandas import DataFrame

        return DataFrame(self.decide(self.encode(texts))[0], index_of(texts), self.classes)

    def explain(self, text: str, terms: int = 5) -> dict[str, list[tuple[str, float]]]:
        """For each predicted label, the terms whose removal lowers its score most, and by what."""
        if self.tokenizer is None:
            raise PipelineError("This model reads numbers, so it has no terms to explain.")
        if not (labels := self.predict([text])[0]):
            return {}
        tried, X = without_each_term(text, self.tokenizer, self.featurizer)
        margins, column = margins_of(self.estimator, X), self.classes.index
        return {
            label: weightiest_terms(tried, margins, column(label), self.multilabel, terms)
            for label in labels
        }

    def encode(self, texts: Iterable[Any]) -> Any:
        """The estimator's input. A lone string is one text."""
        if self.tokenizer is None:
            return np.array(texts, dtype=np.float64, ndmin=2)
        texts = texts_in(texts, self.text_columns)
        if self.featurizer is None:
            return texts
        return self.featurizer.transform(count_terms(map(self.tokenizer, texts)))

    def decide(self, X: Any, classes: list[str] | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Scores and chosen classes for encoded input, both of shape (documents, classes).

        `classes` may include some that the model never saw: they score NaN and are never chosen.
        """
        classes = classes or self.classes
        documents = count_rows(X)
        scores = np.full((documents, len(classes)), np.nan)
        chosen = np.zeros(scores.shape, dtype=bool)
        if documents:
            known = [classes.index(name) for name in self.classes]
            scores[:, known], chosen[:, known] = scores_and_labels(
                self.estimator, X, self.multilabel
            )
            if self.thresholds is not None:
                chosen[:, known] = self._by_thresholds(scores[:, known], chosen[:, known])
        return scores, chosen

    def _by_thresholds(self, scores: np.ndarray, own: np.ndarray) -> np.ndarray:
        assert self.thresholds is not None
        chosen = np.where(np.isnan(self.thresholds), own, scores > self.thresholds)
        if abilities(self.estimator).always_labelled_:
            unlabelled = ~chosen.any(axis=1)
            chosen[unlabelled, scores[unlabelled].argmax(axis=1)] = True
        return chosen

    def __repr__(self) -> str:
        return f"<Classifier of {len(self.classes)} classes: {self.estimator!r}>"
