"""A classifier behind MLflow's pyfunc interface. Logged models import it by this name."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from pipeline.classifier.inputs import index_of, texts_in
from pipeline.errors import PipelineError
from pipeline.persistence.storage import load_classifier
from pipeline.tracking.scoring_server import keep_requests_as_sent


class ServedClassifier:
    def __init__(self, folder: Path) -> None:
        self.classifier = load_classifier(folder)
        keep_requests_as_sent()

    def predict(self, given: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        classifier, index = self.classifier, index_of(given)
        try:
            if classifier.tokenizer:
                given = texts_in(given, classifier.text_columns, lenient=True)
        except PipelineError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        answers = classifier.answers(given)
        return answers if index is None else answers.set_axis(index)
