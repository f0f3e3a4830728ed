"""The classes' shares and the texts' drift in all of an input, whether or not it is labelled."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import mannwhitneyu

from pipeline.classifier.answers import Answers
from pipeline.classifier.calibration import Calibration
from pipeline.classifier.classifier import Classifier
from pipeline.classifier.provenance import Provenance
from pipeline.corpora.document import Corpus
from pipeline.corpora.files.columns.periods import Parts
from pipeline.evaluation import shares
from pipeline.evaluation.batch import Batch, Drift, Method, Part
from pipeline.evaluation.drift import Expected, bounded_scores, shifts
from pipeline.evaluation.metrics import headline_metric
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.shares import Confusions, Shares
from pipeline.models.base.scores import gives_probabilities
from pipeline.production.text_drift import TextCheck, doubt_of
from pipeline.splitting.groups import group_sizes
from pipeline.splitting.near_copies import near_copies

FEWEST_LABELS = 10  # for the shares; fewer say less than the model does
FEWEST_TO_CLEAR = 200  # documents; a smaller part might just not show the drift of the whole
BIAS_LEVEL = 0.003  # for each of three tests
WANTED_MARGIN = 0.05


@dataclass(frozen=True)
class Baseline:
    """What is known of a model from before. A bare folder from 0.1.0 tells none of it."""

    expected: Expected | None
    class_sizes: dict[str, int]
    documents: int
    confusions: Confusions | None = None
    calibration: Calibration | None = None  # for a model that was not shipped, and so has none

    @classmethod
    def of(cls, provenance: Provenance) -> "Baseline":
        expected = Expected(**provenance.expected) if provenance.expected else None
        confusions = Confusions(*provenance.confusions) if provenance.confusions else None
        return cls(expected, provenance.class_sizes, provenance.documents, confusions)


class Answered:
    """A model's answers to an input: first to its labelled documents, and then to the others."""

    def __init__(self, classifier: Classifier, baseline: Baseline, given: Corpus) -> None:
        corpus = replace(given, documents=given.documents + given.unlabelled)
        self.classifier, self.baseline, self.corpus = classifier, baseline, corpus
        self.is_labelled = np.arange(len(corpus.documents)) < len(given.documents)
        self.answers = classifier.answer(corpus.inputs)
        self.probabilities = self._probabilities(self.answers)
        self.said = as_predictions(classifier, corpus, self.answers)
        self.known = np.isin(np.array(self.said.classes, object), classifier.classes)
        self.is_copy = self.is_near_copy = np.zeros(len(corpus.documents), bool)
        self.texts = None
        if provenance := classifier.provenance:
            self.is_copy = ~provenance.are_new(corpus)
            self.is_near_copy = provenance.has_near_copy(corpus.texts)
            if provenance.words:
                known = baseline.confusions
                self.texts = TextCheck(corpus.texts, provenance.words, self.probabilities, known)
        self.is_seen = self.is_copy | self.is_near_copy

    @property
    def metric(self) -> str:
        expected = self.baseline.expected
        return expected.metric if expected else headline_metric(self.classifier.multilabel)

    def batch(self, model: str, parts: Parts) -> Batch:
        whole, baseline = self._part("", np.arange(len(self.is_copy)), parts), self.baseline
        return Batch(
            model,
            whole,
            [self._part(name, rows, parts, whole) for name, rows in parts.rows.items()],
            parts.by,
            parts.is_over_time,
            self.metric,
            {name: size / baseline.documents for name, size in baseline.class_sizes.items()},
            baseline.expected.coverage if baseline.expected else None,
        )

    def _probabilities(self, answers: Answers) -> np.ndarray:
        if calibration := self.baseline.calibration:
            return calibration.probabilities(answers.scores)
        return answers.scores if self.classifier.calibration else answers.chosen.astype(float)

    def _part(self, name: str, rows: np.ndarray, parts: Parts, whole: Part | None = None) -> Part:
        labelled, counted = rows[self.is_labelled[rows]], self.answers.chosen[rows].mean(axis=0)
        bias = self._bias(rows, parts, is_whole=whole is None)
        new = rows[~self.is_seen[rows]]
        corrected = self._corrected(new)
        method, found = Method.COUNTED, Shares(self._widened(counted))
        if len(labelled) == len(rows) or (len(labelled) >= FEWEST_LABELS and not bias):
            method = Method.LABELS if len(labelled) == len(rows) else Method.SAMPLE
            found = self._from_labels(rows)

        drift = self._drift(new, corrected, None if method is Method.COUNTED else found)
        may_hide = whole and whole.has_drifted and len(rows) < FEWEST_TO_CLEAR
        has_new_class = self.said.true[labelled][:, ~self.known].any()
        can_correct = drift and not (drift.signs or may_hide or has_new_class)
        if method is Method.COUNTED and corrected and can_correct:
            method, found = Method.CORRECTED, self._with_seen(corrected, rows)

        scored = labelled[~self.is_seen[labelled]]
        score = bounded_scores(self.said.rows(scored), [self.metric]) if len(scored) else {}
        ends = np.column_stack([each for each in found if each is not None]).tolist()
        needed = shares.labels_needed(found.estimate, len(rows), WANTED_MARGIN)
        return Part(
            name,
            len(rows),
            len(labelled),
            method,
            dict(zip(self.said.classes, ends, strict=True)),
            dict(zip(self.classifier.classes, counted.tolist(), strict=True)),
            drift,
            bias,
            needed if method is Method.COUNTED else 0,
            self._accepted(rows),
            list(score.get(self.metric, ())),
        )

    def _drift(
        self, new: np.ndarray, corrected: Shares | None, from_labels: Shares | None
    ) -> Drift | None:
        """Of the new texts. Those from training are so familiar that they would hide it."""
        if not self.texts:
            return None
        if not len(new):
            return Drift([], [], [])
        chosen = self.answers.chosen[new]
        mixes = [chosen.mean(axis=0), *([corrected.estimate] if corrected else [])]
        mixes += [from_labels.estimate[self.known]] if from_labels else []
        none = (~chosen.any(axis=1)).mean()
        return self.texts.drift(new, [np.append(mix, none) + 1e-9 for mix in mixes])

    def _from_labels(self, rows: np.ndarray) -> Shares:
        probabilities = self._widened(self.probabilities[rows])
        labelled = np.flatnonzero(self.is_labelled[rows])
        true = self.said.true[rows[labelled]]
        return shares.prediction_powered(probabilities, labelled, true, self.said.multilabel)

    def _corrected(self, new: np.ndarray) -> Shares | None:
        if not (known := self.baseline.confusions) or not len(new):
            return None
        assert self.said.groups is not None
        size = float(group_sizes(self.said.groups[new]).mean())
        counted, multilabel = self.answers.chosen[new].mean(axis=0), self.classifier.multilabel
        return shares.corrected(self.probabilities[new], counted, known, multilabel, size)

    def _with_seen(self, of_new: Shares, rows: np.ndarray) -> Shares:
        """The model all but knows its own training texts, so its answers to those are counted."""
        assert self.baseline.confusions
        is_seen = self.is_seen[rows]
        seen = self.answers.chosen[rows[is_seen]].sum(axis=0)
        estimate, low, high = (~is_seen).sum() * np.array(of_new)
        # Of those, as many may be wrong as of any others.
        doubt = doubt_of(self.baseline.confusions.probabilities).mean()
        slack = doubt * np.sqrt(is_seen.sum() * seen)
        ends = np.array([estimate + seen, low + seen - slack, high + seen + slack])
        return Shares(*self._widened((ends / len(rows)).clip(0, 1)))

    def _widened(self, values: np.ndarray) -> np.ndarray:
        """With 0 for the classes that only the labels know."""
        wide = np.zeros((*values.shape[:-1], len(self.known)))
        wide[..., self.known] = values
        return wide

    def _accepted(self, rows: np.ndarray) -> float | None:
        if self.answers.accepted is None:
            return None
        new = rows[~self.is_copy[rows]]
        return float(self.answers.accepted[new if len(new) else rows].mean())

    def _bias(self, rows: np.ndarray, parts: Parts, is_whole: bool) -> str:
        """In what the labelled documents plainly differ from the rest, if they do."""
        is_labelled, times = self.is_labelled[rows], parts.times[rows]
        if min(is_labelled.sum(), (~is_labelled).sum()) < FEWEST_LABELS:
            return ""
        probabilities = self.probabilities[rows]
        lengths = [len(self.corpus.documents[row].full_text) for row in rows]
        measures = {
            "their dates": np.nan_to_num(times, nan=0.0),
            "the model's confidence": doubt_of(probabilities)[:, 0],
            "their length": np.array(lengths),
        }
        if _differ(probabilities, is_labelled).any():
            return "the classes that the model finds in them"
        if (differs := _differ(np.column_stack([*measures.values()]), is_labelled)).any():
            return list(measures)[differs.argmax()]
        sides = (
            {name: (int(side[own].sum()), int(side.sum())) for name, own in parts.rows.items()}
            for side in (self.is_labelled, ~self.is_labelled)
        )
        is_uneven = is_whole and shifts(next(sides), next(sides), level=BIAS_LEVEL)
        return f"their {parts.by}" if is_uneven else ""


def _differ(columns: np.ndarray, is_labelled: np.ndarray) -> np.ndarray:
    """By a rank test with Bonferroni's correction. A few odd rows are no plain difference."""
    odd = (columns != np.median(columns, axis=0)).mean(axis=0)
    is_testable = odd * min(is_labelled.sum(), (~is_labelled).sum()) >= 5
    with np.errstate(all="ignore"):
        p = mannwhitneyu(columns[is_labelled], columns[~is_labelled], method="asymptotic").pvalue
    return np.asarray(is_testable & (p < BIAS_LEVEL / columns.shape[1]))


def as_predictions(classifier: Classifier, corpus: Corpus, answers: Answers) -> Predictions:
    return Predictions.of(
        replace(corpus, multilabel=classifier.multilabel or corpus.multilabel),
        classifier.classes,
        answers.scores,
        answers.chosen,
        bool(classifier.calibration or gives_probabilities(classifier.estimator)),
        corpus.groups(near_copies(corpus.texts)),
    )
