"""The two papers' tables and claims, from the runs that have default settings."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pipeline.errors import PipelineError
from pipeline.evaluation import grouping
from pipeline.evaluation.comparison import Comparison, Entry, compare
from pipeline.evaluation.run import Run
from pipeline.report import published, wording
from pipeline.report.claims import Finding, by_model, evidence_table, judge, judge_speed
from pipeline.report.layout import Section, Table
from pipeline.report.published import REUTERS
from pipeline.report.verdict import leak_warning

Corpora = dict[str, Comparison]  # by data name, all divided in the same way

RARE_TOPICS = ("ship", "corn", "wheat")
MISSING = "–"


class Grid(NamedTuple):
    """One of a paper's tables: models across, and a (data, metric) in each named row."""

    title: str
    models: Sequence[str]
    rows: dict[str, tuple[str, str]]


class Paper(NamedTuple):
    title: str
    citation: str
    grids: list[Grid]
    findings: Callable[[Corpora], list[Finding]]
    family: str  # the tests that Holm's correction takes together


def paper_sections(name: str, runs: Iterable[Run]) -> list[Section]:
    """A section for each way in which the paper's corpora were split."""
    ways = list(grouping.group_by(paper_runs(name, runs), grouping.split_protocol).values())
    titles = grouping.split_titles([way[0] for way in ways])
    return [_section(PAPERS[name], *titled) for titled in zip(titles, ways, strict=True)]


def paper_runs(name: str, runs: Iterable[Run]) -> list[Run]:
    """The plain runs of the paper's models and corpora. Newer code or data replaces older."""
    if name not in PAPERS:
        raise PipelineError(f"There is no paper {name!r}. Choose {' or '.join(PAPERS)}.")
    grids = PAPERS[name].grids
    cells = {(data, m) for grid in grids for data, _ in grid.rows.values() for m in grid.models}
    plain = [
        run
        for run in grouping.distinct_fits(filter(published.is_plain, runs))
        if (run.params["data"], run.params["model"]) in cells
    ]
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

    tables = _tables(paper.grids, "ours ±sd (published)", beside_published)
    cited = any("(" in cell for table in tables for row in table.rows for cell in row[1:])
    findings = paper.findings(corpora)
    return Section(
        f"{paper.title}, split={split}",
        tables,
        verdicts=[finding.sentence for finding in findings],
        details=_tables(paper.grids, "95% intervals", interval) + evidence_table(findings),
        notes=[
            _repeats(list(entries.values())),
            *_method(findings, paper.family),
            *leak_warning(runs),
            paper.citation if cited else "No published figure applies to this split.",
        ],
    )


def _tables(grids: list[Grid], showing: str, cell: Callable[[str, str, str], str]) -> list[Table]:
    tables = []
    for title, models, places in grids:
        rows = [
            [name, *(cell(data, model, metric) for model in models)]
            for name, (data, metric) in places.items()
        ]
        if any(text != MISSING for row in rows for text in row[1:]):
            footer = sum(metric == "micro_f1" for _, metric in places.values())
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


def _rectifier_findings(corpora: Corpora) -> list[Finding]:
    reuters, rivals = corpora[REUTERS], published.TABLE_1_MODELS[1:]
    findings = judge(reuters, {f"drn beats {m}": [("drn", m, "micro_f1")] for m in rivals})
    for network in ("drn", "ann"):
        for kind, word in [("recall", "recall"), ("f1", "F1")]:
            raised = [(f"{network}_ps", network, f"{kind}/{topic}") for topic in RARE_TOPICS]
            claim = f"Sampling raises {network}'s {word} on the rare classes"
            findings += judge(reuters, {claim: raised})
    return [*findings, judge_speed(reuters, "drn trains faster than ann", "drn", "ann")]


def _bayes_findings(corpora: Corpora) -> list[Finding]:
    findings = []
    for data in [*published.TEXT_ACCURACY, *published.SHAPE_ACCURACY]:
        is_text = data in published.TEXT_ACCURACY
        *baselines, ours = published.TEXT_MODELS if is_text else published.SHAPE_MODELS
        if data in corpora:
            claims = {f"On {data}, {ours} beats {m}": [(ours, m, "accuracy")] for m in baselines}
            findings += judge(corpora[data], claims)
    return findings


def _reuters_grid(title: str, models: Sequence[str], metrics: Iterable[str]) -> Grid:
    return Grid(title, models, {wording.metric_title(name): (REUTERS, name) for name in metrics})


def _accuracy_grid(title: str, models: Sequence[str], corpora: Iterable[str]) -> Grid:
    return Grid(f"Accuracy on {title}", models, {data: (data, "accuracy") for data in corpora})


PAPERS = {
    "rectifier_paper": Paper(
        "Rectifier networks",
        published.RECTIFIER_PAPER,
        [
            _reuters_grid("Table 1. The top 10", published.TABLE_1_MODELS, published.TABLE_1),
            _reuters_grid("Table 2. Sampling", published.TABLE_2_MODELS, published.TABLE_2),
        ],
        _rectifier_findings,
        "drn's rivals (on micro-F1), and over the three classes of each claim about sampling",
    ),
    "bayes_paper": Paper(
        "Three-layer Bayes",
        published.BAYES_PAPER,
        [
            _accuracy_grid("topics", published.TEXT_MODELS, ["r8", "r52", "newsgroups"]),
            _accuracy_grid("movie reviews", published.TEXT_MODELS, ["imdb"]),
            _accuracy_grid("questions", published.TEXT_MODELS, ["trec"]),
            _accuracy_grid("shapes", published.SHAPE_MODELS, published.SHAPE_ACCURACY),
        ],
        _bayes_findings,
        "the baselines on each corpus",
    ),
}
