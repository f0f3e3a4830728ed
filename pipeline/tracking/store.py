"""A connection to the MLflow store, and our experiment in it."""

import os
import socket
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path
from requests import RequestException
from sqlalchemy.exc import SQLAlchemyError

from pipeline.errors import PipelineError, TrackingError
from pipeline.evaluation.comparison import Comparison
from pipeline.tracking.address import Experiment, probe, sqlite_file
from pipeline.tracking.database import address_now, create_database, follow_move
from pipeline.tracking.view import experiment_tags, how_to_view, save_sweep_views
from pipeline.utils.disk import link_tree, whole_folder
from pipeline.utils.processes import is_alive
from pipeline.utils.terminal import masked

OUR_EXPERIMENT = "topicbench"
PAGE_SIZE = 1000
FINISHED = "attributes.status = 'FINISHED'"


@contextmanager
def tracking_errors() -> Iterator[None]:
    try:
        yield
    except (MlflowException, RequestException, SQLAlchemyError, sqlite3.Error) as error:
        reason = masked(" ".join(str(error).split()))[:300]
        raise TrackingError(f"MLflow failed: {reason}") from None  # the cause may hold a password


@dataclass(frozen=True)
class Store:
    uri: str
    client: Any
    experiment_id: str

    @tracking_errors()
    def how_to_view(self, sweep: str, comparisons: Sequence[Comparison]) -> str:
        query = save_sweep_views(self.client, self.experiment_id, sweep, comparisons)
        return how_to_view(self.uri, self.experiment_id, query)

    def local_folder(self, artifact_uri: str) -> Path | None:
        """Where a run's artifacts lie, if a path leads there."""
        file = sqlite_file(self.uri)  # a read-only one still holds its paths from before a move
        address = address_now(artifact_uri, file) if file else artifact_uri
        if (scheme := urlparse(address).scheme) == "file":
            return Path(local_file_uri_to_path(address))  # where MLflow itself writes them
        return Path(address) if len(scheme) < 2 else None  # C: is a Windows drive

    def search(
        self, *conditions: str, limit: int | None = None, everywhere: bool = False
    ) -> Iterator[Any]:
        """MLflow's runs that meet every condition, the latest to end first, over all pages."""
        experiments, token = [self.experiment_id], None
        if everywhere:
            experiments = [each.experiment_id for each in self.client.search_experiments()]
        while True:
            page = self.client.search_runs(
                experiments,
                " and ".join(conditions),
                max_results=limit or PAGE_SIZE,
                order_by=["attributes.end_time DESC"],
                page_token=token,
            )
            yield from page
            if limit or not (token := page.token):
                return

    @contextmanager
    def new_run(
        self, name: str, tags: dict[str, str], started: float | None = None
    ) -> Iterator[Any]:
        """A run that is open only while it is written, so that little can leave it RUNNING."""
        owner = {"writer": f"{os.getpid()}@{socket.gethostname()}"}
        start_time = int(started * 1000) if started else None
        run = self.client.create_run(self.experiment_id, start_time, tags | owner, name)
        try:
            yield run.info
        except BaseException as error:
            with suppress(Exception):  # the store may be what failed
                self.client.set_terminated(
                    run.info.run_id, "FAILED" if isinstance(error, Exception) else "KILLED"
                )
            raise
        self.client.set_terminated(run.info.run_id, "FINISHED")

    @tracking_errors()
    def close_dead_runs(self, identity: str | None = None) -> None:
        """End runs whose writer on this host is gone, or that wrote the fit now being redone."""
        for run in list(self.search("attributes.status = 'RUNNING'", "tags.writer LIKE '%@%'")):
            pid, _, host = run.data.tags["writer"].partition("@")
            here = host == socket.gethostname()
            redone = identity is not None and run.data.tags.get("identity") == identity
            if not is_alive(int(pid)) if here else redone:
                self.client.set_terminated(run.info.run_id, "KILLED")


def open_store(uri: str, experiment: Experiment | None = None) -> Store:
    return _open_store(uri, experiment or Experiment.current())


def is_read_only(file: Path) -> bool:
    return file.exists() and not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))


def check_writable(uri: str) -> None:
    if (file := sqlite_file(uri)) and is_read_only(file):
        raise PipelineError(f"{file} is read-only. Set MLFLOW_TRACKING_URI to another store.")


@cache
def _open_store(uri: str, experiment: Experiment) -> Store:
    probe(uri)
    file = sqlite_file(uri)
    with tracking_errors():
        if file is None or is_read_only(file):
            client = MlflowClient(uri)
            return Store(uri, client, _experiment(client, experiment, file))
        file.parent.mkdir(parents=True, exist_ok=True)
        # Processes that create one SQLite store at the same time crash each other.
        with FileLock(f"{file}.lock"):
            if not file.exists():
                create_database(file)
            client = MlflowClient(uri)
            follow_move(file)
            _own_linked_models(file.parent / "mlruns")
            return Store(uri, client, _experiment(client, experiment, file))


def _own_linked_models(runs: Path) -> None:
    """Format 1 logged links into DVC's cache where it found them, and `dvc gc` would empty them."""
    for manifest in runs.glob("*/artifacts/model/classifier/classifier.json"):
        if manifest.is_symlink():
            with suppress(OSError), whole_folder(manifest.parent) as copy:
                link_tree(manifest.parent, copy)


def _experiment(client: Any, wanted: Experiment, file: Path | None) -> str:
    if wanted.id:
        found = _by_id(client, wanted)
    else:
        found = _by_name(client, wanted.name or OUR_EXPERIMENT, file)
    if found.lifecycle_stage != "active":
        raise PipelineError(
            f"The MLflow experiment {found.name} was deleted. Restore it with `mlflow experiments "
            f"restore -x {found.experiment_id}`, or set MLFLOW_EXPERIMENT_NAME to a new name."
        )
    return found.experiment_id


def _by_id(client: Any, wanted: Experiment) -> Any:
    try:
        found = client.get_experiment(wanted.id)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        raise PipelineError(
            f"The store has no experiment {wanted.id}. Correct MLFLOW_EXPERIMENT_ID, or unset it."
        ) from None
    if wanted.name not in (None, found.name):
        raise PipelineError(
            f"MLFLOW_EXPERIMENT_ID names the experiment {found.name}, and MLFLOW_EXPERIMENT_NAME "
            f"names {wanted.name}. Unset one of them."
        )
    return found


def _by_name(client: Any, name: str, file: Path | None) -> Any:
    if found := client.get_experiment_by_name(name):
        return found
    artifacts = (file.parent / "mlruns").as_uri() if file else None
    try:
        client.create_experiment(name, artifacts, experiment_tags())
    except MlflowException:
        if not client.get_experiment_by_name(name):
            raise  # it was not a race with another sweep
    return client.get_experiment_by_name(name)
