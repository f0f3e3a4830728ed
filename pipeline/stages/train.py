"""Stage 4: tune if asked, then fit and save the classifier. No test document reaches it."""

import time
from dataclasses import replace
from pathlib import Path

from pipeline.classifier.provenance import Provenance
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.persistence.checkpoints import Checkpoints, FitClock
from pipeline.persistence.state import load_state
from pipeline.persistence.storage import save_classifier
from pipeline.stages import Folders
from pipeline.stages.tfidf import read_pool, read_rows, read_side
from pipeline.stages.tokenize import read_counts
from pipeline.training.building import reads_pool
from pipeline.training.dataset import Dataset
from pipeline.training.describe import training_record
from pipeline.training.fit import fit_classifier
from pipeline.training.teaching import fit_taught
from pipeline.training.tuning import Tuning, tune
from pipeline.utils.disk import write_json
from pipeline.utils.terminal import say


def train(settings: Settings, folders: Folders, out: Path) -> None:
    started = time.time()
    corpus, X = read_side(folders, "train")
    pool = _pool(settings, folders, corpus)
    tuning = _tuning(settings, folders, corpus, pool)

    clock = FitClock(folders.checkpoints / "seconds.json")
    checkpoints = Checkpoints(folders.checkpoints / "fit", clock)
    if settings.pool:
        training = _with_counts(corpus, folders)
        classifier = fit_taught(settings, training, tuning.changes, pool, checkpoints)
    else:
        featurizer = load_state(folders.tfidf / "featurizer")
        unlabelled = pool.model_input(featurizer) if pool else None
        classifier = fit_classifier(
            settings, corpus, featurizer, X, tuning.changes, unlabelled, checkpoints
        )
    fit = {"started": started, "seconds": clock.seconds()}
    classifier.thresholds = tuning.thresholds
    classifier.provenance = Provenance.of(corpus, settings.choices.model)
    if classifier.lesson:
        say(classifier.lesson.in_words())

    save_classifier(classifier, out / "classifier", checkpoints.folder)
    tuned = {"tuned": tuning.changes, "trials": tuning.trials}
    write_json(out / "fit.json", fit | tuned | training_record(classifier))


def _pool(settings: Settings, folders: Folders, training: Corpus) -> Dataset | None:
    if not reads_pool(settings):
        return None
    return Dataset.counted(replace(training, documents=read_pool(folders)), settings.tokenizer)


def _with_counts(training: Corpus, folders: Folders) -> Dataset:
    return Dataset(training, read_counts(folders.tokenize).rows(read_rows(folders.tfidf, "train")))


def _tuning(settings: Settings, folders: Folders, corpus: Corpus, pool: Dataset | None) -> Tuning:
    if not (settings.tune or settings.tuning.thresholds):
        return Tuning()
    checkpoints = Checkpoints(folders.checkpoints)
    if kept := checkpoints.get("tuning"):  # under a time budget, a second search might differ
        return Tuning(**kept)
    tuning = tune(settings, _with_counts(corpus, folders), pool)
    checkpoints.keep("tuning", vars(tuning))
    return tuning
