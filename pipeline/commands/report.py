"""`report`: one page, or its tables, from tracked runs."""

from pathlib import Path

from pydantic import Field

from pipeline.commands import Options, parse_options
from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import RANKING
from pipeline.terminal import say
from pipeline.tracking.inputs import check_output


class Report(Options):
    """Compare tracked runs: python -m pipeline report output=report.html"""

    output: str = Field("report.html", description="a .html page, or tables as .md, .tex or .csv")
    sweep: str | None = Field(None, description="last (unless you filter), all, or a sweep's id")
    model: str | None = Field(None, description="only these models, such as drn,ann")
    data: str | None = Field(None, description="only these corpora")
    split: str | None = Field(None, description="only these splits")
    filter: str | None = Field(None, description="an MLflow search, such as \"params.seed = '0'\"")
    metric: str | None = Field(None, description=f"what to rank by: {', '.join(RANKING)}")
    paper: str | None = Field(None, description="an experiment, for its paper's tables and claims")


def main(arguments: list[str]) -> None:
    options = parse_options(Report, arguments)
    check_output(output := Path(options.output).expanduser())

    from pipeline.report import write_report
    from pipeline.tracking.reading import existing_store, find_fits

    wanted = options.model_dump(include={"model", "data", "split"}, exclude_none=True)
    sweep = options.sweep or ("all" if wanted or options.filter else "last")
    runs = [
        run
        for run in find_fits(existing_store(), sweep, options.filter)
        if all(run.params[key] in names.split(",") for key, names in wanted.items())
    ]
    if not runs:
        raise PipelineError("No finished run matches. Try sweep=all, or a looser filter.")
    write_report(runs, output, options.metric, options.paper)
    say(f"Wrote {options.output} from {len(runs):,} runs.")
