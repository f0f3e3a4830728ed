"""`report`: one page, or its tables, from tracked runs."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from pipeline.commands import Options, parse_options
from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import RANKING
from pipeline.tracking.inputs import check_output
from pipeline.utils.terminal import say

if TYPE_CHECKING:
    from pipeline.evaluation.run import Run


class Report(Options):
    """Compare tracked runs: python -m pipeline report output=report.html"""

    output: str = Field("report.html", description="a .html page, or tables as .md, .tex or .csv")
    sweep: str | None = Field(None, description="last (unless you filter), all, or a sweep's id")
    model: str | None = Field(None, description="only these models, such as drn,ann")
    data: str | None = Field(None, description="only these corpora, or data of these names")
    split: str | None = Field(None, description="only these splits")
    filter: str | None = Field(None, description="an MLflow search, such as \"params.seed = '0'\"")
    metric: str | None = Field(None, description=f"what to rank by: {', '.join(RANKING)}")
    paper: str | None = Field(None, description="an experiment, for its paper's tables and claims")
    details: bool = Field(
        False, description="give a .tex file every table, not just the leaderboard"
    )


def main(arguments: list[str]) -> None:
    options = parse_options(Report, arguments)
    check_output(output := Path(options.output).expanduser())

    from pipeline.report import write_report
    from pipeline.tracking.reading import existing_store, find_evaluations, find_fits

    wanted = options.model_dump(include={"model", "data", "split"}, exclude_none=True)
    sweep = options.sweep or ("all" if wanted or options.filter else "last")
    runs = [
        run
        for find in (find_fits, find_evaluations)
        for run in find(existing_store(), sweep, options.filter)
        if all(_goes_by(run, key, names) for key, names in wanted.items())
    ]
    if not runs:
        raise PipelineError("No finished run matches. Try sweep=all, or a looser filter.")
    write_report(runs, output, options.metric, options.paper, options.details)
    say(f"Wrote {options.output} from {len(runs):,} runs.")


def _goes_by(run: "Run", key: str, names: str) -> bool:
    own = {run.params[key], run.data_name} if key == "data" else {run.params[key]}
    return not own.isdisjoint([names, *names.split(",")])
