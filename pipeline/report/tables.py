"""A comparison's tables as plain text cells, for any format to lay out."""

from dataclasses import replace

from pipeline.corpora.naming import paths_in
from pipeline.evaluation.comparison import Comparison, Entry, has_repeats
from pipeline.evaluation.grouping import is_multilabel
from pipeline.evaluation.metrics import RANKING, SCORE_METRICS, metric_name
from pipeline.report import wording
from pipeline.report.layout import Bold, Section, Table
from pipeline.report.mistakes import without_overlap
from pipeline.report.papers.published import citation, published_for
from pipeline.report.parents import crossings, parent_table
from pipeline.report.verdict import caveats, method_note, standing, verdict

SIDE_BY_SIDE = 16  # the most models in a per-class table


def comparison_section(comparison: Comparison) -> Section:
    pairs = [pair_table(comparison)] if comparison.pairs else []
    tables = [leaderboard(comparison, published=True), class_table(comparison)]
    verdicts, model = [f"Verdict: {verdict(comparison)}"], comparison.best_model
    if by_parent := parent_table(comparison):
        tables.append(by_parent)
        if model and (crossed := crossings(model.label, without_overlap(model.runs)[1])):
            verdicts.append(crossed[0])
            tables += [crossed[1]] if crossed[1].rows else []
    return Section(
        comparison.title,
        tables=tables,
        verdicts=verdicts,
        details=[*pairs, run_table(comparison)],
        notes=[*caveats(comparison), *sources(comparison), data_source(comparison)],
    )


def leaderboard_section(comparison: Comparison) -> Section:
    """For a paper: the scores and their tests, without times, run ids or advice."""
    board, runs = leaderboard(comparison), {len(entry.runs) for entry in comparison.entries}
    unwanted = {"fit", "verdict"} | ({"runs"} if len(runs) == 1 else set())
    board = board.columns([at for at, name in enumerate(board.header) if name not in unwanted])
    score = board.header.index(name := wording.score_title(comparison))
    title = f"{name[0].upper()}{name[1:]} on {comparison.title}, in percent"
    if has_repeats(comparison.entries):
        title += (
            f": the mean and standard deviation of {min(runs) if len(runs) == 1 else 'the'} runs"
        )
    notes = method_note(comparison)
    if len(board.rows) > 1:
        board.rows[0][score] = Bold(board.rows[0][score])
        notes.insert(0, "The gap and p compare each model with the first.")
    remarks = [
        f"Verdict: {verdict(comparison)}",
        *(it for it in caveats(comparison) if it not in notes),
    ]
    return Section(comparison.title, [replace(board, title=title)], [], [], notes, remarks)


def sources(comparison: Comparison) -> list[str]:
    """The citation, if the leaderboard shows a published figure."""
    runs = [entry.runs[0] for entry in comparison.entries]
    shown = any(published_for(run, comparison.metric) for run in runs)
    return [citation(runs[0].params["data"])] if shown else []


def leaderboard(comparison: Comparison, published: bool = False) -> Table:
    metric, rows = comparison.metric, []
    repeated = has_repeats(comparison.entries)
    for entry in comparison.entries:
        pair = comparison.against_leader.get(entry)
        rows.append(
            [
                entry.label,
                str(len(entry.runs)) if repeated else wording.GAP,
                wording.mean_and_sd(entry, metric),
                wording.interval(entry, metric),
                published_for(entry.runs[0], metric) if published else wording.GAP,
                wording.fit_time(entry),
                wording.points(-pair.difference) if pair else wording.GAP,
                wording.p_value(pair.adjusted_p) if pair else wording.GAP,
                standing(comparison, entry) if len(comparison.entries) > 1 else wording.GAP,
            ]
        )
    header = ["model", "runs", wording.score_title(comparison), "95% interval", "published", "fit"]
    header += ["gap", "p", "verdict"]
    return Table("Leaderboard", header, rows, words=(0, 8)).without_empty_columns()


