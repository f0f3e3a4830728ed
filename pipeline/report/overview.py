"""What there is to show of a model that had no labels: each class's share, and typical texts."""

from typing import Any

from pipeline.errors import PipelineError, TrackingError
from pipeline.evaluation.run import Run
from pipeline.report.layout import Section, Table
from pipeline.report.wording import percent, shortened
from pipeline.utils.disk import read_json

FILE = "class_overview.json"
NO_SCORE = (
    "No labelled document tests this model, so no score is claimed. If a class's texts do not fit "
    "it, reword its description and run again."
)


def overview_table(run: Run, texts: int, length: int) -> Table | None:
    """A row for each of a class's first `texts` texts. None for a model that had labels."""
    if not (overview := _overview(run)):
        return None
    rows = []
    for name, found in sorted(overview.items(), key=lambda item: -item[1]["share"]):
        first, *others = [shortened(it, length) for it in found["texts"][:texts]] or ["(none)"]
        rows += [[name, percent(found["share"], 1), first], *(["", "", text] for text in others)]
    title = f"What {run.params['model']} puts in each class, of the unlabelled documents"
    return Table(title, ["class", "share, %", "typical texts"], rows, words=(0, 2))


def overview_sections(runs: list[Run]) -> list[Section]:
    """For the latest run of each model on each data set that had no labels to learn from."""
    sections = []
    for run in {(run.params["model"], run.data_name): run for run in runs}.values():
        if table := overview_table(run, texts=3, length=300):
            verdicts = [] if run.is_scored else [NO_SCORE]
            title = f"{run.params['model']} on {run.data_name}, with no labels"
            sections.append(Section(title, [table], verdicts, [], [f"Run id: {run.id}"]))
    return sections


def _overview(run: Run) -> dict[str, Any]:
    if not any(name.startswith("pool_share/") for name in run.metrics):
        return {}
    try:
        return read_json(run.artifact(FILE))
    except (PipelineError, TrackingError, OSError, ValueError):
        return {}
