"""Predictions for training documents, each from a model that did not see that document.

They serve tuning, thresholds, calibration, abstention and the audit of labels.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.config.settings import Settings
from pipeline.corpora.pool import apart_from
from pipeline.corpora.splits import Split
from pipeline.evaluation.thresholds import best_threshold
from pipeline.training.dataset import Dataset
from pipeline.training.fit import fit_classifier
from pipeline.training.teaching import fit_taught


class HeldOut(NamedTuple):
    rows: np.ndarray  # of the training documents
    # These have the shape (rows, classes). A class that the fold's model never saw scores NaN.
    true: np.ndarray
    scores: np.ndarray
    chosen: np.ndarray

    @classmethod
    def joined(cls, folds: Iterable["HeldOut"]) -> "HeldOut":
        return cls(*map(np.concatenate, zip(*folds, strict=True)))

    def best_thresholds(self) -> np.ndarray:
        columns = zip(self.true.T, self.scores.T, self.chosen.T, strict=True)
        return np.array([best_threshold(*column) for column in columns])


class Fold:
    """A part of the training documents held out, with a vocabulary from the rest alone."""

    def __init__(
        self, settings: Settings, training: Dataset, split: Split, pool: Dataset | None = None
    ) -> None:
        self.settings, self.rows, self.classes = settings, split.test, training.corpus.classes
        self.rest, self.held = training.rows(split.train), training.rows(split.test)
        self.featurizer = self.rest.fit_featurizer(settings.features)
        self.X = self.rest.model_input(self.featurizer)
        self.X_held = self.held.model_input(self.featurizer)
        scored, by_time = self.held.corpus.documents, settings.split.by_time
        self.pool = pool and pool.rows(apart_from(scored, pool.corpus.documents, by_time))

    def fit(self, changes: dict[str, Any], like: Classifier | None = None) -> Classifier:
        if self.settings.pool:
            return fit_taught(self.settings, self.rest, changes, self.pool, like=like)
        unlabelled = self.pool.model_input(self.featurizer) if self.pool else None
        data = self.rest.corpus, self.featurizer, self.X
        return fit_classifier(
            self.settings, *data, changes, unlabelled, like=like, all_classes=len(self.classes)
        )

    def predict(self, classifier: Classifier) -> HeldOut:
        is_ours = classifier.featurizer is self.featurizer
        X = self.X_held if is_ours else self.held.model_input(classifier.featurizer)
        true = self.held.corpus.targets(self.classes)
        return HeldOut(self.rows, true, *classifier.decide(X, self.classes))
