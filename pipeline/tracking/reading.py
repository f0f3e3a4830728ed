"""Finding tracked fits, and their files."""

import re
import tempfile
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from pipeline.errors import PipelineError
from pipeline.evaluation.run import Run
from pipeline.terminal import say
from pipeline.tracking.address import sqlite_file, tracking_uri
from pipeline.tracking.store import FINISHED, Store, local_folder, open_store, tracking_errors

_FITS = (FINISHED, "tags.kind = 'fit'")


def existing_store() -> Store:
    """The store, for a command that only reads and so must not create one."""
    file = sqlite_file(tracking_uri())
    if file and not file.exists():
        raise PipelineError(
            f"There are no runs: {file} does not exist. Train a model here first, go to the "
            "folder where you did, or set MLFLOW_TRACKING_URI."
        )
    return open_store(tracking_uri())


@tracking_errors()
def finished_fit(store: Store, identity: str, with_model: bool) -> Any:
    """MLflow's own record of the fit with this identity, or None."""
    model = ["tags.has_model = 'True'"] if with_model else []
    runs = store.search(*_FITS, f"tags.identity = '{identity}'", *model)
    return next(filter(_has_predictions, runs), None)


@tracking_errors()
def fits_by_id(store: Store, ids: Iterable[str]) -> list[Run]:
    return [_as_run(store, store.client.get_run(run_id)) for run_id in ids]


@tracking_errors()
def find_fits(store: Store, sweep: str = "all", condition: str | None = None) -> list[Run]:
    """Oldest first. `sweep` is an id, "last" or "all"; `condition` is in MLflow's search syntax."""
    if sweep == "last":
        latest = store.client.search_runs(
            [store.experiment_id],
            " and ".join(_FITS),
            max_results=1,
            order_by=["tags.swept_at DESC"],
        )
        sweep = latest[0].data.tags["sweep"] if latest else "all"
    runs = store.search(*_FITS, *([condition] if condition else []))
    chosen = [run for run in runs if sweep in ("all", *run.data.tags["sweeps"].split())]
    whole = list(filter(_has_predictions, chosen))
    if len(whole) < len(chosen):
        say(f"Left out {len(chosen) - len(whole)} runs whose artifacts are gone.")
    return [_as_run(store, run) for run in reversed(whole)]


@tracking_errors()
def model_folder(store: Store, run: str) -> Path:
    """The classifier of the run with this id, or of the last finished run that has one."""
    if run == "latest":
        found = next(store.search(*_FITS, "tags.has_model = 'True'", limit=1), None)
    elif re.fullmatch("[0-9a-f]{32}", run):
        found = next(store.search(*_FITS, f"attributes.run_id = '{run}'", limit=1), None)
    else:
        raise PipelineError(f"run={run} is not a run's id, `latest`, or a model's folder.")
    if found is None:
        raise PipelineError(
            f"No finished run with a model matches run={run}. Copy an id from `mlflow ui`, or "
            "train a model with keep_model=true."
        )
    if found.data.tags["has_model"] != "True":
        raise PipelineError(f"Run {run} kept no model. Train it again with keep_model=true.")
    source = found.data.params.get("data.path")
    say(f"Using {found.info.run_name}{f' on {source}' if source else ''} ({found.info.run_id}).")
    if run == "latest" and next(store.search(*_FITS, limit=1)).data.tags["has_model"] != "True":
        say("Later runs kept no model: seeds and folds keep one only with keep_model=true.")
    return _artifact(store, found.info, "model/classifier")


def _has_predictions(run: Any) -> bool:
    folder = local_folder(run.info.artifact_uri)
    return folder is None or (folder / "predictions.parquet").exists()


def _as_run(store: Store, run: Any) -> Run:
    data, artifact = run.data, partial(_artifact, store, run.info)
    return Run(run.info.run_id, run.info.run_name, data.params, data.metrics, data.tags, artifact)


@tracking_errors()
def _artifact(store: Store, info: Any, name: str) -> Path:
    if folder := local_folder(info.artifact_uri):
        if not (folder / name).exists():
            raise PipelineError(f"Run {info.run_id} has lost {folder / name}. Run it again.")
        return folder / name
    target = tempfile.mkdtemp(dir=_downloads().name)
    return Path(store.client.download_artifacts(info.run_id, name, target))


@cache
def _downloads() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="topicbench-")
