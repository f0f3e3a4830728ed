"""Write a report in the format that its file name asks for, and a sweep's plots."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pipeline.errors import PipelineError
from pipeline.evaluation.comparison import Comparison, compare
from pipeline.evaluation.grouping import distinct_fits
from pipeline.evaluation.metrics import check_ranking
from pipeline.evaluation.run import Run
from pipeline.report import exports, latex
from pipeline.report.across import across_section
from pipeline.report.findings import checked_batches, checks_of, checks_section
from pipeline.report.layout import Section
from pipeline.report.overview import overview_sections
from pipeline.report.papers.sections import paper_runs, paper_sections
from pipeline.report.tables import comparison_section, leaderboard_section
from pipeline.report.trends import find_trends
from pipeline.utils.backups import replacing
from pipeline.utils.disk import whole_file

SUFFIXES = (".html", ".md", ".tex", ".csv")
BEGIN, END = "<!-- generated: begin -->", "<!-- generated: end -->"


def write_report(
    runs: Iterable[Run],
    path: Path,
    metric: str | None = None,
    paper: str | None = None,
    details: bool = False,
) -> None:
    """The HTML page, or its tables. With `paper`, that paper's tables and claims.

    LaTeX holds only the leaderboard, unless it is asked for the `details`.
    """
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise PipelineError(f"Can't write {path}. End the name in one of {', '.join(SUFFIXES)}.")
    check_ranking(metric)
    overviews = overview_sections(runs := list(runs))
    checks, runs = checks_of(runs), distinct_fits(runs)
    if not (runs or overviews or checks):
        raise PipelineError("There are no finished runs to report. Run one, or widen the filter.")
    if paper and not paper_runs(paper, runs):
        raise PipelineError(
            f"None of these runs has the corpora and default settings of {paper}. "
            f"Run experiment={paper} first, or widen the filter."
        )

    text = _render(runs, checks, overviews, suffix, metric, paper, details)
    try:
        merged = _between_markers(path, text) if suffix == ".md" and path.is_file() else None
        with whole_file(path.resolve()) if merged else replacing(path) as scratch:
            scratch.write_text(merged or text, "utf-8", errors="surrogateescape", newline="")
    except OSError as error:
        raise PipelineError(f"Can't write {path}: {error.strerror}. Choose another.") from error


def plot_sweeps(runs: Iterable[Run], folder: Path) -> list[Path]:
    """Draw each varied setting as a PNG file in `folder`. If nothing varies, nothing is made."""
    paths: list[Path] = []
    for trend in find_trends(runs):
        from pipeline.report import charts

        for suffix, picture in charts.trend_pictures(trend, "png").items():
            stem = re.sub(r"[^\w.]+", "-", f"{trend.key} {trend.title[:100]} {suffix}").strip("-")
            if folder / f"{stem}.png" in paths:
                stem += f"-{len(paths)}"
            paths.append(folder / f"{stem}.png")
            with whole_file(paths[-1]) as scratch:
                scratch.write_bytes(picture)
    return paths


def plot_ranks(comparisons: Sequence[Comparison], folder: Path) -> list[Path]:
    """Draw the critical-difference diagram, if there are several data sets."""
    if not (across := across_section(comparisons)):
        return []
    from pipeline.report.rank_diagram import rank_diagram

    with whole_file(folder / "critical-difference.png") as scratch:
        scratch.write_bytes(rank_diagram(across[1], "png"))
    return [folder / "critical-difference.png"]


def _render(
    runs: list[Run],
    checks: list[Run],
    overviews: list[Section],
    suffix: str,
    metric: str | None,
    paper: str | None,
    details: bool,
) -> str:
    if suffix == ".csv":
        batches = [] if paper else [(it.title, batch) for it, batch in checked_batches(checks)]
        return exports.csv(compare(paper_runs(paper, runs) if paper else runs, metric), batches)
    sections = paper_sections(paper, runs) if paper else []
    if suffix == ".html":
        from pipeline.report.page import render_page

        return render_page(runs, compare(runs, metric), sections, overviews, checks)
    if not sections:
        comparisons = compare(runs, metric)
        if across := across_section(comparisons):
            sections.append(across[0])
        if suffix == ".tex" and comparisons and not details:
            boards = sections or map(leaderboard_section, comparisons)
            return "\n".join(map(latex.latex_float, boards))
        sections += filter(None, [checks_section(checks)])
        sections += [section for section, _ in checked_batches(checks)]
        sections += [*map(comparison_section, comparisons), *overviews]
    return exports.markdown(sections) if suffix == ".md" else latex.latex(sections)


def _between_markers(path: Path, text: str) -> str | None:
    """A page with markers keeps everything outside them, byte for byte."""
    page = path.read_bytes().decode("utf-8", errors="surrogateescape")
    markers = list(re.finditer(rf"^({BEGIN}|{END})[ \t]*\r?$", page, re.MULTILINE))
    if not markers:
        return None
    if [marker[1] for marker in markers] != [BEGIN, END]:
        raise PipelineError(f"{path} must hold one line {BEGIN} and, below it, one line {END}.")
    return f"{page[: markers[0].end()]}\n\n{text}\n{page[markers[1].start() :]}"
