"""A run's settings fitted to all of its labelled documents, and judged on held-out folds.

Each fit is cached, so that trying another `precision`, or going on after a fault, repeats none.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.dataset import Dataset, raw_input
from pipeline.classifier.familiarity import fit_familiarity
from pipeline.classifier.fitting import fit_classifier
from pipeline.classifier.held_out import Fold, HeldOut
from pipeline.classifier.state import load_state, save_state
from pipeline.classifier.storage import load_classifier, save_classifier
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import Split, by_time, latest_of_training
from pipeline.digests import digest
from pipeline.disk import sealed_folder, still_sound
from pipeline.errors import PipelineError
from pipeline.folds import blocks_of_neighbours, held_out, make_folds
from pipeline.groups import joined
from pipeline.sources import source_digest
from pipeline.stages import Folders
from pipeline.stages.download import data_digest, read_corpus
from pipeline.stages.identity import identify
from pipeline.stages.tokenize import read_counts
from pipeline.sweep.locks import exclusive
from pipeline.terminal import say

FOLDS = 5


@dataclass(frozen=True)
class Refit:
    settings: Settings
    changes: dict[str, Any]  # tuned values
    folders: Folders  # as far as `tokenize`

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset(read_corpus(self.folders.download), read_counts(self.folders.tokenize))

    @cached_property
    def units(self) -> np.ndarray:
        """Equal for copies, near-copies and one group's documents."""
        near = np.load(self.folders.tokenize / "near_copies.npy")
        return joined(self.dataset.corpus.groups(), near)

    @cached_property
    def classifier(self) -> Classifier:
        def fit(out: Path) -> None:
            corpus, features = self.dataset.corpus, self.settings.features
            say(f"Fitting on all {len(corpus.documents):,} documents.")
            featurizer = self.dataset.fit_featurizer(features)
            X = self.dataset.model_input(featurizer)
            save_classifier(fit_classifier(self.settings, corpus, featurizer, X, self.changes), out)

        return load_classifier(self._cached("all", fit), self.settings.n_jobs)

    def splits(self, enough: int) -> list[Split]:
        """As many as it takes to hold out `enough` documents, or all that there are."""
        corpus = self.dataset.corpus
        if self.settings.split.by_time:
            latest = by_time(corpus, 1 / FOLDS)
            splits = [latest, latest_of_training(corpus, latest, 1 / (FOLDS - 1))]
        else:
            # Neighbours in a file are often alike, and new documents will be nobody's neighbours.
            fold_of = make_folds(corpus.targets(), self.units, blocks_of_neighbours(FOLDS))
            rows = np.arange(len(fold_of))
            splits = [Split(np.delete(rows, held), held) for held in held_out(fold_of, enough)]
        if not (splits := [split for split in splits if _can_teach(corpus.subset(split.train))]):
            raise PipelineError("There are too few distinct documents to hold any out. Add more.")
        return splits

    def held_out(self, splits: list[Split]) -> tuple[HeldOut, np.ndarray]:
        """The folds' predictions, and how familiar each text was to the model that made them."""
        folds, familiarity = [], []
        for number, split in enumerate(splits, 1):
            predict = partial(self._predict, split, f"{number} of {len(splits)}")
            *arrays, values = load_state(self._cached(f"fold {number}", predict))
            folds.append(HeldOut(*arrays))
            familiarity.append(values)
        return HeldOut.joined(folds), np.concatenate(familiarity)

    def _predict(self, split: Split, place: str, out: Path) -> None:
        like = self.classifier
        say(f"Fitting again without {len(split.test):,} documents, to judge its scores: {place}.")
        fold = Fold(self.settings, self.dataset, split)
        classifier, familiarity = fold.fit(self.changes, like), np.zeros(len(split.test))
        if measure := fit_familiarity(classifier.estimator, classifier.tokenizer, fold.rest):
            familiarity = measure.of(list(raw_input(fold.held)), classifier.estimator)
        save_state([*fold.predict(classifier), familiarity], out)

    def _cached(self, name: str, compute: Callable[[Path], None]) -> Path:
        path = self.settings.output_dir / "cache/refit" / digest(self._key, name)
        with exclusive(path):
            if not still_sound(path):
                with sealed_folder(path) as out:
                    compute(out)
        return path

    @cached_property
    def _key(self) -> str:
        fit = identify(self.settings, data_digest(self.folders.download)).fit
        return digest(fit, self.changes, source_digest([__name__]))


def _can_teach(corpus: Corpus) -> bool:
    return len({document.labels for document in corpus.documents}) > 1
