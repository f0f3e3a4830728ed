"""A run's settings fitted to all of its labelled documents, and judged on held-out folds.

Each fit is cached, so that trying another `precision`, or going on after a fault, repeats none.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.out_of_distribution import fit_familiarity
from pipeline.config.settings import Settings
from pipeline.corpora.pool import anonymous
from pipeline.corpora.splits import Split, by_time, latest_of_training
from pipeline.errors import PipelineError
from pipeline.persistence.state import load_state, save_state
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.splitting.folds import Rule, blocks_of_neighbours, held_out, make_folds, shuffled
from pipeline.splitting.groups import joined
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus, read_unlabelled
from pipeline.stages.identity import identify_on
from pipeline.stages.locks import exclusive
from pipeline.stages.tokenize import read_counts
from pipeline.training.building import reads_pool
from pipeline.training.cross_validation import Fold, HeldOut
from pipeline.training.dataset import Dataset, raw_input
from pipeline.training.fit import fit_dataset
from pipeline.training.teaching import fit_taught
from pipeline.utils.digests import digest
from pipeline.utils.disk import sealed_folder, still_sound
from pipeline.utils.sources import source_digest
from pipeline.utils.terminal import say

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
    def pool(self) -> Dataset | None:
        if not reads_pool(self.settings):
            return None
        documents = anonymous(read_unlabelled(self.folders.download))
        corpus = replace(self.dataset.corpus, documents=documents)
        return Dataset.counted(corpus, self.settings.tokenizer)

    @cached_property
    def units(self) -> np.ndarray:
        """Equal for copies, near-copies and one group's documents."""
        near = np.load(self.folders.tokenize / "near_copies.npy")
        return joined(self.dataset.corpus.groups(), near)

    @cached_property
    def classifier(self) -> Classifier:
        def fit(out: Path) -> None:
            say(f"Fitting on all {len(self.dataset):,} documents.")
            learn = fit_taught if self.settings.pool else fit_dataset
            classifier = learn(self.settings, self.dataset, self.changes, self.pool)
            if classifier.lesson:
                say(classifier.lesson.in_words())
            save_classifier(classifier, out)

        return load_classifier(self._cached("all", fit), self.settings.n_jobs)

    def splits(self, enough: int) -> list[Split]:
        """As many as it takes to hold out `enough` documents, as new ones would be."""
        corpus = self.dataset.corpus
        if self.settings.split.by_time:
            latest = by_time(corpus, 1 / FOLDS)
            return self._usable([latest, latest_of_training(corpus, latest, 1 / (FOLDS - 1))])
        # Neighbours in a file are often alike, and new documents will be nobody's neighbours.
        return self._folds(blocks_of_neighbours(FOLDS), enough)

    def random_folds(self) -> list[Split]:
        """To judge each document's own label, its neighbours are the best evidence there is."""
        return self._folds(shuffled([1] * FOLDS, self.settings.seed), len(self.dataset))

    def held_out(self, splits: list[Split]) -> tuple[HeldOut, np.ndarray]:
        """The folds' predictions, and how familiar each text was to the model that made them."""
        folds, familiarity = [], []
        for number, split in enumerate(splits, 1):
            predict = partial(self._predict, split, f"{number} of {len(splits)}")
            *arrays, values = load_state(self._cached(digest(split.test.tolist()), predict))
            folds.append(HeldOut(*arrays))
            familiarity.append(values)
        return HeldOut.joined(folds), np.concatenate(familiarity)

    def _folds(self, rule: Rule, enough: int) -> list[Split]:
        fold_of = make_folds(self.dataset.corpus.targets(), self.units, rule)
        rows = np.arange(len(fold_of))
        return self._usable([Split(np.delete(rows, it), it) for it in held_out(fold_of, enough)])

    def _usable(self, splits: list[Split]) -> list[Split]:
        if usable := [one for one in splits if self.dataset.corpus.subset(one.train).can_teach]:
            return usable
        raise PipelineError("There are too few distinct documents to hold any out. Add more.")

    def _predict(self, split: Split, place: str, out: Path) -> None:
        like = self.classifier
        say(f"Fitting again without {len(split.test):,} documents, to judge its scores: {place}.")
        fold = Fold(self.settings, self.dataset, split, self.pool)
        classifier, familiarity = fold.fit(self.changes, like), np.zeros(len(split.test))
        if measure := fit_familiarity(classifier.estimator, classifier.tokenizer, fold.rest.corpus):
            familiarity = measure.of(list(raw_input(fold.held.corpus)), classifier.estimator)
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
        fit = identify_on(self.settings, self.folders.download).fit
        return digest(fit, self.changes, source_digest([__name__]))
