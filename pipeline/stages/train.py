"""Stage 4: tune if asked, then fit and save the classifier. No test document reaches it."""

import time
from dataclasses import replace
from pathlib import Path

from pipeline.classifier.checkpoints import Checkpoints, FitClock
from pipeline.classifier.dataset import Dataset
from pipeline.classifier.describe import training_record
from pipeline.classifier.fitting import fit_classifier
from pipeline.classifier.provenance import Provenance
from pipeline.classifier.state import load_state
from pipeline.classifier.storage import save_classifier
from pipeline.classifier.tuning import Tuning, tune
from pipeline.config.estimators import build_estimator
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.disk import write_json
from pipeline.models.protocol import asks_for
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus
from pipeline.stages.tfidf import read_rows, read_side
from pipeline.stages.tokenize import read_counts


def train(settings: Settings, folders: Folders, out: Path) -> None:
    started = time.time()
    corpus, X = read_side(folders, "train")
    featurizer = load_state(folders.tfidf / "featurizer")
    pool = _unlabelled(settings, folders)
    tuning = _tuning(settings, folders, corpus, pool)

    clock = FitClock(folders.checkpoints / "seconds.json")
    checkpoints = Checkpoints(folders.checkpoints / "fit", clock)
    unlabelled = pool.model_input(featurizer) if pool else None
    classifier = fit_classifier(
        settings, corpus, featurizer, X, tuning.changes, unlabelled, checkpoints
    )
    fit = {"started": started, "seconds": clock.seconds()}
    classifier.thresholds = tuning.thresholds
    classifier.provenance = Provenance.of(corpus, settings.choices.model)

    save_classifier(classifier, out / "classifier", checkpoints.folder)
    tuned = {"tuned": tuning.changes, "trials": tuning.trials}
    write_json(out / "fit.json", fit | tuned | training_record(classifier))


def _unlabelled(settings: Settings, folders: Folders) -> Dataset | None:
    rows = read_rows(folders.tfidf, "unlabelled")
    if not len(rows) or not asks_for(build_estimator(settings), "unlabelled"):
        return None
    corpus = read_corpus(folders.download, rows)
    corpus.documents = [replace(document, labels=()) for document in corpus.documents]
    return Dataset(corpus, read_counts(folders.tokenize).rows(rows))


def _tuning(settings: Settings, folders: Folders, corpus: Corpus, pool: Dataset | None) -> Tuning:
    if not (settings.tune or settings.tuning.thresholds):
        return Tuning()
    checkpoints = Checkpoints(folders.checkpoints)
    if kept := checkpoints.get("tuning"):  # under a time budget, a second search might differ
        return Tuning(**kept)
    counts = read_counts(folders.tokenize).rows(read_rows(folders.tfidf, "train"))
    tuning = tune(settings, Dataset(corpus, counts), pool)
    checkpoints.keep("tuning", vars(tuning))
    return tuning
