"""Stage 4: tune if asked, then fit and save the classifier. No test document reaches it."""

import time
from pathlib import Path

from pipeline.classifier.checkpoints import Checkpoints
from pipeline.classifier.dataset import Dataset
from pipeline.classifier.describe import training_record
from pipeline.classifier.fitting import fit_classifier
from pipeline.classifier.state import load_state
from pipeline.classifier.storage import save_classifier
from pipeline.classifier.tuning import Tuning, tune
from pipeline.config.settings import Settings
from pipeline.files import write_json
from pipeline.stages import Folders
from pipeline.stages.tfidf import read_side, read_split
from pipeline.stages.tokenize import read_counts


def train(settings: Settings, folders: Folders, out: Path) -> None:
    started = time.time()
    corpus, X = read_side(folders, "train")
    featurizer = load_state(folders.tfidf / "featurizer")
    checkpoints = Checkpoints(folders.checkpoints)
    wants_tuning = settings.tune or settings.tuning.thresholds
    tuning = Tuning(**checkpoints.get("tuning") or {})
    if wants_tuning and checkpoints.get("tuning") is None:
        counts = read_counts(folders.tokenize).rows(read_split(folders.tfidf).train)
        tuning = tune(settings, Dataset(corpus, counts))
        checkpoints.keep("tuning", vars(tuning))  # under a time budget, another search may differ

    checkpoints.start_clock()
    classifier = fit_classifier(settings, corpus, featurizer, X, tuning.changes, checkpoints)
    fit = {"started": started, "seconds": checkpoints.seconds()}
    classifier.thresholds = tuning.thresholds

    save_classifier(classifier, out / "classifier", folders.checkpoints)
    tuned = {"tuned": tuning.changes, "trials": tuning.trials}
    write_json(out / "fit.json", fit | tuned | training_record(classifier))
