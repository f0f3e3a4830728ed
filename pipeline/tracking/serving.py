"""A classifier behind MLflow's pyfunc interface. Logged models import it by this name."""

from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.classifier.storage import load_classifier
from pipeline.evaluation.predictions import label_lists


class ServedClassifier:
    def __init__(self, folder: Path) -> None:
        self.classifier = load_classifier(folder)

    def predict(self, table: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        classifier = self.classifier
        inputs = self._texts(table) if classifier.tokenizer else table
        scores, chosen = classifier.decide(classifier.encode(inputs))
        answer = pd.DataFrame(scores, table.index, [f"score/{name}" for name in classifier.classes])
        answer.insert(0, "labels", label_lists(chosen, classifier.classes))
        return answer

    def _texts(self, table: pd.DataFrame) -> pd.Series:
        """The signature names no column, so that plain lists pass. MLflow then keeps the first."""
        name, trained = table.columns[0], self.classifier.text_columns
        if str(name) not in ("0", "text") and [name] != trained:
            from mlflow.exceptions import MlflowException

            raise MlflowException.invalid_parameter_value(
                f"The first column is '{name}'. Send a list of texts, or one column named 'text'."
            )
        return table[name].fillna("")
