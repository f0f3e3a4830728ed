"""A model's answers on newly labelled documents, held against what was expected of it."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from pipeline.evaluation.batch import Part
from pipeline.evaluation.drift import bounded_scores, parent_scores, recalls_of, shifts
from pipeline.evaluation.metrics import compute_metrics, group_metrics
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.shares import OWN_LUCK
from pipeline.evaluation.statistics.intervals import Evidence, score_bounds
from pipeline.production.deferring import PairCheck, check_pair
from pipeline.production.estimating import Answered
from pipeline.report import findings
from pipeline.splitting.groups import group_sizes


class Scoring:
    """Its scores leave out the texts that the model was trained on, unless there are no others."""

    def __init__(self, answered: Answered, whole: Part) -> None:
        self.classifier, self.baseline, self.whole = answered.classifier, answered.baseline, whole
        self.metric, labelled = answered.metric, np.flatnonzero(answered.is_labelled)
        new = labelled[~answered.is_copy[labelled]]
        self.copies, self.is_training_data = len(labelled) - len(new), not len(new)
        rows = labelled if self.is_training_data else new
        self.given, self.corpus = answered.corpus.subset(labelled), answered.corpus.subset(rows)
        self.predictions, accepted = answered.said.rows(rows), answered.answers.accepted
        self.accepted = None if accepted is None else accepted[rows]
        assert answered.said.groups is not None
        self.groups, self.right = answered.said.groups[rows], self.predictions.right
        self.unit_size = float(group_sizes(answered.said.groups[labelled]).mean())
        self.near_copies = answered.is_near_copy[rows]  # of training texts

    def metrics(self) -> dict[str, float]:
        said = self.predictions
        metrics = compute_metrics(said) | group_metrics(said, np.ones(len(said.ids)))
        metrics |= parent_scores(said) | {
            "test_documents": len(said.ids),
            "test_texts_in_train": self.copies / len(self.given.documents),
        }
        if expected := self.baseline.expected:
            metrics[f"expected_{self.metric}"] = expected.scores[self.metric][0]
        if self.accepted is not None:
            metrics["accepted_precision"] = float(
                self.right[self.accepted].sum() / max(self.accepted.sum(), 1)
            )
        if pair := self._pair:
            metrics[f"pair_{self.metric}"] = pair.score[0]
            if pair.compared:
                metrics["pair_gain"] = pair.compared.gain
        return metrics

    def data_check(self) -> dict[str, Any]:
        """As a fit's, so that reports read both alike."""
        documents, sizes = len(self.right), self.baseline.class_sizes
        support = zip(self.predictions.classes, self.predictions.true.sum(axis=0), strict=True)
        return {
            "documents": self.baseline.documents + documents,
            "train_documents": self.baseline.documents,
            "test_documents": documents,
            "classes": {
                name: {"train": sizes.get(name, 0), "test": int(size)} for name, size in support
            },
            "own_split_ignored": False,
            "without_terms": 0,
            "repeated_texts": documents - len(np.unique(self.corpus.copies())),
            "test_rows_in_train": 0.0,
            "test_texts_in_train": float(self.is_training_data),
            "test_near_copies_in_train": float(self.near_copies.mean()),
        }

    def conclusions(self) -> tuple[str, list[str]]:
        """The outcome in a word, and every finding. The earlier score was on unseen texts too."""
        overlap = findings.overlap_findings(
            self.copies, int(self.near_copies.sum()), len(self.given.documents)
        )
        if self.is_training_data or self.near_copies.all():
            return findings.UNKNOWN, overlap
        expected, now = (
            self.baseline.expected,
            bounded_scores(self._unseen, [self.metric])[self.metric],
        )
        if self.whole.bias:
            return findings.UNKNOWN, [findings.biased_score_finding(self.metric, now), *overlap]
        before = expected.scores[self.metric] if expected else None
        outcome, sentence = findings.score_finding(self.metric, before, now)
        others = self._on_abstaining() + self._on_deferring() + self._on_classes()
        if target := self.classifier.recall:
            others.insert(0, findings.recall_finding(target, self._unseen))
        return outcome, [sentence, *others, *overlap]

    @cached_property
    def _unseen(self) -> Predictions:
        return self.predictions.rows(np.flatnonzero(~self.near_copies))

    @cached_property
    def _pair(self) -> PairCheck | None:
        abstention = self.classifier.abstention
        if not (abstention and abstention.defer_to) or self.accepted is None:
            return None
        judged = self.corpus, self.predictions, self.accepted, self.metric
        return check_pair(abstention.defer_to, *judged)

    def _on_deferring(self) -> list[str]:
        abstention = self.classifier.abstention
        if not (abstention and (column := abstention.defer_to)):
            return []
        if pair := self._pair:
            return [pair.sentence(column, self.metric)]
        return [
            f"For the pair's score, add {column}'s answers to the file, in a column of that name."
        ]

    def _on_abstaining(self) -> list[str]:
        abstention = self.classifier.abstention
        if not (abstention and abstention.precision) or self.accepted is None:
            return []
        if not (accepted := self.accepted & ~self.near_copies).any():
            return []
        evidence = Evidence.of_share(self.right[accepted], self.groups[accepted])
        share = float(self.right[accepted].mean())
        precision = share, *score_bounds(share, evidence)
        return [findings.precision_finding(precision, abstention.precision)]

    def _on_classes(self) -> list[str]:
        given, baseline = self.given, self.baseline
        sizes = Counter(dict.fromkeys(self.classifier.classes, 0))
        sizes.update(label for document in given.documents for label in document.labels)
        new = sorted(sizes.keys() - set(self.classifier.classes), key=lambda it: (-sizes[it], it))
        shares = shifts(
            {name: (size, baseline.documents) for name, size in baseline.class_sizes.items()},
            {name: (size, len(given.documents)) for name, size in sizes.items()},
            self.unit_size,
        )
        expected = baseline.expected.recalls if baseline.expected else {}
        recalls = shifts(expected, recalls_of(self._unseen), OWN_LUCK * self.unit_size)
        fallen = [shift for shift in recalls if shift.now < shift.before]
        return findings.class_findings({name: sizes[name] for name in new}, shares, fallen)
