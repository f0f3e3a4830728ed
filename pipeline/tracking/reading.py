"""Finding tracked fits, and their files."""

import tempfile
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import usual_names
from pipeline.evaluation.run import Run
from pipeline.persistence.storage import MANIFEST, verify_classifier
from pipeline.tracking.address import probe, sqlite_file, tracking_uri
from pipeline.tracking.store import FINISHED, Store, open_store, tracking_errors
from pipeline.utils.terminal import say

FITS = (FINISHED, "tags.kind = 'fit'")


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
    runs = store.search(*FITS, f"tags.identity = '{identity}'", *model)
    return next((run for run in runs if _is_whole(store, run, with_model, "Not reusing")), None)


@tracking_errors()
def fits_by_id(store: Store, ids: Iterable[str]) -> list[Run]:
    return [as_run(store, store.client.get_run(run_id)) for run_id in ids]


@tracking_errors()
def find_fits(store: Store, sweep: str = "all", condition: str | None = None) -> list[Run]:
    """Oldest first. `sweep` is an id, "last" or "all"; `condition` is in MLflow's search syntax."""
    if sweep == "last":
        sweep = latest.data.tags["sweep"] if (latest := _last_swept(store)) else "all"
    runs = store.search(*FITS, *([condition] if condition else []))
    chosen = [run for run in runs if sweep in ("all", *run.data.tags.get("sweeps", "").split())]
    return _whole_runs(store, chosen)


@tracking_errors()
def find_evaluations(store: Store, sweep: str = "all", condition: str | None = None) -> list[Run]:
    """Oldest first. They belong to no sweep, so "last" stands for those since the last one."""
    if sweep not in ("all", "last"):
        return []
    latest = _last_swept(store) if sweep == "last" else None
    since = 1000 * float(latest.data.tags["swept_at"]) if latest else 0
    runs = store.search(FINISHED, "tags.kind = 'evaluation'", *([condition] if condition else []))
    return _whole_runs(store, [run for run in runs if run.info.end_time >= since])


def _last_swept(store: Store) -> Any:
    latest = store.client.search_runs(
        [store.experiment_id], " and ".join(FITS), max_results=1, order_by=["tags.swept_at DESC"]
    )
    return latest[0] if latest else None


def _whole_runs(store: Store, runs: list[Any]) -> list[Run]:
    whole = [run for run in runs if _is_whole(store, run, False, "Leaving out")]
    return [as_run(store, run) for run in reversed(whole)]


def _is_whole(store: Store, run: Any, with_model: bool, otherwise: str) -> bool:
    try:
        as_run(store, run).check()
        if with_model:
            _check_model(store, run.info)
    except PipelineError as error:
        probe(store.uri)  # a server that went away is no fault of this run's
        say(f"{otherwise} {run.info.run_name} ({run.info.run_id}). {error}")
        return False
    return True


def _check_model(store: Store, info: Any) -> None:
    if folder := store.local_folder(info.artifact_uri):
        is_there = (folder / "model/MLmodel").exists()
        if is_there:
            verify_classifier(folder / "model/classifier")
    else:  # too large to fetch for this
        listed = store.client.list_artifacts(info.run_id, "model/classifier")
        is_there = any(file.path.endswith(MANIFEST) for file in listed)
    if not is_there:
        raise PipelineError("Its model is gone.")


def as_run(store: Store, run: Any) -> Run:
    data, artifact = run.data, partial(_artifact, store, run.info.run_id, run.info.artifact_uri)
    metrics = usual_names(data.metrics)
    return Run(run.info.run_id, run.info.run_name, data.params, metrics, data.tags, artifact)


def _artifact(store: Store, run_id: str, address: str, name: str) -> Path:
    if not (folder := store.local_folder(address)):
        return _downloaded(store, run_id, name)
    if not (folder / name).exists():
        raise PipelineError(f"Run {run_id} has lost {folder / name}. Run it again.")
    return folder / name


@cache
@tracking_errors()
def _downloaded(store: Store, run_id: str, name: str) -> Path:
    target = tempfile.mkdtemp(dir=_downloads().name)
    return Path(store.client.download_artifacts(run_id, name, target))


@cache
def _downloads() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="topicbench-")
