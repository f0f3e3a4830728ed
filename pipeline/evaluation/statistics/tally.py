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
    # One column per unit of resampling. The rows are every class's hits, then its support, then
    # how often it was predicted, and last the exact matches, the test rows and the invalid answers.
    counts: sparse.csr_array

    @classmethod
    def of(cls, predictions: Predictions, units: np.ndarray | None = None) -> "Tally":
        """Rows of one unit are added up, so that they are resampled as one."""
        units = predictions.units() if units is None else units
        true, predicted = predictions.true, predictions.predicted
        exact, invalid = predictions.right, predictions.invalid
        last = exact, np.ones_like(exact), np.zeros_like(exact) if invalid is None else invalid
        table = np.column_stack([true & predicted, true, predicted, *last])
        rows, kinds = np.nonzero(table)
        unit = units[np.unique(predictions.ids, return_inverse=True)[1]]
        cells = (kinds.astype(np.int32), unit[rows].astype(np.int32))
        shape = (table.shape[1], units.max() + 1)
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
        hits, support, predicted = totals[:-3].reshape(3, len(self.classes), -1)
        counts, scorer = Totals(hits, support, predicted, *totals[-3:]), find_metric(metric)
        if not scorer.per_class:
            return scorer.score(counts)
        return scorer.score(counts.of_class(self._class_number(metric)))

    def by_unit(self, metric: str) -> Totals:
        """A column per unit, of the metric's class or of all classes together."""
        size = len(self.classes)
        if find_metric(metric).per_class:
            rows = self.counts[self._class_number(metric) + size * np.arange(3)].toarray()
        else:
            rows = np.array([self.counts[k * size : (k + 1) * size].sum(axis=0) for k in range(3)])
        hits, support, predicted = rows[:, None].astype(float)
        totals = Totals(hits, support, predicted, *self._documents)
        return totals.of_class(0) if find_metric(metric).per_class else totals

    @cached_property
    def _documents(self) -> np.ndarray:
        return self.counts[-3:].toarray().astype(float)

    def _class_number(self, metric: str) -> int:
        if metric not in self.class_of:
            raise PipelineError(f"There is no metric {metric!r}: these runs lack that class.")
        return self.class_of[metric]

    def lacks_class(self, totals: np.ndarray, metric: str) -> np.ndarray:
        """Which columns hold no document of the metric's class, and so say nothing about it."""
        if metric not in self.class_of:
            return np.zeros(totals.shape[1], dtype=bool)
        return totals[len(self.classes) + self.class_of[metric]] == 0
