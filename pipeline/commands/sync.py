"""`sync`: log the results that are on disk and in no store."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from pipeline.commands import Options, parse_options
from pipeline.errors import PipelineError
from pipeline.tracking.address import Destination, sqlite_file, tracking_uri
from pipeline.utils.terminal import masked, say

if TYPE_CHECKING:
    from pipeline.sweep.results import Results


class Sync(Options):
    """Log results that a tracking server missed, without training: python -m pipeline sync"""

    output_dir: Path = Field(Path("outputs"), description="the folder that the runs wrote to")


def main(arguments: list[str]) -> None:
    output_dir = parse_options(Sync, arguments).output_dir.expanduser()
    if not output_dir.is_dir():
        raise PipelineError(f"{output_dir} does not exist. Give the sweep's output_dir.")

    from pipeline.stages.locks import exclusive
    from pipeline.sweep.results import all_results
    from pipeline.tracking.store import open_store

    problems = []
    for results in all_results(output_dir):
        if results.waiting:
            with exclusive(results.path):
                try:
                    if results.waiting:  # its own job may have been logging it just now
                        _log(results)
                except PipelineError as error:
                    problems.append(f"  {results.path}: {error}")
    if problems:
        listed = "\n".join(problems)
        raise PipelineError(f"These results are not logged, and stay on disk:\n{listed}")
    if (file := sqlite_file(tracking_uri())) is None or file.exists():
        open_store(tracking_uri()).close_dead_runs()
    say(f"Nothing in {output_dir} is left to log.")


def _log(results: "Results") -> None:
    """To the store of its sweep, unless the environment names another."""
    try:
        results.check()
    except PipelineError as error:
        raise PipelineError(f"{error} Repeat its command with resume=true.") from error
    meant, uri = results.destination() or Destination.current(), tracking_uri()
    if meant.uri and not os.environ.get("MLFLOW_TRACKING_URI"):
        if "***" in (uri := meant.uri):
            raise PipelineError(
                f"Its sweep logs to {uri}. Set MLFLOW_TRACKING_URI to that address."
            )
    elif meant.uri not in (None, masked(uri)):
        say(f"Its sweep logs to {meant.uri}, but MLFLOW_TRACKING_URI now names another store.")
    run_id = results.log(uri, meant.experiment_now())
    say(f"Logged {results.record().name} to {masked(uri)} as {run_id}.")
