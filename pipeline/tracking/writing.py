"""Logging fits, tuning trials, summaries of repeats, shipped models and evaluations."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import Metric, Param, RunTag

from pipeline.evaluation.comparison import Comparison, Entry
from pipeline.evaluation.metrics import RANKING, as_agreement, metric_name
from pipeline.evaluation.statistics.designs import Interval
from pipeline.tracking.datasets import log_data
from pipeline.tracking.logged_models import log_model
from pipeline.tracking.record import Record
from pipeline.tracking.store import FINISHED, Store, tracking_errors
from pipeline.utils.digests import digest
from pipeline.utils.disk import PARTIAL

LONGEST_PARAM = 6000
PARENT = "mlflow.parentRunId"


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
        data = log_data(store, run.run_id, record.params, record.tags)
        store.client.log_artifacts(run.run_id, str(results))
        if record.keep_model:
            with TemporaryDirectory(PARTIAL, ".model", classifier.parent.parent) as scratch:
                log_model(store, run, record, classifier, data, Path(scratch))
        for number, trial in enumerate(record.trials):
            _log_trial(store, record, run.run_id, number, trial)
    return run.run_id


@tracking_errors()
def log_shipment(
    store: Store,
    record: Record,
    classifier: Path,
    folder: Path,
    spec: Path,
    deliver: Callable[[], None],
) -> Any:
    """Make `folder` the classifier's MLflow model, and log it. Returns MLflow's logged model.

    The run has finished only once `deliver` has put that folder in its place.
    """
    store.close_dead_runs()
    with store.new_run(record.name, record.tags | {"has_model": "True"}, record.started) as run:
        _log(store, run.run_id, record.params, record.metrics)
        data = log_data(store, run.run_id, record.params, record.tags)
        store.client.log_artifact(run.run_id, str(spec))
        return log_model(store, run, record, classifier, data, folder, deliver)


@tracking_errors()
def log_evaluation(store: Store, record: Record, results: Path) -> str:
    with store.new_run(record.name, record.tags, record.started) as run:
        _log(store, run.run_id, record.params, record.metrics)
        log_data(store, run.run_id, record.params, record.tags, "evaluation")
        store.client.log_artifacts(run.run_id, str(results))
    return run.run_id


@tracking_errors()
def add_metrics(store: Store, run_id: str, metrics: dict[str, float]) -> None:
    _log(store, run_id, {}, metrics)


@tracking_errors()
def join_sweep(store: Store, run: Any, sweep: str, overrides: str) -> None:
    """A resumed sweep takes in a finished run, which stays a member of its earlier sweeps."""
    tags = _membership(sweep, run.data.tags["sweeps"]) | {"overrides": overrides}
    _tag(store, run.info.run_id, tags)


@tracking_errors()
def log_summary(
    store: Store, comparison: Comparison, entry: Entry, sweep: str, verdict: str
) -> None:
    """The parent of a model's repeats: each metric's mean, with its sd and 95% interval."""
    members = " ".join(sorted(run.id for run in entry.runs))
    data = {"data_digest": entry.runs[0].tags["data_digest"]}
    if found := next(store.search(f"tags.identity = '{digest(members)}'", FINISHED, limit=1), None):
        summary = found.info.run_id
        _tag(store, summary, data | _membership(sweep, found.data.tags.get("sweeps", "")))
    else:
        tags = {"kind": "summary", "identity": digest(members), "verdict": verdict}
        tags |= data | _membership(sweep) | {"runs": members[:LONGEST_PARAM]}
        summary = _new_summary(store, entry, comparison.by_parent.get(entry, {}), tags)
    for run in entry.runs:
        _tag(store, run.id, {PARENT: summary})


def _new_summary(
    store: Store, entry: Entry, by_parent: dict[str, Interval], tags: dict[str, str]
) -> str:
    first = entry.runs[0]
    params = {
        key: value
        for key, value in first.params.items()
        if all(run.params.get(key) == value for run in entry.runs)
    }
    metrics = {}
    parents = {f"parent_{name}": by_parent[name] for name in RANKING if by_parent}
    for name, interval in (entry.metrics | parents).items():
        kind, slash, label = name.partition("/")
        metrics[name] = interval.mean
        for part in ("sd", "low", "high"):
            metrics[f"{kind}_{part}{slash}{label}"] = getattr(interval, part)
    for name, (mean, sd) in entry.score_quality.items():
        metrics |= {name: mean, f"{name}_sd": sd}
    for name in ("invalid_answers", "missing_answers") if entry.answers else ():
        metrics[name] = fmean(run.metrics[name] for run in entry.runs)
    metrics = as_agreement(metrics) if first.agreement_with else metrics
    name = f"{entry.label} mean of {len(entry.runs)}, {first.data_name} {first.params['split']}"
    with store.new_run(name, tags) as run:
        _log(store, run.run_id, params, metrics | {"repeats": len(entry.runs)})
        log_data(store, run.run_id, first.params, first.tags)
    return run.run_id


def _tag(store: Store, run_id: str, tags: dict[str, str]) -> None:
    store.client.log_batch(run_id, tags=[RunTag(*tag) for tag in tags.items()])


def _membership(sweep: str, earlier: str = "") -> dict[str, str]:
    sweeps = " ".join([*earlier.split()[-100:], sweep])
    return {"sweep": sweep, "sweeps": sweeps, "swept_at": f"{time.time():.3f}"}


def _log_trial(
    store: Store, record: Record, parent: str, number: int, trial: dict[str, Any]
) -> None:
    tags = {"kind": "trial", PARENT: parent, "data_digest": record.tags["data_digest"]}
    tags |= _membership(record.tags["sweep"])
    params = {f"model.{key}": str(value) for key, value in trial["params"].items()}
    metrics = {f"validation_{name}": score for name, score in trial["scores"].items()}
    metrics["trial_seconds"] = trial.get("seconds")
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
