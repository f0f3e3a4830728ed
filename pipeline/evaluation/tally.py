"""Predictions as counts per document, so that scoring a resample is one matrix product."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pipeline.evaluation.metrics import metric_name
from pipeline.evaluation.predictions import Predictions

OVERALL = ("micro_precision", "micro_recall", "micro_f1", "macro_f1", "accuracy")
PER_CLASS = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Tally:
    classes: list[str]
    # One column per id, in sorted order. The rows are every class's hits, then its support, then
    # how often it was called, and last the exact matches and the test rows.
    counts: sparse.csr_array

    @classmethod
    def of(cls, predictions: Predictions) -> "Tally":
        """Rows that share an id are added up: they are one document and are resampled as one."""
        true, called = predictions.true, predictions.predicted
        exact = (true == called).all(axis=1)
        table = np.column_stack([true & called, true, called, exact, np.ones_like(exact)])
        rows, kinds = np.nonzero(table)
        ids, document = np.unique(predictions.ids, return_inverse=True)
        cells = (kinds.astype(np.int32), document[rows].astype(np.int32))
        shape = (table.shape[1], len(ids))
        counts = sparse.csr_array((np.ones(len(rows), np.float32), cells), shape)
        return cls(predictions.classes, counts)

    @cached_property
    def totals(self) -> np.ndarray:
        return self.counts.sum(axis=1)[:, None]

    @cached_property
    def class_of(self) -> dict[str, int]:
        """The class number behind each per-class metric."""
        names = enumerate(map(metric_name, self.classes))
        return {f"{kind}/{name}": k for k, name in names for kind in PER_CLASS}

    def score(self, totals: np.ndarray, metric: str) -> np.ndarray:
        """A metric of `compute_metrics` for each column of summed counts."""
        if metric == "accuracy":
            return _ratio(totals[-2], totals[-1])
        by_class = totals[:-2].reshape(3, len(self.classes), -1)
        if metric == "macro_f1":
            hits, support, called = by_class
            occurring = (support + called > 0).sum(axis=0)
            return _ratio(_ratio(2 * hits, support + called).sum(axis=0), occurring)
        if metric in self.class_of:
            kind = metric.partition("/")[0]
            hits, support, called = by_class[:, self.class_of[metric]]
        else:
            kind = metric.removeprefix("micro_")
            hits, support, called = by_class.sum(axis=1)
        if kind == "f1":
            return _ratio(2 * hits, support + called)
        return _ratio(hits, support if kind == "recall" else called)

    def lacks_class(self, totals: np.ndarray, metric: str) -> np.ndarray:
        """Which columns hold no document of the metric's class, and so say nothing about it."""
        if metric not in self.class_of:
            return np.zeros(totals.shape[1], dtype=bool)
        return totals[len(self.classes) + self.class_of[metric]] == 0


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, np.maximum(bottom, 1), dtype=np.float64)
