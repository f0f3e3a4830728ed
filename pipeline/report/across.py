"""The table of models by data sets, and its verdict."""

from collections.abc import Sequence
from pathlib import PurePath

from pipeline.evaluation.across import Across, Ranking, across_data_sets
from pipeline.evaluation.comparison import Comparison, Entry
from pipeline.evaluation.grouping import tell_apart
from pipeline.evaluation.statistics.significance import ROUNDING
from pipeline.report import wording
from pipeline.report.layout import Bold, Section, Table
from pipeline.report.verdict import BEHIND, single_run_warning, standing

TITLE = "Across data sets"
WORSE = "†"
FEWEST_FOR_WILCOXON = 6
MOST_UPRIGHT = 6  # with more data sets than this, and than models, they get the rows


def across_section(comparisons: Sequence[Comparison]) -> tuple[Section, Ranking] | None:
    fitted = [one for one in comparisons if not one.leader.runs[0].is_evaluation]
    if not (found := across_data_sets(fitted)):
        return None
    names = _names(list(found.data_sets))
    section = Section(
        TITLE, [_table(found, names)], [_verdict(found.ranking)], [], _notes(found, names)
    )
    return section, found.ranking


def _names(comparisons: list[Comparison]) -> dict[Comparison, str]:
    runs = [one.leader.runs[-1] for one in comparisons]
    tests = [{"test": PurePath(run.params.get("data.test_path", "")).name} for run in runs]
    names = tell_apart([run.data_name for run in runs], tests)
    return {
        one: name if names.count(name) == 1 else one.title
        for one, name in zip(comparisons, names, strict=True)
    }


def _table(found: Across, names: dict[Comparison, str]) -> Table:
    ranks = found.ranking.mean_ranks
    rows = [
        [
            model,
            *(_cell(one, entries.get(model)) for one, entries in found.data_sets.items()),
            f"{ranks[model]:.2f}" if model in ranks else "–",
        ]
        for model in found.models
    ]
    metrics = dict.fromkeys(wording.score_title(one) for one in names)
    title = f"Models by data sets: {' or '.join(metrics)}, %"
    header = ["model", *names.values(), "mean rank"]
    if len(names) <= max(len(rows), MOST_UPRIGHT):
        return Table(title, header, rows)
    header, *rows = map(list, zip(["data", *header[1:]], *rows, strict=True))
    return Table(title, header, rows, footer=1)


def _cell(comparison: Comparison, entry: Entry | None) -> str:
    if entry is None:
        return "–"
    score, best = (one.metrics[comparison.metric].mean for one in (entry, comparison.leader))
    if abs(score - best) < ROUNDING:
        return Bold(wording.percent(score))
    mark = WORSE if standing(comparison, entry) == BEHIND else ""
    return mark + wording.percent(score)


def _verdict(ranking: Ranking) -> str:
    (best, rank), *others = ranking.mean_ranks.items()
    count, test = len(ranking.data_sets), f"{ranking.test}, {wording.p_clause(ranking.p)}"
    place = "shares" if others[0][1] == rank else "has"
    lead = f"Over {count} data sets, {best} {place} the best mean rank, {rank:.2f}."
    if not ranking.significant:
        few = " So few data sets can rarely show one." if count < FEWEST_FOR_WILCOXON else ""
        return f"{lead} No difference across data sets is shown ({test}).{few}"
    if len(others) == 1:
        return f"{lead} The two differ ({test})."
    behind = [model for model, _ in others if ranking.differ(best, model)]
    level = [model for model, _ in others if model not in behind]
    findings = []
    if behind:
        findings.append(f"is ahead of {wording.listed(behind)}")
    if level:
        findings.append(f"can't be told apart from {wording.listed(level)}")
    return (
        f"{lead} The models differ ({test}). By Nemenyi's critical difference of "
        f"{ranking.critical_difference:.2f}, it {', and '.join(findings)}."
    )


def _notes(found: Across, names: dict[Comparison, str]) -> list[str]:
    notes = [f"The best on each data set is bold, and {WORSE} is significantly worse than that."]
    if len({one.metric for one in names}) > 1:
        multilabel = [name for one, name in names.items() if one.metric == "micro_f1"]
        notes.append(f"Scores are micro-F1 for {wording.listed(multilabel)}, and else accuracy.")
    unranked = [name for one, name in names.items() if one not in found.ranking.data_sets]
    unranked += [model for model in found.models if model not in found.ranking.mean_ranks]
    if unranked:
        notes.append(f"For lack of runs, the ranks leave out {wording.listed(unranked)}.")
    return notes + single_run_warning(pair for one in names for pair in one.against_leader.values())
