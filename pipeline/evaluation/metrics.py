"""Precision, recall and F1, per class and pooled. An undefined ratio counts as 0."""

import hashlib
import re
from typing import NamedTuple

import numpy as np

from pipeline.evaluation.predictions import Predictions


class ClassScores(NamedTuple):
    """Arrays with one entry per class, or scalars when pooled."""

    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    support: np.ndarray


def class_scores(true: np.ndarray, predicted: np.ndarray) -> ClassScores:
    hits, support, called = (true & predicted).sum(axis=0), true.sum(axis=0), predicted.sum(axis=0)
    return ClassScores(
        precision=hits / np.maximum(called, 1),
        recall=hits / np.maximum(support, 1),
        f1=2 * hits / np.maximum(support + called, 1),
        support=support,
    )


def overall_scores(true: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Macro-F1 averages over the classes that occur in the test set or in the predictions."""
    pooled = class_scores(true.ravel(), predicted.ravel())
    occurring = (true | predicted).any(axis=0)
    f1 = class_scores(true, predicted).f1[occurring]
    return {
        "micro_precision": float(pooled.precision),
        "micro_recall": float(pooled.recall),
        "micro_f1": float(pooled.f1),
        "macro_f1": float(f1.mean()) if len(f1) else 0.0,
        "accuracy": float((true == predicted).all(axis=1).mean()),
    }


def compute_metrics(predictions: Predictions) -> dict[str, float]:
    metrics = overall_scores(predictions.true, predictions.predicted)
    for kind, values in class_scores(predictions.true, predictions.predicted)._asdict().items():
        for name, value in zip(predictions.classes, values, strict=True):
            metrics[f"{kind}/{metric_name(name)}"] = float(value)
    return metrics


def headline_metric(multilabel: bool) -> str:
    """With one label per document the two are equal, and accuracy is the usual name."""
    return "micro_f1" if multilabel else "accuracy"


def metric_name(label: str) -> str:
    """The label, or a stand-in that MLflow accepts and that no other label shares."""
    if re.fullmatch(r"\w[\w .\-]{0,99}", label):
        return label
    readable = re.sub(r"[^\w\-]+", "_", label)[:60]
    return f"{readable}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"


def confusion_matrix(predictions: Predictions) -> np.ndarray:
    """Single-label counts: true classes down, predicted classes across."""
    size = len(predictions.classes)
    cells = predictions.true.argmax(axis=1) * size + predictions.predicted.argmax(axis=1)
    return np.bincount(cells, minlength=size * size).reshape(size, size)


def precision_recall_curve(
    true: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision and recall of `scores >= cut` at each distinct cut, from the highest down."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    hits = np.cumsum(true[order])[ends]
    return hits / (ends + 1), hits / max(true.sum(), 1), scores[order][ends]
