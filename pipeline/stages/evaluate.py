"""Stage 5: score the test side, once, and write everything that a run logs."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy import sparse

from pipeline.classifier.classifier import Classifier
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.errors import PipelineError
from pipeline.evaluation.drift import parent_scores
from pipeline.evaluation.metrics import (
    RANKING,
    as_agreement,
    compute_metrics,
    group_metrics,
    metric_name,
    overall_scores,
)
from pipeline.evaluation.predictions import Predictions
from pipeline.models.base.scores import gives_probabilities, own_threshold
from pipeline.report import figures
from pipeline.report.overview import FILE as OVERVIEW
from pipeline.stages import Folders
from pipeline.stages.split import read_side
from pipeline.stages.tfidf import read_test_groups
from pipeline.stages.train import read_classifier
from pipeline.training import spec
from pipeline.utils.disk import read_json, write_json


def evaluate(settings: Settings, folders: Folders, out: Path) -> None:
    shutil.copyfile(folders.tfidf / "data_check.json", out / "data_check.json")
    corpus, check = read_side(folders, "test"), read_json(out / "data_check.json")
    metrics = {key: check[key] for key in ("train_documents", "test_documents")}
    if settings.compared_answers:
        metrics |= _evaluate_answers(settings, corpus, folders, out)
    else:
        metrics |= _evaluate_model(settings, corpus, folders, out)
    write_json(out / "metrics.json", as_agreement(metrics) if corpus.labelled_by else metrics)
    values = spec.portable(settings)
    del values["output_dir"]
    config = yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
    (out / "config.yaml").write_text(config, "utf-8")


def why_not_compared(column: str, folders: Folders) -> str | None:
    """Why the test side can't score these answers, if it can't."""
    corpus = read_side(folders, "test")
    if corpus.labelled_by == column:
        return f"{column} is not scored: with no labels, it could only agree with itself."
    if not corpus.answers(corpus.answer_columns.index(column), []).is_given.any():
        return f"{column} is not scored: no labelled test document has an answer in it."
    return None


def _evaluate_answers(
    settings: Settings, corpus: Corpus, folders: Folders, out: Path
) -> dict[str, float]:
    """On the test documents that have an answer."""
    classes = list(read_json(out / "data_check.json")["classes"])
    said = corpus.answers(corpus.answer_columns.index(str(settings.compared_answers)), classes)
    (groups, straddling), rows = read_test_groups(folders.tfidf), np.flatnonzero(said.is_given)
    predictions = Predictions.of(corpus, classes, said.chosen, said.chosen, False, groups)
    predictions = replace(predictions, invalid=~said.is_valid).rows(rows)
    return _score(predictions, straddling[rows], {}, settings, out) | {
        "test_documents": len(rows),
        "invalid_answers": float((~said.is_valid[rows]).mean()),
        "missing_answers": float((~said.is_given).mean()),
    }


def _evaluate_model(
    settings: Settings, corpus: Corpus, folders: Folders, out: Path
) -> dict[str, float]:
    classifier, fit = read_classifier(settings, folders), read_json(folders.train / "fit.json")
    for file in (folders.train / spec.FILE, *folders.train.glob("*.txt")):  # a tree, hidden nodes
        shutil.copyfile(file, out / file.name)
    if classifier.thresholds is not None:
        cuts = np.nan_to_num(classifier.thresholds, nan=own_threshold(classifier.estimator))
        thresholds = zip(classifier.classes, cuts.tolist(), strict=True)
        write_json(out / "thresholds.json", dict(thresholds))
    metrics = {"sgd_steps": fit["sgd_steps"]} if fit["sgd_steps"] else {}
    if (folders.train / OVERVIEW).exists():
        overview = read_json(Path(shutil.copyfile(folders.train / OVERVIEW, out / OVERVIEW)))
        metrics |= {f"pool_share/{metric_name(name)}": it["share"] for name, it in overview.items()}
    if not corpus.documents:
        return metrics

    X = _test_input(classifier, corpus, folders)
    groups, straddling = read_test_groups(folders.tfidf)
    predictions = _predict(classifier, corpus, X, groups)
    metrics |= _score(predictions, straddling, fit["history"], settings, out)
    if corpus.numeric and X.shape[1] == 2:
        path = out / "figures/decision_boundary.png"
        figures.decision_boundary(
            lambda grid: classifier.decide(grid)[1], X, predictions, _title(settings), path
        )
    return metrics


def _score(
    predictions: Predictions,
    straddling: np.ndarray,
    history: figures.History,
    settings: Settings,
    out: Path,
) -> dict[str, float]:
    predictions.save(out / "predictions.parquet")
    predictions.save_csv(out / "predictions.csv")
    figures.draw_run(predictions, history, _title(settings), out / "figures")
    metrics = compute_metrics(predictions) | parent_scores(predictions)
    metrics |= _context(predictions, read_json(out / "data_check.json"))
    return metrics | group_metrics(predictions, straddling)


def _title(settings: Settings) -> str:
    return f"{settings.choices.model} on {settings.data_name}"


def _test_input(classifier: Classifier, corpus: Corpus, folders: Folders) -> Any:
    # With a pool, or classes that lack documents, a model's vocabulary is its own.
    if classifier.featurizer and not (classifier.self_training or classifier.class_list):
        return classifier.with_cells(sparse.load_npz(folders.tfidf / "test.npz"), corpus.cells)
    return classifier.encode(corpus.inputs)


def _predict(classifier: Classifier, corpus: Corpus, X: Any, groups: np.ndarray) -> Predictions:
    scores, chosen = classifier.decide(X)
    if np.isnan(scores).any():
        raise PipelineError("The model's scores are not numbers. Check its settings.")
    probabilities = gives_probabilities(classifier.estimator)
    return Predictions.of(corpus, classifier.classes, scores, chosen, probabilities, groups)


def _context(predictions: Predictions, check: dict[str, Any]) -> dict[str, float]:
    """The leak, and the scores of always answering the largest training class."""
    # With no training labels it is the test side's, or the baseline would be too easy to beat.
    side = "train" if check["train_documents"] else "test"
    largest = np.argmax([check["classes"][name][side] for name in predictions.classes])
    majority = np.zeros_like(predictions.true)
    majority[:, largest] = True
    baseline = overall_scores(predictions.true, majority)
    return {
        "test_rows_in_train": check["test_rows_in_train"],
        **{f"majority_{key}": baseline[key] for key in RANKING},
    }
