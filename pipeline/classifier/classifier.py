"""The object that is trained, evaluated, saved and served."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.classifier.abstention import Abstention, confidence_of
from pipeline.classifier.answers import Answers
from pipeline.classifier.calibration import Calibration
from pipeline.classifier.explain import weightiest_terms, without_each_cell, without_each_term
from pipeline.classifier.provenance import Provenance, SelfTrainingReport
from pipeline.classifier.recall import RecallTarget
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Record, label_lists
from pipeline.corpora.in_memory import index_of, read_given, read_one
from pipeline.errors import PipelineError
from pipeline.evaluation.thresholds import labels_above
from pipeline.models.base.columns import with_columns
from pipeline.models.base.linear_scores import LinearScores, linear_form_of
from pipeline.models.base.protocol import abilities, count_rows
from pipeline.models.base.scores import margins_of, scores_and_labels
from pipeline.text.columns import Cells, ColumnEncoder
from pipeline.text.features import Factored, Featurizer
from pipeline.text.known_terms import factors_of
from pipeline.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH = 2000  # texts


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """Raw text in, labels out. docs/reference.md lists what is public."""

    classes: list[str]
    multilabel: bool
    estimator: Any
    tokenizer: Tokenizer | None  # None for numeric features
    featurizer: Featurizer | None  # None where the estimator takes its input as it is
    thresholds: np.ndarray | None = None  # per class; NaN leaves one to the model
    always_labelled: bool = False  # a document that passes no threshold gets its likeliest label
    decision_rule: str | None = None  # where these two came from; see training/decision_rule.py
    text_columns: list[str] = field(default_factory=list)  # where the training file had its text
    numeric_features: int = 0
    provenance: Provenance | None = None
    self_training: SelfTrainingReport | None = None
    class_list: ClassList = field(default_factory=ClassList)
    column_encoder: ColumnEncoder | None = None  # of the columns beside the text
    # Only a shipped model has these.
    calibration: Calibration | None = None
    abstention: Abstention | None = None
    recall: RecallTarget | None = None

    @property
    def columns(self) -> list[str]:
        """Those that it needs beside the text."""
        return self.column_encoder.names if self.column_encoder else []

    def predict(self, texts: Iterable[Any]) -> list[list[str]]:
        """Each text's labels: one, or any number if multi-label. Empty where it abstains."""
        answers = self.answer(self._inputs(texts)[0])
        if answers.accepted is None:
            return answers.labels
        return label_lists(answers.chosen & answers.accepted[:, None], self.classes)

    def scores(self, texts: Iterable[Any]) -> "DataFrame":
        """A column per class: probabilities, or signed margins for a model that has none."""
        from pandas import DataFrame

        scores = self.decide(self.encode(self._inputs(texts)[0]))[0]
        return DataFrame(scores, index_of(texts), self.classes)

    def answers(self, texts: Iterable[Any]) -> "DataFrame":
        """`labels` and a `score/CLASS` each; if it abstains, `confidence` and `accepted` too."""
        inputs, ids = self._inputs(texts)
        return self.answer(inputs).table(index_of(texts), ids)

    def explain(self, text: Any, terms: int = 5) -> dict[str, list[tuple[str, float]]]:
        """For each predicted label, the terms whose removal lowers its score most, and by what."""
        if self.tokenizer is None:
            raise PipelineError("This model reads numbers, so it has no terms to explain.")
        text = read_one(text, self.text_columns, self.columns)
        if not (labels := self.answer([text]).labels[0]):
            return {}
        tried, X = without_each_term(text, self.tokenizer, self.featurizer)
        if isinstance(text, Record):
            tried, X, rows = without_each_cell(tried, X, self.columns, text.cells)
            X = self.with_cells(X, rows)
        margins, column = margins_of(self.estimator, X), self.classes.index
        return {
            label: weightiest_terms(tried, margins, column(label), self.multilabel, terms)
            for label in labels
        }

    def answer(self, texts: Any) -> Answers:
        """For a list of strings, or an array of numbers."""
        if not (abstention := self.abstention):
            return Answers(self.classes, *self.decide(self.encode(texts)), listed=self.class_list)
        batches = (texts[start : start + BATCH] for start in range(0, len(texts) or 1, BATCH))
        parts = (self._with_confidence(batch, abstention) for batch in batches)
        scores, chosen, confidence = map(np.concatenate, zip(*parts, strict=True))
        accepted = confidence >= abstention.threshold
        return Answers(self.classes, scores, chosen, confidence, accepted, self.class_list)

    def encode(self, inputs: Any) -> Any:
        """The estimator's input, for a list of strings or an array of numbers."""
        X = inputs
        if self.tokenizer and self.featurizer:
            X = factors_of(inputs, self.tokenizer, self.featurizer)
            if self.columns or not (len(self.featurizer.ngrams_) and _linear_form(self)):
                X = X.matrix()
        return self.with_cells(X, [record.cells for record in inputs]) if self.columns else X

    def with_cells(self, X: Any, rows: Sequence[Cells]) -> Any:
        """The estimator's input, from that for the texts alone."""
        return with_columns(X, self.column_encoder.transform(rows)) if self.column_encoder else X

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
            estimator = _linear_form(self) if isinstance(X, Factored) else self.estimator
            own, given = scores_and_labels(estimator, X, self.multilabel)
            chosen[:, known] = self.by_thresholds(own, given)
            scores[:, known] = self.calibration.probabilities(own) if self.calibration else own
        if self.recall:
            chosen = self.recall.applied(scores, chosen, classes, self.multilabel)
        return scores, chosen

    def by_thresholds(self, scores: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The chosen classes, from the estimator's own scores and choices."""
        if self.thresholds is None:
            return labels_above(np.nan, scores, own, self.always_labelled)
        always_labelled = self.always_labelled or abilities(self.estimator).always_labelled_
        return labels_above(self.thresholds, scores, own, always_labelled)

    def _inputs(self, texts: Iterable[Any]) -> tuple[Any, list[Any] | None]:
        """Whatever a caller gives as a list of strings or an array of numbers, and its ids."""
        if self.tokenizer is None:
            return np.array(texts, dtype=np.float64, ndmin=2), None
        return read_given(texts, self.text_columns, self.columns)

    def _with_confidence(self, texts: Any, abstention: Abstention) -> tuple[np.ndarray, ...]:
        scores, chosen = self.decide(self.encode(texts))
        scorer = abstention.ood_scorer if len(texts) else None
        ood_scores = scorer.of(texts, self.estimator) if scorer else np.zeros(len(texts))
        confidence = confidence_of(
            scores, chosen, self.multilabel, ood_scores, abstention.ood_quantiles
        )
        return scores, chosen, confidence

    def __repr__(self) -> str:
        target = f", abstaining for {self.abstention.purpose}" if self.abstention else ""
        return f"<Classifier of {len(self.classes)} classes{target}: {self.estimator!r}>"


@lru_cache(maxsize=2)
def _linear_form(classifier: Classifier) -> LinearScores | None:
    """Only this can score a factored input."""
    estimator = classifier.estimator
    return estimator if isinstance(estimator, LinearScores) else linear_form_of(estimator)
