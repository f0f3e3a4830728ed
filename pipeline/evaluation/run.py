"""A finished fit, as comparisons and reports see it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pyarrow import ArrowException

from pipeline.corpora.naming import data_name
from pipeline.errors import PipelineError, TrackingError
from pipeline.evaluation.batch import FILE as BATCH
from pipeline.evaluation.batch import Batch
from pipeline.evaluation.metrics import OVERALL, as_agreement, compute_metrics, group_metrics
from pipeline.evaluation.predictions import Predictions
from pipeline.utils.disk import read_json

_TAGS = {"variant", "data_digest", "split_digest", "multilabel"}
_PARAMS = {"model", "data", "split", "seed"}


@dataclass(frozen=True)
class Run:
    id: str
    name: str
    # model, data, split and seed, then every setting under a dotted name such as model.alpha
    params: dict[str, str]
    metrics: dict[str, float]
    # identity, variant (the settings without seeds and fold), data_digest, split_digest, sweep, ...
    tags: dict[str, str]
    artifact: Callable[[str], Path]  # an artifact's local path, fetched if it has to be
    said: Predictions | None = None  # in place of those that it logged; see `scored_on`

    @property
    def data_name(self) -> str:
        return data_name(self.params["data"], *map(self.params.get, ("data.name", "data.path")))

    @property
    def is_evaluation(self) -> bool:
        """Of a saved model on new documents, with no training."""
        return self.tags.get("kind") == "evaluation"

    @property
    def is_scored(self) -> bool:
        """One that had no labels is not."""
        return any(name in self.metrics for name in OVERALL)

    @property
    def answers(self) -> str | None:
        """The column, if these are another system's answers and no model of ours."""
        return self.tags.get("answers")

    @property
    def is_yardstick(self) -> bool:
        """It is there to be compared with, and is never the best model."""
        return bool(self.answers or self.tags.get("text_only"))

    @property
    def agreement_with(self) -> str | None:
        """The column whose answers stood in for the labels, if no person gave any."""
        return self.tags.get("agreement_with")

    @property
    def logged_metrics(self) -> dict[str, float]:
        return as_agreement(self.metrics) if self.agreement_with else self.metrics

    def scored_on(self, said: Predictions) -> "Run":
        """As if it had logged these predictions, such as a part of its own."""
        metrics = {key: value for key, value in self.metrics.items() if "/" not in key}
        metrics |= compute_metrics(said) | {"test_documents": len(said.ids), "missing_answers": 0}
        metrics["test_groups"] = group_metrics(said, np.ones(len(said.ids)))["test_groups"]
        return replace(self, metrics=metrics, said=said)

    def predictions(self) -> Predictions:
        return self.said or Predictions.load(self.artifact("predictions.parquet"))

    def data_check(self) -> dict[str, Any]:
        """See `pipeline.corpora.check.check_data`."""
        return read_json(self.artifact("data_check.json"))

    def check(self) -> None:
        """Raises unless everything that a comparison reads of this run can be read."""
        if lost := (_TAGS - self.tags.keys()) | (_PARAMS - self.params.keys()):
            raise PipelineError(f"It has lost its {min(lost)}.")
        readers = {"predictions.parquet": self.predictions, "data_check.json": self.data_check}
        if self.metrics.get("test_documents") == 0:
            del readers["predictions.parquet"]
        if "drift" in self.tags:
            readers[BATCH] = lambda: Batch.load(self.artifact(BATCH))
        if self.is_evaluation and not self.is_scored:
            del readers["data_check.json"]
        for name, read in readers.items():
            try:
                read()
            except (OSError, ValueError, LookupError, TypeError, ArrowException, TrackingError):
                raise PipelineError(f"Its {name} is missing or damaged.") from None
