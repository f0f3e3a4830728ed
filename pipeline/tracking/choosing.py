"""From what a user gives as `run=` to a tracked run."""

import re
from typing import NamedTuple

from pipeline.corpora.naming import paths_in
from pipeline.errors import PipelineError
from pipeline.evaluation import grouping
from pipeline.evaluation.comparison import Comparison, Entry, compare
from pipeline.evaluation.metrics import headline_metric
from pipeline.evaluation.run import Run
from pipeline.tracking.reading import FITS, as_run, find_fits
from pipeline.tracking.store import FINISHED, Store, tracking_errors
from pipeline.utils.terminal import say

RUN_ID, MODEL_ID = re.compile("[0-9a-f]{32}"), re.compile("m-[0-9a-f]{32}")
FORMS = "a run's id, `best`, `latest`, a model of the last sweep, models:/NAME@ALIAS or a folder"


class Candidate(NamedTuple):
    """A fit, with its repeats and with the other models of its sweep."""

    run: Run
    # A run that had no labels has no score, and so neither of these.
    entry: Entry | None
    comparison: Comparison | None

    @property
    def metric(self) -> str:
        return ranking_metric(self.run) or headline_metric(grouping.is_multilabel(self.run))


@tracking_errors()
def find_model(store: Store, name: str) -> Run:
    """A fit or a shipment that has a model among its artifacts."""
    run = find_run(store, name)
    if run.tags["has_model"] != "True":
        raise PipelineError(
            f"{run.name} ({run.id}) kept no model, as seeds and folds do not. Fit it on all its "
            f"documents with `python -m pipeline ship run={name}`, or train with keep_model=true."
        )
    source = ", ".join(paths_in(run.params.get("data.path"))) if run.tags["kind"] == "fit" else None
    say(f"Using {run.name}{f' on {source}' if source else ''} ({run.id}).")
    if name == "latest" and next(store.search(*FITS, limit=1)).data.tags["has_model"] != "True":
        say("Later runs kept no model: seeds and folds keep one only with keep_model=true.")
    return run


@tracking_errors()
def find_candidate(store: Store, name: str) -> Candidate:
    """A shipped model stands for the fit whose settings it has."""
    run = find_run(store, name)
    if run.tags["kind"] == "shipment":
        run = _by_id(store, run.tags["source_run"])
    run.check()
    if not run.is_scored:
        return Candidate(run, None, None)
    swept = [*find_fits(store, run.tags["sweep"]), run]
    peers = [other for other in swept if grouping.protocol(other) == grouping.protocol(run)]
    (comparison,) = compare(peers, ranking_metric(run))
    entry = next(
        one for one in comparison.entries if grouping.variant(one.runs[0]) == grouping.variant(run)
    )
    return Candidate(run, entry, comparison)


def ranking_metric(run: Run) -> str | None:
    return run.params["metric"] if grouping.is_set(run, "metric") else None


@tracking_errors()
def find_run(store: Store, name: str) -> Run:
    if column := (run := _find(store, name)).answers:
        raise PipelineError(
            f"run={name} holds the answers in the column {column}, and is no model. Name one of "
            "ours. To use those answers where it is unsure, ship it with defer_to=."
        )
    return run


def _find(store: Store, name: str) -> Run:
    if MODEL_ID.fullmatch(name):
        name = f"models:/{name}"
    if name.startswith("models:/"):
        return _by_id(store, _registered_run(store, name))
    if RUN_ID.fullmatch(name):
        return _by_id(store, name)
    if name != "latest":
        return _in_last_sweep(store, name)
    if found := next(store.search(*FITS, "tags.has_model = 'True'", limit=1), None):
        return as_run(store, found)
    raise PipelineError(
        "No finished run with a model matches run=latest. Train one with keep_model=true, or fit "
        "the last sweep's leader with `python -m pipeline ship`."
    )


def _by_id(store: Store, run_id: str) -> Run:
    with_id = f"attributes.run_id = '{run_id}'"
    found = next(store.search(FINISHED, with_id, limit=1, everywhere=True), None)
    kind = found.data.tags.get("kind") if found else None
    if kind in ("fit", "shipment"):
        return as_run(store, found)
    if found and kind == "summary":
        members = RUN_ID.findall(found.data.tags["runs"])
        return _one_of([as_run(store, store.client.get_run(member)) for member in members])
    raise PipelineError(
        f"No finished run that trained a model matches run={run_id}. Copy an id from `mlflow ui`."
    )


def _in_last_sweep(store: Store, name: str) -> Run:
    if not (runs := find_fits(store, "last")):
        raise PipelineError(f"No finished run matches run={name}. Train a model here first.")
    if not (named := [run for run in runs if name in ("best", run.params["model"])]):
        models = ", ".join(dict.fromkeys(run.params["model"] for run in runs))
        raise PipelineError(f"run={name} is not {FORMS}. The last sweep has {models}.")
    named = [run for run in named if not run.is_yardstick] or named
    if not (comparisons := compare(named, ranking_metric(runs[-1]))):
        # With no labels there is no score. An encoder reads the classes' names best.
        return min(named, key=lambda run: ("chosen/encoder" not in run.tags, run.name))
    if len(comparisons) > 1:
        leaders = (
            f"  run={_one_of(one.leader.runs).id}  {one.leader.label} on {one.title}"
            for one in comparisons
        )
        problem = f"The last sweep has several data sets or splits, so run={name} is not one model."
        raise PipelineError("\n".join([f"{problem} Choose:", *leaders]))
    return _one_of(comparisons[0].leader.runs)


def _one_of(repeats: list[Run]) -> Run:
    """The first that kept a model. Taking the best would only pick the luckiest test set."""
    return min(repeats, key=lambda run: (run.tags["has_model"] != "True", run.name))


def _registered_run(store: Store, address: str) -> str:
    if logged := MODEL_ID.fullmatch(address.removeprefix("models:/")):
        return store.client.get_logged_model(logged[0]).source_run_id
    if not (parts := re.fullmatch(r"models:/([^/@]+)(?:@(.+)|/(\d+))", address)):
        raise PipelineError(f"Write {address} as models:/NAME@ALIAS or models:/NAME/VERSION.")
    name, alias, number = parts.groups()
    find = store.client.get_model_version_by_alias if alias else store.client.get_model_version
    version = find(name, alias or number)
    if not version.run_id and version.source.startswith("models:/m-"):
        return _registered_run(store, version.source)
    if not (run := version.run_id or "".join(RUN_ID.findall(version.source)[-1:])):
        raise PipelineError(f"{address} comes from no run. Download it, and name its folder.")
    return run
