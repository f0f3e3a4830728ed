"""The papers, by their experiments' names, and the runs that their figures can be set beside."""

from pipeline.evaluation.grouping import is_set, is_subsample
from pipeline.evaluation.run import Run
from pipeline.report.papers import bayes, rectifier
from pipeline.report.papers.defaults import has_default_settings

PAPERS = {"rectifier_paper": rectifier.PAPER, "bayes_paper": bayes.PAPER}

_PAPER_ON = {
    row.data: paper for paper in PAPERS.values() for table in paper.tables for row in table.rows
}
_FIGURES = {
    (row.data, model, row.metric): figure
    for paper in PAPERS.values()
    for table in paper.tables
    for row in table.rows
    for model, figure in zip(table.models, row.figures, strict=True)
}


def published(data: str, model: str, metric: str, split_like: Run) -> str:
    """The figure, if there is one and `split_like` divides its data as the paper did; else ""."""
    figure = _FIGURES.get((data, model, metric), "")
    partial = is_subsample(split_like) or is_set(split_like, "split.validation")
    applies = figure and not partial and _PAPER_ON[data].split_as_published(split_like.params)
    return figure if applies else ""


def published_for(run: Run, metric: str) -> str:
    """The figure for this run's model and data, if it has their default settings."""
    figure = published(run.params["data"], run.params["model"], metric, run)
    return figure if figure and has_default_settings(run) else ""


def citation(data: str) -> str:
    return _PAPER_ON[data].citation
