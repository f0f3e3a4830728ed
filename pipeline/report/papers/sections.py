"""A paper's tables and claims, from the runs that have default settings."""

from collections.abc import Callable, Iterable

from pipeline.errors import PipelineError
from pipeline.evaluation import grouping
from pipeline.evaluation.comparison import Entry, compare
from pipeline.evaluation.run import Run
from pipeline.report import wording
from pipeline.report.layout import Section, Table
from pipeline.report.papers import published
from pipeline.report.papers.claims import Finding, by_model, evidence_table
from pipeline.report.papers.defaults import has_default_settings
from pipeline.report.papers.paper import Paper, PaperTable
from pipeline.report.papers.published import PAPERS
from pipeline.report.verdict import leak_warning, single_run_warning

MISSING = "–"


def paper_sections(name: str, runs: Iterable[Run]) -> list[Section]:
    """A section for each way in which the paper's corpora were split."""
    ways = list(grouping.group_by(paper_runs(name, runs), grouping.split_protocol).values())
    titles = grouping.split_titles([way[0] for way in ways])
    return [_section(PAPERS[name], *titled) for titled in zip(titles, ways, strict=True)]


def paper_runs(name: str, runs: Iterable[Run]) -> list[Run]:
    """The plain runs of the paper's models and corpora. Newer code or data replaces older."""
    if name not in PAPERS:
        raise PipelineError(f"There is no paper {name!r}. Choose {' or '.join(PAPERS)}.")
    tables = PAPERS[name].tables
    cells = {(row.data, model) for each in tables for row in each.rows for model in each.models}
    plain = grouping.distinct_fits(
        run
        for run in runs
        if (run.params["data"], run.params["model"]) in cells and has_default_settings(run)
    )
    plain = _newest(plain, "data_digest", among=("data",))
    return _newest(plain, "variant", among=("data", "model"))


def _newest(runs: list[Run], tag: str, among: tuple[str, ...]) -> list[Run]:
    places = [(grouping.split_protocol(run), *map(run.params.get, among)) for run in runs]
    last = {place: run.tags[tag] for place, run in zip(places, runs, strict=True)}
    return [run for place, run in zip(places, runs, strict=True) if run.tags[tag] == last[place]]


def _section(paper: Paper, split: str, runs: list[Run]) -> Section:
    corpora = {found.leader.runs[0].params["data"]: found for found in compare(runs)}
    entries = {
        (data, model): entry
        for data, comparison in corpora.items()
        for model, entry in by_model(comparison).items()
    }

    def beside_published(data: str, model: str, metric: str) -> str:
        ours = wording.mean_and_sd(entries.get((data, model)), metric) or MISSING
        theirs = published.published(data, model, metric, split_like=runs[0])
        return f"{ours} ({theirs})" if theirs else ours

    def interval(data: str, model: str, metric: str) -> str:
        return wording.interval(entries.get((data, model)), metric) or MISSING

    tables = _tables(paper.tables, "ours ±sd (published)", beside_published)
    cited = any("(" in cell for table in tables for row in table.rows for cell in row[1:])
    findings = paper.findings(corpora)
    return Section(
        f"{paper.title}, split={split}",
        tables,
        verdicts=[finding.sentence for finding in findings],
        details=_tables(paper.tables, "95% intervals", interval) + evidence_table(findings),
        notes=[
            _repeats(list(entries.values())),
            *_method(findings, paper.family),
            *single_run_warning(pair for found in findings for pair in found.evidence),
            *leak_warning(runs),
            paper.citation if cited else "No published figure applies to this split.",
        ],
    )


def _tables(
    originals: list[PaperTable], showing: str, cell: Callable[[str, str, str], str]
) -> list[Table]:
    tables = []
    for title, models, places in originals:
        rows = [
            [name, *(cell(data, model, metric) for model in models)]
            for name, data, metric, _ in places
        ]
        if any(text != MISSING for row in rows for text in row[1:]):
            footer = sum(row.metric == "micro_f1" for row in places)
            tables.append(Table(f"{title}, %: {showing}", ["", *models], rows, footer=footer))
    return tables


def _repeats(entries: list[Entry]) -> str:
    counts = sorted({len(entry.runs) for entry in entries})
    if counts == [1]:
        return "Each of our figures is from one run, so no spread over seeds is shown."
    span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])
    return f"Each of our figures is the mean of {span} runs."


def _method(findings: list[Finding], family: str) -> list[str]:
    designs = sorted({pair.design for finding in findings for pair in finding.evidence})
    note = (
        f"Claims are tested at the 5% level by {', or by '.join(designs)}, with Holm's "
        f"correction over {family}. “Not shown” means that these runs can't tell, not that the "
        "claim is false."
    )
    return [note] if designs else []
