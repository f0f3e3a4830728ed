"""The HTML page: one file with no scripts, which loads nothing from anywhere."""

import base64
import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pipeline.corpora.check import data_warnings
from pipeline.evaluation import grouping
from pipeline.evaluation.comparison import Comparison, Entry
from pipeline.evaluation.metrics import metric_name
from pipeline.evaluation.run import Run
from pipeline.report import charts, mistakes, parents, tables, wording
from pipeline.report.across import across_section
from pipeline.report.batch_chart import batch_chart
from pipeline.report.calls_saved import calls_saved
from pipeline.report.findings import checked_batches, checks_section
from pipeline.report.layout import Bold, Section
from pipeline.report.rank_diagram import rank_diagram
from pipeline.report.trends import find_trends
from pipeline.report.verdict import caveats, verdict
from pipeline.utils.terminal import printable

# Leaderboards are always whole. These limits keep the rest small however many runs there are.
DETAILED_COMPARISONS = 12
MOST_SWEEPS = 8
MODELS_WITH_CURVES = 6
MODELS_WITH_MISTAKES = 4
MISTAKES = 6
WORST_CLASSES = 10
CONFUSED_PAIRS, LONE_CLASSES, EXAMPLES = 10, 5, 3
HEAT_MAP_CLASSES = 100
LONGEST_UNBROKEN = 16


def render_page(
    runs: list[Run],
    comparisons: list[Comparison],
    papers: list[Section],
    overviews: Sequence[Section] = (),
    checks: Sequence[Run] = (),
) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "breakable": _breakable,
        "counted": wording.counted,
        "percent": wording.percent,
        "picture": _data_address,
        "shortened": wording.shortened,
    }
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    across = across_section(comparisons)
    # The points of a learning curve are the first to go without details.
    by_interest = sorted(comparisons, key=_is_subsample)
    detailed = set(by_interest[:DETAILED_COMPARISONS])
    return environment.get_template("page.html").render(
        data=wording.listed(list(dict.fromkeys(run.data_name for run in (*runs, *checks)))),
        across=across and {"section": across[0], "diagram": _chart(rank_diagram, across[1], "svg")},
        checks=checks_section(checks),
        batches=[
            (section, batch.parts and _chart(batch_chart, batch, "svg"))
            for section, batch in checked_batches(checks)
        ],
        runs=len(runs),
        commits=sorted({run.tags.get("commit", "")[:7] for run in runs} - {"", "unknown"}),
        papers=papers,
        overviews=overviews,
        comparisons=[
            _summary(found) | {"details": _details(found) if found in detailed else None}
            for found in by_interest
        ],
        sweeps=[
            (f"Scores against {trend.key} on {trend.title}", (wide[name], narrow[name]))
            for trend in islice(find_trends(runs), MOST_SWEEPS)
            for wide, narrow in filter(None, [_chart(charts.trend_pictures, trend, "svg")])
            for name in wide
        ],
    )


def _chart(draw: Callable[..., Any], *arguments: Any) -> tuple[Any, Any] | None:
    """For a wide screen and for a phone, on which the first would be too small to read."""
    wide = draw(*arguments)
    return (wide, draw(*arguments, narrow=True)) if wide else None


def _without_controls(value: Any) -> Any:
    return printable(value) if type(value) is str else value  # a macro's markup is left alone


def _breakable(name: str) -> Markup:
    """So that a long name folds at its underscores and dots, and not within a word."""
    pieces = re.split(r"(?<=[_/.])(?=\D)", name := printable(name))
    return Markup("<wbr>").join(pieces if len(name) > LONGEST_UNBROKEN else [name])


def _summary(comparison: Comparison) -> dict[str, Any]:
    return {
        "title": comparison.title,
        "metric": wording.score_title(comparison),
        "leader": comparison.leader.label,
        "score": comparison.leader.metrics[comparison.metric].mean,
        "verdict": verdict(comparison),
        "leaderboard": tables.leaderboard(comparison, published=True),
        "whiskers": _whiskers(comparison),
        "notes": caveats(comparison) + tables.sources(comparison),
        "source": tables.data_source(comparison),
        "run": comparison.leader.runs[0].id,
        "runs": tables.run_table(comparison),
    }


