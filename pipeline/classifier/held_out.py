"""Predictions for training documents, each from a model that did not see that document.

They serve tuning, thresholds, calibration and abstention.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.dataset import Dataset
from pipeline.classifier.fitting import fit_classifier
from pipeline.config.settings import Settings
from pipeline.corpora.splits import Split
from pipeline.evaluation.thresholds import best_threshold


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
        rest, held = training.rows(split.train), training.rows(split.test)
        self.settings, self.rows, self.classes = settings, split.test, training.corpus.classes
        self.rest, self.held = rest.corpus, held.corpus
        self.featurizer = rest.fit_featurizer(settings.features)
        self.X, self.X_held = rest.model_input(self.featurizer), held.model_input(self.featurizer)
        self.unlabelled = pool.model_input(self.featurizer) if pool else None

    def fit(self, changes: dict[str, Any], like: Classifier | None = None) -> Classifier:
        return fit_classifier(
            self.settings, self.rest, self.featurizer, self.X, changes, self.unlabelled, like=like
        )

    def predict(self, classifier: Classifier) -> HeldOut:
        true = self.held.targets(self.classes)
        return HeldOut(self.rows, true, *classifier.decide(self.X_held, self.classes))
