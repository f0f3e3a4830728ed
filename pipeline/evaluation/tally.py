"""Predictions as counts per document, so that scoring a resample is one matrix product."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import PER_CLASS, Totals, find_metric, metric_name
from pipeline.evaluation.predictions import Predictions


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
        """The metric for each column of summed counts."""
        hits, support, called = totals[:-2].reshape(3, len(self.classes), -1)
        counts, scorer = Totals(hits, support, called, *totals[-2:]), find_metric(metric)
        if not scorer.per_class:
            return scorer.score(counts)
        if metric not in self.class_of:
            raise PipelineError(f"There is no metric {metric!r}: these runs lack that class.")
        return scorer.score(counts.of_class(self.class_of[metric]))

    def lacks_class(self, totals: np.ndarray, metric: str) -> np.ndarray:
        """Which columns hold no document of the metric's class, and so say nothing about it."""
        if metric not in self.class_of:
            return np.zeros(totals.shape[1], dtype=bool)
        return totals[len(self.classes) + self.class_of[metric]] == 0
