"""Finding tracked fits, and their files."""

import re
import tempfile
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from pipeline.classifier.storage import MANIFEST, verify_classifier
from pipeline.errors import PipelineError
from pipeline.evaluation.run import Run
from pipeline.terminal import say
from pipeline.tracking.address import probe, sqlite_file, tracking_uri
from pipeline.tracking.store import FINISHED, Store, open_store, tracking_errors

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
    return next((run for run in runs if _is_whole(store, run, with_model, "Not reusing")), None)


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
    chosen = [run for run in runs if sweep in ("all", *run.data.tags.get("sweeps", "").split())]
    whole = [run for run in chosen if _is_whole(store, run, False, "Leaving out")]
    return [_as_run(store, run) for run in reversed(whole)]


@tracking_errors()
def model_folder(store: Store, run: str) -> Path:
    """The classifier of the run with this id, or of the last finished run that has one."""
    if run.startswith("models:/"):
        run = _registered_run(store, run)
    if run == "latest":
        found = next(store.search(*_FITS, "tags.has_model = 'True'", limit=1), None)
    elif re.fullmatch("[0-9a-f]{32}", run):
        with_id = f"attributes.run_id = '{run}'"
        found = next(store.search(*_FITS, with_id, limit=1, everywhere=True), None)
    else:
        raise PipelineError(
            f"run={run} is not a run's id, `latest`, models:/NAME@ALIAS or a model's folder."
        )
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
    return _artifact(store, found.info.run_id, found.info.artifact_uri, "model/classifier")


def _registered_run(store: Store, address: str) -> str:
    if logged := re.fullmatch("models:/(m-[0-9a-f]{32})", address):
        return store.client.get_logged_model(logged[1]).source_run_id
    if not (parts := re.fullmatch(r"models:/([^/@]+)(?:@(.+)|/(\d+))", address)):
        raise PipelineError(f"Write {address} as models:/NAME@ALIAS or models:/NAME/VERSION.")
    name, alias, number = parts.groups()
    find = store.client.get_model_version_by_alias if alias else store.client.get_model_version
    version = find(name, alias or number)
    if not version.run_id and version.source.startswith("models:/m-"):
        return _registered_run(store, version.source)
    if not (run := version.run_id or "".join(re.findall("[0-9a-f]{32}", version.source)[-1:])):
        raise PipelineError(f"{address} comes from no run. Download it, and name its folder.")
    return run


def _is_whole(store: Store, run: Any, with_model: bool, otherwise: str) -> bool:
    try:
        _as_run(store, run).check()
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


def _as_run(store: Store, run: Any) -> Run:
    data, artifact = run.data, partial(_artifact, store, run.info.run_id, run.info.artifact_uri)
    return Run(run.info.run_id, run.info.run_name, data.params, data.metrics, data.tags, artifact)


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
