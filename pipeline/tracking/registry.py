"""MLflow's model registry."""

import re
from typing import Any, NamedTuple

from mlflow.exceptions import MlflowException

from pipeline.errors import PipelineError
from pipeline.tracking.store import Store, tracking_errors


class Registration(NamedTuple):
    name: str
    alias: str | None

    @classmethod
    def parse(cls, given: str) -> "Registration":
        parts = re.fullmatch(
            r"(\w[\w .-]{0,199})(?:@(?!(?i:latest|v\d+)$)([a-zA-Z0-9_-]{1,99}))?", given
        )
        if not parts:
            raise PipelineError(
                f"register={given} is not allowed. Write NAME or NAME@ALIAS in letters, digits and "
                "dashes. MLflow keeps the aliases latest, v1, v2 and so on for itself."
            )
        return cls(parts[1], parts[2])

    @tracking_errors()
    def is_taken(self, store: Store) -> bool:
        """Whether the alias names a version already, which a new one would then replace."""
        found = store.client.search_registered_models(f"name = '{self.name}'")
        return bool(found) and self.alias in store.client.get_registered_model(self.name).aliases

    @tracking_errors()
    def add_version(self, store: Store, model: Any) -> str:
        """Register one of MLflow's logged models, and return its new address."""
        try:
            store.client.create_registered_model(self.name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        version = store.client.create_model_version(
            self.name, model.artifact_location, model.source_run_id, model_id=model.model_id
        ).version
        if not self.alias:
            return f"models:/{self.name}/{version}"
        store.client.set_registered_model_alias(self.name, self.alias, version)
        return f"models:/{self.name}@{self.alias}"
