"""`sync`: log the results that are on disk and in no store."""

from pathlib import Path

from pydantic import Field

from pipeline.commands import Options, parse_options
from pipeline.errors import PipelineError
from pipeline.terminal import say
from pipeline.tracking.address import tracking_uri


class Sync(Options):
    """Log results that a tracking server missed, without training: python -m pipeline sync"""

    output_dir: Path = Field(Path("outputs"), description="the folder that the runs wrote to")


def main(arguments: list[str]) -> None:
    output_dir = parse_options(Sync, arguments).output_dir.expanduser()
    if not output_dir.is_dir():
        raise PipelineError(f"{output_dir} does not exist. Give the sweep's output_dir.")

    from pipeline.sweep.locks import exclusive
    from pipeline.sweep.results import all_results
    from pipeline.tracking.reading import existing_store

    for results in all_results(output_dir):
        if results.waiting:
            with exclusive(results.path):
                if results.waiting:  # its own job may have been logging it just now
                    say(f"Logged {results.record().name} as {results.log(tracking_uri())}.")
    existing_store().close_dead_runs()
    say(f"Nothing in {output_dir} is left to log.")
