"""Stage 4: tune if asked, then fit and save the classifier. No test document reaches it."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.config.settings import Settings, flatten
from pipeline.corpora.class_list import ClassList
from pipeline.persistence.checkpoints import Checkpoints, FitClock
from pipeline.persistence.paths import use_vector_cache
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.report.overview import FILE as OVERVIEW
from pipeline.stages import Folders
from pipeline.stages.split import read_hidden_classes, read_pool
from pipeline.stages.tfidf import read_training
from pipeline.training.building import reads_pool
from pipeline.training.dataset import Dataset
from pipeline.training.describe import (
    class_overview,
    columns_in_words,
    readable_forms,
    rule_in_words,
    training_record,
    with_word_profile,
)
from pipeline.training.fit import fit
from pipeline.training.spec import Spec
from pipeline.training.tuning import Trial, tune
from pipeline.utils.disk import write_json
from pipeline.utils.terminal import say

SAMPLE = 100  # documents, on which a plug-in shows whether it needs a path
TIMING = "timing.json"  # the one file that differs between two runs of the same fit


def train(spec: Spec, folders: Folders, out: Path) -> None:
    started = time.time()
    training, pool = read_documents(spec, folders)
    trials: list[Trial] = []
    if spec.tune:
        kept = Checkpoints(folders.checkpoints)
        if not (tuning := kept.get("tuning")):  # under a time budget, a second search might differ
            kept.keep("tuning", tuning := tune(spec, training, pool))
        best_params, trials = tuning
        spec = spec.with_tuned(best_params)

    clock = FitClock(folders.checkpoints / "seconds.json")
    checkpoints = Checkpoints(folders.checkpoints / "fit", clock)
    classifier = fit(spec, training, pool, checkpoints)
    timing = {"started": started, "seconds": clock.seconds()}
    write_json(out / TIMING, timing | {"trials": [trial["seconds"] for trial in trials]})
    classifier = with_word_profile(classifier, training, pool)
    if classifier.self_training:
        say(classifier.self_training.in_words())
    if classifier.column_encoder:
        say(columns_in_words(classifier.column_encoder))
    if classifier.decision_rule:
        say(rule_in_words(classifier))

    sample = training.rows(np.arange(0, len(training), len(training) // SAMPLE + 1)).encoded(None)
    save_classifier(
        classifier, out / "classifier", checkpoints.folder, sample if training else None
    )
    if pool and not training:
        write_json(out / OVERVIEW, class_overview(classifier, pool.encoded(None)))
    spec.as_fitted(classifier).save(out)
    for name, text in readable_forms(classifier, training).items():
        (out / name).write_text(text, "utf-8")
    untimed = [{"params": trial["params"], "scores": trial["scores"]} for trial in trials]
    write_json(out / "fit.json", {"trials": untimed} | training_record(classifier))


def read_classifier(settings: Settings, folders: Folders) -> Classifier:
    classifier = load_classifier(folders.train / "classifier", settings.n_jobs)
    for key, value in flatten(settings.model).items():
        if key.rpartition(".")[2] == "cache" and isinstance(value, str):
            use_vector_cache(classifier.estimator, value)
    return classifier


def read_documents(spec: Spec, folders: Folders) -> tuple[Dataset, Dataset | None]:
    """The training side, and the pool if the model can learn from one."""
    training = read_training(spec, folders)
    reads_names = not training.corpus.class_list and (spec.pool or not training)
    if reads_names and (known := read_hidden_classes(folders)) != training.corpus.classes:
        training.corpus = replace(training.corpus, class_list=ClassList(known))
    if not reads_pool(spec):
        return training, None
    pool = replace(training.corpus, documents=read_pool(folders))
    return training, Dataset.of(pool, spec.tokenizer)
