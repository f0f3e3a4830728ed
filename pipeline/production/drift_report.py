"""A model's answers on newly labelled documents, held against what was expected of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.corpora.document import Corpus
from pipeline.evaluation.drift import Bounded, Expected, shifts
from pipeline.evaluation.metrics import compute_metrics, group_metrics, headline_metric
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.statistics.bootstrap import bootstrap
from pipeline.evaluation.statistics.intervals import Evidence, score_bounds
from pipeline.evaluation.statistics.tally import Tally
from pipeline.models.base.scores import gives_probabilities
from pipeline.report import findings
from pipeline.splitting.groups import group_sizes, joined
from pipeline.splitting.near_copies import near_copies


@dataclass(frozen=True)
class Baseline:
    """What is known of a model from before. A bare folder from 0.1.0 tells none of it."""

    expected: Expected | None
    class_sizes: dict[str, int]
    documents: int


class Checkup:
    def __init__(self, classifier: Classifier, baseline: Baseline, corpus: Corpus) -> None:
        self.classifier, self.baseline, self.corpus = classifier, baseline, corpus
        texts = [document.full_text for document in corpus.documents]
        answers = classifier.answer(texts)
        classes = sorted({*classifier.classes, *corpus.classes})
        known = np.searchsorted(np.array(classes, object), classifier.classes)
        scores, chosen = (
            np.full((len(texts), len(classes)), np.nan),
            corpus.targets(classes) & False,
        )
        scores[:, known], chosen[:, known] = answers.scores, answers.chosen
        self.accepted = answers.accepted
        self.predictions = Predictions(
            ids=[document.id for document in corpus.documents],
            classes=classes,
            true=corpus.targets(classes),
            predicted=chosen,
            scores=scores,
            texts=texts,
            multilabel=classifier.multilabel or corpus.multilabel,
            probabilities=bool(classifier.calibration or gives_probabilities(classifier.estimator)),
            groups=joined(corpus.groups(), near_copies(texts)),
        )
        self.right = (self.predictions.true == chosen).all(axis=1)
        provenance = classifier.provenance
        self.seen = provenance.trained_on(texts) if provenance else np.zeros(len(texts), bool)

    @property
    def metric(self) -> str:
        expected = self.baseline.expected
        return expected.metric if expected else headline_metric(self.classifier.multilabel)

    def metrics(self) -> dict[str, float]:
        said = self.predictions
        metrics = compute_metrics(said) | group_metrics(said, np.ones(len(said.ids)))
        metrics |= {"test_documents": len(said.ids), "test_texts_in_train": float(self.seen.mean())}
        if expected := self.baseline.expected:
            metrics[f"expected_{self.metric}"] = expected.scores[self.metric][0]
        if self.accepted is not None:
            metrics["coverage"] = float(self.accepted.mean())
            metrics["accepted_precision"] = float(
                self.right[self.accepted].sum() / max(self.accepted.sum(), 1)
            )
        return metrics

    def data_check(self) -> dict[str, Any]:
        """As a fit's, so that reports read both alike."""
        documents, sizes = len(self.seen), self.baseline.class_sizes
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
            "test_texts_in_train": float(self.seen.mean()),
        }

    def conclusions(self) -> tuple[str, list[str]]:
        """The outcome in a word, and every finding. The earlier score was on unseen texts too."""
        overlap = [findings.overlap_finding(int(self.seen.sum()), len(self.seen))] * bool(
            self.seen.any()
        )
        if self.seen.all():
            return findings.UNKNOWN, overlap
        expected = self.baseline.expected
        before = expected.scores[self.metric] if expected else None
        outcome, sentence = findings.score_finding(self.metric, before, self._score())
        return outcome, [sentence, *self._on_abstaining(), *self._on_classes(), *overlap]

    @cached_property
    def _unseen(self) -> Predictions:
        said, rows = self.predictions, np.flatnonzero(~self.seen)
        arrays = {
            key: getattr(said, key)[rows] for key in ("true", "predicted", "scores", "groups")
        }
        return replace(said, ids=[said.ids[row] for row in rows], texts=[], **arrays)

    def _score(self) -> Bounded:
        tallies, metric = [Tally.of(self._unseen)], self.metric
        draws = bootstrap(tallies, [metric])[metric]
        evidence = Evidence.of(tallies, [metric])[metric]
        return draws.estimate, *score_bounds(draws.estimate, evidence, draws)

    def _on_abstaining(self) -> list[str]:
        abstention, expected = self.classifier.abstention, self.baseline.expected
        if abstention is None or self.accepted is None:
            return []
        accepted, precision = self.accepted & ~self.seen, None
        if accepted.any():
            assert self.predictions.groups is not None
            evidence = Evidence.of_share(self.right[accepted], self.predictions.groups[accepted])
            share = float(self.right[accepted].mean())
            precision = share, *score_bounds(share, evidence)
        coverage, usual = accepted[~self.seen].mean(), expected.coverage if expected else None
        return [findings.abstention_finding(coverage, usual, precision, abstention.precision)]

    def _on_classes(self) -> list[str]:
        said, baseline, unseen = self.predictions, self.baseline, self._unseen
        sizes = dict(zip(said.classes, said.true.sum(axis=0).tolist(), strict=True))
        new = sorted(sizes.keys() - set(self.classifier.classes), key=lambda it: (-sizes[it], it))
        assert said.groups is not None
        unit_size = float(group_sizes(said.groups).mean())
        shares = shifts(
            {name: (size, baseline.documents) for name, size in baseline.class_sizes.items()},
            {name: (size, len(said.ids)) for name, size in sizes.items()},
            unit_size,
        )
        hits, support = (unseen.true & unseen.predicted).sum(axis=0), unseen.true.sum(axis=0)
        recalls = shifts(
            baseline.expected.recalls if baseline.expected else {},
            {name: (hits[k], support[k]) for k, name in enumerate(said.classes)},
            unit_size,
        )
        fallen = [shift for shift in recalls if shift.now < shift.before]
        return findings.class_findings({name: sizes[name] for name in new}, shares, fallen)