def _details(comparison: Comparison) -> dict[str, Any]:
    model = comparison.best_model or comparison.leader
    first = model.runs[0]
    best = list(dict.fromkeys([model, *comparison.entries]))[:MODELS_WITH_CURVES]
    shown = {entry.label: _on_split_of(first, entry) for entry in best}
    predictions = {label: run.predictions() for label, run in shown.items() if not run.answers}
    sizes = {name: size for name, size in tables.class_sizes(comparison).items() if size}
    check = first.data_check()
    pooled = {
        entry.label: mistakes.without_overlap([shown[entry.label], *entry.runs])
        for entry in best[:MODELS_WITH_MISTAKES]
    }
    runs, leading = pooled[model.label]
    curves = [leading.classes[k] for k in mistakes.worth_a_look(leading, charts.CURVE_PANELS)]
    return {
        "to_fix": {
            "model": model.label,
            "runs": runs,
            "wrong": int((~leading.right).sum()),
            "tested": len(leading.ids),
            "classes": mistakes.worst_classes(leading, WORST_CLASSES),
            "pairs": mistakes.confused_pairs(leading, CONFUSED_PAIRS, EXAMPLES),
            "lone": mistakes.lone_mistakes(leading, LONE_CLASSES, EXAMPLES),
        },
        "calls_saved": _chart(calls_saved, comparison),
        "parents": parents.parent_table(comparison),
        "crossings": parents.crossings(model.label, leading),
        "scores": tables.score_table(comparison),
        "models": len(comparison.entries),
        "multilabel": grouping.is_multilabel(first),
        "pairs": tables.pair_table(comparison),
        "classes": len(sizes),
        "heat_map": _heat_map(comparison, sizes),
        "curves": curves and predictions and _chart(charts.precision_recall, predictions, curves),
        "curve_panels": len(curves),
        "time": _chart(charts.quality_against_time, comparison),
        "closer": [
            {
                "label": label,
                "run": shown[label].id,
                "score": "probability" if said.probabilities else "score",
                "sureness": "wrong by" if said.multilabel else "lead",
                "confusion": mistakes.confusion(said),
                "mistakes": mistakes.confident_mistakes(said, MISTAKES),
            }
            for label, (_, said) in pooled.items()
        ],
        "check": check,
        "checked_run": first.id,
        "class_sizes": sorted(check["classes"].items(), key=lambda item: -sum(item[1].values())),
        "warnings": data_warnings(check),
    }


def _heat_map(comparison: Comparison, sizes: dict[str, float]) -> dict[str, Any]:
    entries = comparison.entries[: tables.SIDE_BY_SIDE]

    def cells(metric: str) -> list[tuple[float, str]]:
        return [
            (entry.metrics[metric].mean, wording.interval(entry, metric, 1)) for entry in entries
        ]

    largest = islice(sizes.items(), HEAT_MAP_CLASSES)
    return {
        "models": [entry.label for entry in entries],
        "rows": [(name, size, cells(f"f1/{metric_name(name)}")) for name, size in largest],
        "overall": [
            (wording.score_title(comparison, name), cells(name))
            for name in tables.overall_metrics(comparison)
        ],
    }


def _whiskers(comparison: Comparison) -> list[Sequence[float]]:
    """Each model's low, mean and high, in percent of the range that all of them span."""
    scores = [entry.metrics[comparison.metric] for entry in comparison.entries]
    start = min(score.low for score in scores)
    span = max(score.high for score in scores) - start or 1.0
    return [
        [round(100 * (value - start) / span, 1) for value in (score.low, score.mean, score.high)]
        for score in scores
    ]


def _on_split_of(other: Run, entry: Entry) -> Run:
    """The entry's first run with the same test documents, if it has one."""
    return min(entry.runs, key=lambda run: grouping.split_of(run) != grouping.split_of(other))


def _is_subsample(comparison: Comparison) -> bool:
    return grouping.is_subsample(comparison.leader.runs[0])


def _data_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
