"""A finished fit, as comparisons and reports see it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyarrow import ArrowException

from pipeline.corpora.naming import data_name
from pipeline.errors import PipelineError, TrackingError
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

    @property
    def data_name(self) -> str:
        return data_name(self.params["data"], *map(self.params.get, ("data.name", "data.path")))

    @property
    def is_evaluation(self) -> bool:
        """Of a saved model on newly labelled documents, with no training."""
        return self.tags.get("kind") == "evaluation"

    def predictions(self) -> Predictions:
        return Predictions.load(self.artifact("predictions.parquet"))

    def data_check(self) -> dict[str, Any]:
        """See `pipeline.corpora.check.check_data`."""
        return read_json(self.artifact("data_check.json"))

    def check(self) -> None:
        """Raises unless everything that a comparison reads of this run can be read."""
        if lost := (_TAGS - self.tags.keys()) | (_PARAMS - self.params.keys()):
            raise PipelineError(f"It has lost its {min(lost)}.")
        readers = {"predictions.parquet": self.predictions, "data_check.json": self.data_check}
        for name, read in readers.items():
            try:
                read()
            except (OSError, ValueError, LookupError, TypeError, ArrowException, TrackingError):
                raise PipelineError(f"Its {name} is missing or damaged.") from None
