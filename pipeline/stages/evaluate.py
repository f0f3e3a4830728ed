"""Stage 5: score the test side, once, and write everything that a run logs."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy import sparse

from pipeline.classifier.classifier import Classifier
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import RANKING, compute_metrics, group_metrics, overall_scores
from pipeline.evaluation.predictions import Predictions
from pipeline.models.base.scores import gives_probabilities, own_threshold
from pipeline.report import figures
from pipeline.stages import Folders
from pipeline.stages.split import read_side
from pipeline.stages.tfidf import read_test_groups
from pipeline.stages.train import read_classifier
from pipeline.training import spec
from pipeline.utils.disk import read_json, write_json


def evaluate(settings: Settings, folders: Folders, out: Path) -> None:
    classifier = read_classifier(settings, folders)
    corpus = read_side(folders, "test")
    X = _test_input(classifier, corpus, folders)
    fit, check = read_json(folders.train / "fit.json"), read_json(folders.tfidf / "data_check.json")
    groups, straddling = read_test_groups(folders.tfidf)
    predictions = _predict(classifier, corpus, X, groups)

    predictions.save(out / "predictions.parquet")
    predictions.save_csv(out / "predictions.csv")
    scores = compute_metrics(predictions)
    write_json(
        out / "metrics.json",
        scores | _context(predictions, check, fit) | group_metrics(predictions, straddling),
    )
    shutil.copyfile(folders.tfidf / "data_check.json", out / "data_check.json")
    for file in (folders.train / spec.FILE, *folders.train.glob("*.txt")):  # a tree, hidden nodes
        shutil.copyfile(file, out / file.name)
    values = spec.portable(settings)
    del values["output_dir"]
    config = yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
    (out / "config.yaml").write_text(config, "utf-8")
    if classifier.thresholds is not None:
        cuts = np.nan_to_num(classifier.thresholds, nan=own_threshold(classifier.estimator))
        thresholds = zip(classifier.classes, cuts.tolist(), strict=True)
        write_json(out / "thresholds.json", dict(thresholds))

    title = f"{settings.choices.model} on {settings.data_name}"
    figures.draw_run(predictions, fit["history"], title, out / "figures")
    if corpus.numeric and X.shape[1] == 2:
        path = out / "figures/decision_boundary.png"
        figures.decision_boundary(
            lambda grid: classifier.decide(grid)[1], X, predictions, title, path
        )


def _test_input(classifier: Classifier, corpus: Corpus, folders: Folders) -> Any:
    if classifier.featurizer and not classifier.self_training:  # whose vocabulary is its own
        return sparse.load_npz(folders.tfidf / "test.npz")
    return classifier.encode(corpus.inputs)


def _predict(classifier: Classifier, corpus: Corpus, X: Any, groups: np.ndarray) -> Predictions:
    scores, chosen = classifier.decide(X)
    if np.isnan(scores).any():
        raise PipelineError("The model's scores are not numbers. Check its settings.")
    probabilities = gives_probabilities(classifier.estimator)
    return Predictions.of(corpus, classifier.classes, scores, chosen, probabilities, groups)


def _context(
    predictions: Predictions, check: dict[str, Any], fit: dict[str, Any]
) -> dict[str, float]:
    """Sizes, steps, and the scores of always answering the largest training class."""
    largest = np.argmax([check["classes"][name]["train"] for name in predictions.classes])
    majority = np.zeros_like(predictions.true)
    majority[:, largest] = True
    baseline = overall_scores(predictions.true, majority)
    return {
        **{key: check[key] for key in ("train_documents", "test_documents", "test_rows_in_train")},
        **{f"majority_{key}": baseline[key] for key in RANKING},
        **({"sgd_steps": fit["sgd_steps"]} if fit["sgd_steps"] else {}),
    }
