"""What a paper's module has to say about it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pipeline.evaluation.comparison import Comparison
from pipeline.report.papers.claims import Finding

Corpora = dict[str, Comparison]  # by data name, all divided in the same way


class PaperRow(NamedTuple):
    name: str
    data: str
    metric: str
    figures: Sequence[str]  # as published, in percent; one for each of the table's models


class PaperTable(NamedTuple):
    title: str
    models: Sequence[str]
    rows: list[PaperRow]


class Paper(NamedTuple):
    title: str
    citation: str
    tables: list[PaperTable]
    split_as_published: Callable[[dict[str, str]], bool]  # given a run's params
    findings: Callable[[Corpora], list[Finding]]
    family: str  # the tests that Holm's correction takes together