def class_table(
    comparison: Comparison, most: int | None = None, models: int = SIDE_BY_SIDE
) -> Table:
    """F1 per class and the overall scores, with the best models side by side.

    Of more than `most` classes, it keeps the leader's worst.
    """
    entries, sizes = comparison.entries[:models], class_sizes(comparison)
    repeated, which = has_repeats(entries), ""
    if most and len(sizes) > most:
        f1 = {name: entries[0].metrics.get(f"f1/{metric_name(name)}") for name in sizes}
        worst = sorted(
            sizes, key=lambda name: found.mean if sizes[name] and (found := f1[name]) else 2
        )
        which = f", on the leader's worst {most} of {len(sizes):,} classes"
        sizes = {name: sizes[name] for name in worst[:most]}

    def cell(entry: Entry, metric: str) -> str:
        if not repeated:
            return wording.mean_and_sd(entry, metric)
        return f"{wording.mean_and_sd(entry, metric, 1)} ({wording.interval(entry, metric, 1)})"

    rows = [
        [name, f"{size:,.0f}", *(cell(entry, f"f1/{metric_name(name)}") for entry in entries)]
        if size
        else [name, "0", *(wording.GAP for _ in entries)]
        for name, size in sizes.items()
    ]
    overall = overall_metrics(comparison)
    rows += [
        [wording.score_title(comparison, name), "", *(cell(entry, name) for entry in entries)]
        for name in overall
    ]
    title = "F1 per class, %" + (": mean ±sd (95% interval)" if repeated else "") + which
    if len(entries) < len(comparison.entries):
        title += f", for the best {len(entries)} of {len(comparison.entries):,} models"
    header = ["class", "test", *(entry.label for entry in entries)]
    return Table(title, header, rows, footer=len(overall), names=2)


def pair_table(comparison: Comparison) -> Table:
    rows = [
        [
            pair.first.label,
            pair.second.label,
            wording.points(pair.difference),
            wording.difference_interval(pair),
            wording.p_value(pair.p),
            wording.p_value(pair.adjusted_p),
            "differ" if pair.significant else "can't tell",
        ]
        for pair in comparison.pairs
    ]
    header = ["model", "against", "difference", "95% interval", "p", "Holm's p", "verdict"]
    title = f"Pairs, in points of {wording.score_title(comparison)}"
    return Table(title, header, rows, words=(0, 1, 6), names=2)


def score_table(comparison: Comparison) -> Table:
    def cell(entry: Entry, name: str) -> str:
        if name not in entry.score_quality:
            return wording.GAP
        written = "{:.3f}".format if name == "log_loss" else wording.percent
        mean, sd = map(written, entry.score_quality[name])
        return f"{mean} ±{sd}" if len(entry.runs) > 1 else mean

    entries = [entry for entry in comparison.entries if not entry.answers][:SIDE_BY_SIDE]
    rows = [[entry.label, *(cell(entry, name) for name in SCORE_METRICS)] for entry in entries]
    header = ["model", *(metric.title for metric in SCORE_METRICS.values())]
    return Table("Quality of the scores", header, rows).without_empty_columns()


def run_table(comparison: Comparison) -> Table:
    rows = [
        [entry.label, run.params["seed"], run.params.get("split.fold", wording.GAP), run.id]
        for entry in comparison.entries
        for run in entry.runs
    ]
    return Table("Runs", ["model", "seed", "fold", "run id"], rows, (0, 3)).without_empty_columns()


def data_source(comparison: Comparison) -> str:
    run = comparison.leader.runs[0]
    train, test = (run.params.get(f"data.{key}", "None") for key in ("path", "test_path"))
    source = run.data_name if train == "None" else wording.listed(paths_in(train))
    tested = "" if test == "None" else f", tested on {test}"
    return f"Data: {source}{tested} (digest {run.tags['data_digest'][:8]})."


def class_sizes(comparison: Comparison) -> dict[str, float]:
    """Test documents per class, averaged over the best model's runs, largest first."""
    runs = (comparison.best_model or comparison.leader).runs
    keys = {name: f"support/{metric_name(name)}" for name in comparison.classes}
    totals = {name: sum(run.metrics.get(key, 0) for run in runs) for name, key in keys.items()}
    return {name: totals[name] / len(runs) for name in sorted(keys, key=lambda n: -totals[n])}


def overall_metrics(comparison: Comparison) -> list[str]:
    return ranking_metrics(is_multilabel(comparison.leader.runs[0]), comparison.metric)


def ranking_metrics(multilabel: bool, headline: str) -> list[str]:
    """With one label per document, micro-F1 would only repeat accuracy."""
    if multilabel:
        return RANKING
    twins = ("accuracy", "micro_f1")
    shown = headline if headline in twins else twins[0]
    return [shown, *(name for name in RANKING if name not in twins)]
