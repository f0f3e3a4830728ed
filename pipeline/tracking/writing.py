"""Logging fits, their tuning trials and summaries of repeats."""

import math
import tempfile
import time
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, RunTag

from pipeline.digests import digest
from pipeline.disk import PARTIAL, link_tree
from pipeline.evaluation.comparison import Entry
from pipeline.evaluation.metrics import metric_name
from pipeline.tracking.model import write_mlflow_model
from pipeline.tracking.record import Record
from pipeline.tracking.store import FINISHED, Store, tracking_errors

LONGEST_PARAM = 6000


@tracking_errors()
def log_fit(store: Store, record: Record, results: Path, classifier: Path) -> str:
    """Log one fit, with the files in `results`, and return its run's id."""
    identity = record.tags["identity"]
    store.close_dead_runs(identity)
    for run in store.search(FINISHED, f"tags.identity = '{identity}'"):
        if run.info.start_time == int(record.started * 1000):
            return run.info.run_id  # this very fit, whose writer died before it could say so
    tags = record.tags | _membership(record.tags["sweep"]) | {"has_model": str(record.keep_model)}
    with store.new_run(record.name, tags, record.started) as run:
        _log(store, run.run_id, record.params, record.metrics, record.curves)
        store.client.log_artifacts(run.run_id, str(results))
        if record.keep_model:
            with tempfile.TemporaryDirectory(PARTIAL, ".model", classifier.parent.parent) as folder:
                write_mlflow_model(classifier, Path(folder), run.run_id)
                _log_model(store, run, Path(folder))
        for number, trial in enumerate(record.trials):
            _log_trial(store, record, run.run_id, number, trial)
    return run.run_id


@tracking_errors()
def join_sweep(store: Store, run: Any, sweep: str, overrides: str) -> None:
    """A resumed sweep takes in a finished run, which stays a member of its earlier sweeps."""
    tags = _membership(sweep, run.data.tags["sweeps"]) | {"overrides": overrides}
    store.client.log_batch(run.info.run_id, tags=[RunTag(*tag) for tag in tags.items()])


@tracking_errors()
def log_summary(store: Store, entry: Entry, sweep: str, verdict: str) -> None:
    """One run for a model's repeats: each metric's mean, with its sd and 95% interval."""
    first, members = entry.runs[0], " ".join(sorted(run.id for run in entry.runs))
    identity = digest(members)
    if any(store.search(f"tags.identity = '{identity}'", FINISHED, limit=1)):
        return
    params = {
        key: value
        for key, value in first.params.items()
        if all(run.params.get(key) == value for run in entry.runs)
    }
    metrics = {}
    for name, interval in entry.metrics.items():
        kind, slash, label = name.partition("/")
        metrics[name] = interval.mean
        for part in ("sd", "low", "high"):
            metrics[f"{kind}_{part}{slash}{label}"] = getattr(interval, part)
    tags = {"kind": "summary", "identity": identity, "sweep": sweep, "verdict": verdict}
    name = f"{entry.label} {first.params['data']} {first.params['split']} mean of {len(entry.runs)}"
    with store.new_run(name, tags | {"runs": members[:LONGEST_PARAM]}) as run:
        _log(store, run.run_id, params, metrics | {"repeats": len(entry.runs)})


def _membership(sweep: str, earlier: str = "") -> dict[str, str]:
    sweeps = " ".join([*earlier.split()[-100:], sweep])
    return {"sweep": sweep, "sweeps": sweeps, "swept_at": f"{time.time():.3f}"}


def _log_trial(
    store: Store, record: Record, parent: str, number: int, trial: dict[str, Any]
) -> None:
    tags = {"kind": "trial", "mlflow.parentRunId": parent, "sweep": record.tags["sweep"]}
    params = {f"model.{key}": str(value) for key, value in trial["params"].items()}
    scores = trial.get("scores") or {"micro_f1": trial["score"]}  # as format 1 had it
    metrics = {f"validation_{name}": score for name, score in scores.items()}
    metrics["trial_seconds"] = trial["seconds"]
    with store.new_run(f"{record.params['model']} trial {number}", tags) as run:
        _log(store, run.run_id, record.params | params, metrics)


def _log(
    store: Store,
    run_id: str,
    params: dict[str, str],
    metrics: dict[str, float],
    curves: dict[str, list[float]] | None = None,
) -> None:
    now = int(time.time() * 1000)
    points = [Metric(key, value, now, 0) for key, value in metrics.items()]
    for key, values in (curves or {}).items():
        points += [Metric(key, value, now, step) for step, value in enumerate(values, 1)]
    store.client.log_batch(
        run_id,
        [point for point in points if point.value is not None and math.isfinite(point.value)],
        [Param(metric_name(key), value[:LONGEST_PARAM]) for key, value in params.items()],
    )


def _log_model(store: Store, run: Any, folder: Path) -> None:
    if artifacts := store.local_folder(run.artifact_uri):
        link_tree(folder, artifacts / "model")  # hundreds of megabytes that need no second copy
    else:
        store.client.log_artifacts(run.run_id, str(folder), "model")
