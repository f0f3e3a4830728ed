"""A comparison in plain words: who leads, by how much, and who can't be told apart."""

from collections.abc import Iterable

import numpy as np

from pipeline.corpora.check import NOTABLE_SHARE, column_leaks, overlap_warnings
from pipeline.evaluation.comparison import Comparison, Entry, Pair
from pipeline.evaluation.grouping import group_by
from pipeline.evaluation.run import Run
from pipeline.evaluation.statistics.planning import NEXT_TO_NOTHING
from pipeline.evaluation.statistics.significance import ROUNDING
from pipeline.report import wording
from pipeline.report.advice import advice

LEADS, LEVEL_WITH, BEHIND = "leads", "can't tell", "behind"
AHEAD, UNPAIRED = "ahead where paired", "not paired"

SENTENCES = {
    BEHIND: "It is significantly better than {}.",
    AHEAD: "On the splits they share, it is significantly worse than {}.",
    LEVEL_WITH: "It can't be told apart from {}.",
    UNPAIRED: "It shares no split with {}, so no test is possible there.",
}


def standing(comparison: Comparison, entry: Entry) -> str:
    """Where an entry stands against the leader."""
    if entry is comparison.leader:
        return LEADS
    pair = comparison.against_leader.get(entry)
    if pair is None:
        return UNPAIRED
    if not pair.significant:
        return LEVEL_WITH
    return BEHIND if pair.first_is_better else AHEAD


def verdict(comparison: Comparison) -> str:
    leader, *others = comparison.entries
    metric = comparison.metric
    score = f"{wording.score_title(comparison)} {wording.percent(leader.metrics[metric].mean)}"
    if not others:
        alone = f"{leader.label} has {score} (95% interval {wording.interval(leader, metric)})."
        return " ".join([alone, *_against_majority(comparison), *advice(comparison)])

    standings = group_by(others, lambda entry: standing(comparison, entry))
    return " ".join(
        [_lead(comparison, score)]
        + [
            sentence.format(wording.listed([entry.label for entry in standings[kind]]))
            for kind, sentence in SENTENCES.items()
            if kind in standings
        ]
        + _against_majority(comparison)
        + _on_columns(comparison)
        + _what_ships(comparison)
        + advice(comparison)
    )


def caveats(comparison: Comparison) -> list[str]:
    """The score to beat, how the verdict was reached, and what it does not cover."""
    entries, pairs = comparison.entries, comparison.pairs
    notes = agreement_warning(comparison) + _on_answers(entries) + majority_baseline(comparison)
    notes += method_note(comparison)

    most = max(len(entry.runs) for entry in entries)
    splits = set.union(*(entry.splits for entry in entries))
    if not entries[0].runs[0].is_evaluation:
        notes += single_run_warning(pairs)
    if short := [entry for entry in entries if len(entry.runs) < most and not entry.answers]:
        names = [f"{entry.label} ({len(entry.runs)})" for entry in short]
        notes.append(f"Fewer than {most} runs: {wording.listed(names)}.")
    if any(entry.splits != splits for entry in entries):
        notes.append(
            "Not every model ran on every split. Means are over a model's own runs, and each "
            "difference is over the splits that the two share."
        )
    checks = (run.data_check() for run in (comparison.best_with_columns or entries[0]).runs)
    notes += column_leaks([leak for check in checks for leak in check.get("leaks", [])])
    leaks = leak_warning([run for entry in entries for run in entry.runs])
    return notes + (leaks or overlap_warnings(entries[0].runs[0].data_check(), NOTABLE_SHARE))


def method_note(comparison: Comparison) -> list[str]:
    if not (designs := sorted({pair.design for pair in comparison.pairs})):
        return []
    holm = " Holm's correction across pairs applies to p, not to the intervals."
    method = f"Tested at the 5% level by {', or by '.join(designs)}."
    return [method + (holm if len(comparison.entries) > 2 else "")]


def agreement_warning(comparison: Comparison) -> list[str]:
    if not (column := comparison.agreement_with):
        return []
    return [
        f"These scores are agreement with {column}, since no person gave a label. A model that "
        "copies its mistakes agrees with it, so label a hundred documents to learn the accuracy."
    ]


