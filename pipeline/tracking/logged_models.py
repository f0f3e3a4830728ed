"""A kept model, both among its run's artifacts and as one of MLflow 3's logged models."""

import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, LoggedModelOutput, Metric

from pipeline.evaluation.metrics import OVERALL, SCORE_METRICS
from pipeline.tracking.model import write_mlflow_model
from pipeline.tracking.record import Record
from pipeline.tracking.store import Store
from pipeline.utils.disk import link_tree

LONGEST_NAME = 200


def log_model(
    store: Store,
    run: Any,
    record: Record,
    classifier: Path,
    data: Dataset,
    folder: Path,
    deliver: Callable[[], None] | None = None,
) -> Any:
    """`folder` is on the classifier's disk. It becomes the MLflow model, with whatever it holds."""
    client = store.client
    name = re.sub(r"""[/:.%"']""", "_", record.name)[:LONGEST_NAME]  # which MLflow refuses
    params = {key: record.params[key] for key in ("model", "split", "seed")} | {"data": data.name}
    model = client.create_logged_model(store.experiment_id, name, run.run_id, params=params)
    try:
        write_mlflow_model(classifier, folder, run.run_id, model.model_id)
        _keep(store, run, model, folder)
        client.log_outputs(run.run_id, [LoggedModelOutput(model.model_id, 0)])
        client.log_batch(run.run_id, _scores(record, model.model_id, data))
        client.finalize_logged_model(model.model_id, "READY")
        if deliver:
            deliver()
    except BaseException:
        with suppress(Exception):  # the store may be what failed
            client.delete_logged_model(model.model_id)
        for address in (model.artifact_location, f"{run.artifact_uri}/model"):
            if half_written := store.local_folder(address):
                shutil.rmtree(half_written, ignore_errors=True)
        raise
    return model


def _keep(store: Store, run: Any, model: Any, folder: Path) -> None:
    """Locally these are hard links, since a model can take hundreds of megabytes."""
    if artifacts := store.local_folder(run.artifact_uri):
        link_tree(folder, artifacts / "model")
    else:
        store.client.log_artifacts(run.run_id, str(folder), "model")
    if own := store.local_folder(model.artifact_location):
        link_tree(artifacts / "model" if artifacts else folder, own)
    else:
        store.client.log_model_artifacts(model.model_id, str(folder))


def _scores(record: Record, model_id: str, data: Dataset) -> list[Metric]:
    now, names = int(time.time() * 1000), [*OVERALL, *SCORE_METRICS]
    return [
        Metric(name, record.metrics[name], now, 0, model_id, data.name, data.digest)
        for name in names
        if name in record.metrics
    ]
