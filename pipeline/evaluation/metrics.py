"""The one table of metrics, which runs, tuning, comparisons and reports all read.

A metric of decisions is a function of counts, so that scoring thousands of resamples is one array
step. A ratio with nothing to divide by counts as 0.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.errors import PipelineError
from pipeline.evaluation import score_quality
from pipeline.evaluation.predictions import Predictions


class Totals(NamedTuple):
    """Counts over test documents. Any further axis, such as one of resamples, is kept in scores."""

    hits: np.ndarray  # these three have a row per class
    support: np.ndarray
    predicted: np.ndarray
    exact: np.ndarray  # documents with every label right
    documents: np.ndarray
    invalid: np.ndarray | int = 0  # answers that name no class; each is one wrong label

    @classmethod
    def of(
        cls, true: np.ndarray, predicted: np.ndarray, invalid: np.ndarray | None = None
    ) -> "Totals":
        hits, support, given = (side.sum(axis=0) for side in (true & predicted, true, predicted))
        invalid = np.zeros(len(true), bool) if invalid is None else invalid
        exact = ((true == predicted).all(axis=1) & ~invalid).sum()
        return cls(hits, support, given, exact, np.array(len(true)), invalid.sum())

    def of_class(self, number: int) -> "Totals":
        rows = slice(number, number + 1)
        parts = self.hits[rows], self.support[rows], self.predicted[rows]
        return Totals(*parts, self.exact, self.documents)


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    score: Callable[[Totals], np.ndarray]
    trials: Callable[[Totals], np.ndarray] | None = None  # what it is a share of, if it is one
    higher_is_better: bool = True
    per_class: bool = False  # logged as NAME/CLASS
    ranks: bool = False  # a choice for `metric=`

    def merit(self, value: float) -> float:
        """A score or a difference of scores, signed so that more is better."""
        return value if self.higher_is_better else -value


@dataclass(frozen=True)
class ScoreMetric:
    """One that judges the scores themselves. It is logged and shown, but not tested."""

    name: str
    title: str
    score: Callable[[Predictions], float]
    higher_is_better: bool
    needs_probabilities: bool


def _predicted(totals: Totals) -> np.ndarray:
    return totals.predicted.sum(axis=0) + totals.invalid


def _support(totals: Totals) -> np.ndarray:
    return totals.support.sum(axis=0)


def _support_and_predicted(totals: Totals) -> np.ndarray:
    return (_support(totals) + _predicted(totals)) / 2


def _precision(totals: Totals) -> np.ndarray:
    return _ratio(totals.hits.sum(axis=0), _predicted(totals))


def _recall(totals: Totals) -> np.ndarray:
    return _ratio(totals.hits.sum(axis=0), _support(totals))


def _f1(totals: Totals) -> np.ndarray:
    return _ratio(2 * totals.hits.sum(axis=0), _support(totals) + _predicted(totals))


def _macro_f1(totals: Totals) -> np.ndarray:
    """Over the classes that occur in the test set or in the predictions."""
    mentions = totals.support + totals.predicted
    return _ratio(_ratio(2 * totals.hits, mentions).sum(axis=0), (mentions > 0).sum(axis=0))


def _accuracy(totals: Totals) -> np.ndarray:
    return _ratio(totals.exact, totals.documents)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, np.maximum(bottom, 1), dtype=np.float64)


METRICS = {
    metric.name: metric
    for metric in [
        Metric("micro_f1", "micro-F1", _f1, _support_and_predicted, ranks=True),
        Metric("micro_precision", "micro-precision", _precision, _predicted),
        Metric("micro_recall", "micro-recall", _recall, _support),
        Metric("macro_f1", "macro-F1", _macro_f1, ranks=True),
        Metric("accuracy", "accuracy", _accuracy, lambda totals: totals.documents, ranks=True),
        Metric("precision", "precision", _precision, _predicted, per_class=True),
        Metric("recall", "recall", _recall, _support, per_class=True),
        Metric("f1", "F1", _f1, _support_and_predicted, per_class=True),
    ]
}
SCORE_METRICS = {
    name: ScoreMetric(name, title, getattr(score_quality, name), higher, needs_probabilities)
    for name, title, higher, needs_probabilities in [
        ("macro_average_precision", "macro average precision", True, False),
        ("log_loss", "log-loss", False, True),
        ("calibration_error", "calibration error", False, True),
    ]
}
OVERALL = [name for name, metric in METRICS.items() if not metric.per_class]
PER_CLASS = [name for name, metric in METRICS.items() if metric.per_class]
RANKING = [name for name, metric in METRICS.items() if metric.ranks]


def is_metric(name: str) -> bool:
    kind, slash, _ = name.partition("/")
    return kind in METRICS and METRICS[kind].per_class == bool(slash)


def find_metric(name: str) -> Metric:
    """By its logged name, such as macro_f1 or recall/earn."""
    if not is_metric(name):
        known = [*OVERALL, *(f"{kind}/CLASS" for kind in PER_CLASS)]
        raise PipelineError(f"There is no metric {name!r}. The metrics are {', '.join(known)}.")
    return METRICS[name.partition("/")[0]]


def check_ranking(name: str | None) -> None:
    if name is not None and name not in RANKING:
        raise PipelineError(f"metric={name} is not allowed. Choose one of {', '.join(RANKING)}.")


def headline_metric(multilabel: bool) -> str:
    """With one label per document the two are equal, and accuracy is the usual name."""
    return "micro_f1" if multilabel else "accuracy"


def as_agreement(metrics: dict[str, float]) -> dict[str, float]:
    """Under the names that are logged where another system's answers stood in for the labels."""

    def renamed(name: str) -> str:
        if not name.startswith((*METRICS, *SCORE_METRICS, "majority_", "parent_")):
            return name
        return re.sub(r"^agreement_accuracy", "agreement", f"agreement_{name}")

    return {renamed(name): value for name, value in metrics.items()}