def _on_answers(entries: list[Entry]) -> list[str]:
    notes = []
    for entry in (entry for entry in entries if entry.answers):
        answered, invalid, missing = (
            np.array([run.metrics[name] for run in entry.runs])
            for name in ("test_documents", "invalid_answers", "missing_answers")
        )
        if share := invalid @ answered / answered.sum():
            notes.append(
                f"{share:.1%} of the answers in {entry.answers} name no class or are ambiguous, "
                "and count as wrong."
            )
        if missing.any():
            tested = (answered / (1 - missing)).sum()
            notes.append(
                f"{entry.answers} has no answer for {tested - answered.sum():,.0f} of "
                f"{tested:,.0f} test rows. Its score is on the others, and so are its rank and "
                "every gap to it."
            )
    return notes


def _on_columns(comparison: Comparison) -> list[str]:
    if not (pair := comparison.against_twin):
        return []
    outcome = "may or may not help"
    if pair.significant:
        outcome = "help" if pair.first_is_better else "do harm, so leave them out"
    elif pair.high < NEXT_TO_NOTHING or not pair.difference:
        outcome = "add next to nothing, so you can leave them out"
    return [
        f"The columns {outcome}: {pair.first.label} scores {wording.points(pair.difference)} "
        f"points with {wording.listed(pair.first.columns)} (95% interval "
        f"{wording.difference_interval(pair)})."
    ]


def _what_ships(comparison: Comparison) -> list[str]:
    leader, model = comparison.leader, comparison.best_model
    if not (leader.answers and model):
        return []
    return [f"Answers can't be shipped, so run=best means {model.label}, our best model."]


def single_run_warning(pairs: Iterable[Pair]) -> list[str]:
    pairs = list(pairs)
    once = list(dict.fromkeys(entry.label for pair in pairs for entry in pair.run_once))
    if not once:
        return []
    if any(len(entry.runs) > 1 for pair in pairs for entry in pair.run_once):
        subject = (
            f"Some tests of {wording.listed(once)} rest on the one split that both models ran "
        )
        subject += "on, and so allow"
    elif all(len(pair.run_once) == 2 for pair in pairs):
        subject = "With one run each, this allows"
    else:
        each = " each" if len(once) > 1 else ""
        subject = f"With one run{each} of {wording.listed(once)}, those tests allow"
    return [
        f"{subject} for the choice of test documents but not for the luck of training. "
        "Add seed=0,1,2,3,4 for that."
    ]


def majority_baseline(comparison: Comparison) -> list[str]:
    if (baseline := _majority_score(comparison)) is None:
        return []
    score = f"{wording.score_title(comparison)} {wording.percent(baseline)}"
    return [f"Majority-class baseline, which always answers the largest class: {score}."]


def _majority_score(comparison: Comparison) -> float | None:
    key = f"majority_{comparison.metric}"
    scores = [run.metrics[key] for run in comparison.leader.runs if key in run.metrics]
    return sum(scores) / len(scores) if scores else None


def _against_majority(comparison: Comparison) -> list[str]:
    baseline, score = _majority_score(comparison), comparison.leader.metrics[comparison.metric]
    if baseline is None or score.low > baseline:
        return []
    how = "does not clearly beat" if score.mean > baseline + ROUNDING else "does not beat"
    return [
        f"It {how} the majority baseline of {wording.percent(baseline)}, "
        "which always answers the largest class."
    ]


def leak_warning(runs: list[Run]) -> list[str]:
    share = sum(run.metrics.get("test_rows_in_train", 0.0) for run in runs) / len(runs)
    warning = f"This split leaks: {share:.1%} of the test rows are also training rows."
    return [warning] if share else []


def _lead(comparison: Comparison, score: str) -> str:
    leader, second = comparison.entries[:2]
    pair = comparison.against_leader.get(second)
    if pair is None:
        return f"{leader.label} has the highest mean, {score}."
    if abs(pair.difference) < ROUNDING:
        return f"{leader.label} ties for the lead with {score}."
    side = "ahead of" if pair.first_is_better else "behind"
    where = "" if leader.splits == second.splits else " on the splits they share"
    if leader.lacks_answers or second.lacks_answers:
        where = " on the documents that both answered"
    return (
        f"{leader.label} leads with {score}, {wording.percent(abs(pair.difference))} points "
        f"{side} {second.label}{where} (95% interval {wording.difference_interval(pair)}, "
        f"{wording.p_clause(pair.adjusted_p)})."
    )
