"""A classifier behind MLflow's pyfunc interface. Logged models import it by this name."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from pipeline.errors import PipelineError
from pipeline.persistence.storage import load_classifier
from pipeline.tracking.scoring_server import keep_requests_as_sent


class ServedClassifier:
    def __init__(self, folder: Path) -> None:
        self.classifier = load_classifier(folder)
        keep_requests_as_sent()

    def predict(self, given: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            return self.classifier.answers(given)
        except PipelineError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