def usual_names(metrics: dict[str, float]) -> dict[str, float]:
    """The reverse of `as_agreement`, since agreement is compared like any score."""
    return {
        "accuracy" if name == "agreement" else name.removeprefix("agreement_"): value
        for name, value in metrics.items()
    }


def overall_scores(
    true: np.ndarray, predicted: np.ndarray, invalid: np.ndarray | None = None
) -> dict[str, float]:
    totals = Totals.of(true, predicted, invalid)
    return {name: float(METRICS[name].score(totals)) for name in OVERALL}


def compute_metrics(predictions: Predictions) -> dict[str, float]:
    """Every metric under its logged name, and each class's number of test documents."""
    true, predicted = predictions.true, predictions.predicted
    scores = overall_scores(true, predicted, predictions.invalid)
    totals = Totals.of(true, predicted)
    for number, name in enumerate(map(metric_name, predictions.classes)):
        for kind in PER_CLASS:
            scores[f"{kind}/{name}"] = float(METRICS[kind].score(totals.of_class(number)))
        scores[f"support/{name}"] = float(totals.support[number])
    for metric in SCORE_METRICS.values():
        if predictions.probabilities or not metric.needs_probabilities:
            scores[metric.name] = metric.score(predictions)
    return scores


def group_metrics(predictions: Predictions, straddling: np.ndarray) -> dict[str, float]:
    """What the t-test over splits needs to know of groups, so that it reads no predictions.

    `straddling` says of each row by what factor near-copies, on either side, enlarge its group.
    """
    wrong = ~predictions.right
    sizes = np.bincount(predictions.units())
    return {
        "test_groups": float(sizes.sum() ** 2 / (sizes @ sizes)),
        "copies_per_mistake": float(straddling[wrong].mean()) if wrong.any() else 1.0,
    }


def metric_name(label: str) -> str:
    """The label, or a stand-in that MLflow accepts and that no other label shares."""
    if re.fullmatch(r"\w[\w .\-]{0,99}", label):
        return label
    readable = re.sub(r"[^\w\-]+", "_", label)[:60]
    return f"{readable}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"
