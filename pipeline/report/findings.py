"""What `evaluate` found, in plain words, and the table of such checks in a report."""

from collections.abc import Sequence
from datetime import UTC, datetime

from pipeline.classifier.recall import RecallTarget
from pipeline.evaluation.batch import FILE, Batch
from pipeline.evaluation.deferring import TOLERANCE, PairPoint
from pipeline.evaluation.drift import Bounded, Shift, bounded_scores, change
from pipeline.evaluation.metrics import metric_name
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.run import Run
from pipeline.report import wording
from pipeline.report.batches import batch_section
from pipeline.report.layout import Section, Table
from pipeline.report.wording import percent

FELL, HELD, ROSE, UNKNOWN = "fell", "within chance", "rose", "unknown"
MOST_NAMED = 12
_OUTCOMES = {
    FELL: "The score fell by more than chance",
    HELD: "The score has not fallen by more than chance",
    ROSE: "The score rose by more than chance",
}


def score_finding(metric: str, before: Bounded | None, now: Bounded) -> tuple[str, str]:
    """The outcome in a word, and in a sentence."""
    score = f"{wording.metric_title(metric)} is {_bounded(now)}"
    if before is None:
        return UNKNOWN, f"The {score}. The model has no earlier score on record to compare with."
    gap, low, high = change(before, now)
    outcome = FELL if high < 0 else ROSE if low > 0 else HELD
    return outcome, (
        f"{_OUTCOMES[outcome]}: {score}, and {percent(before[0])} was expected. That is "
        f"{wording.points(gap)} points (95% interval {wording.points(low)} to "
        f"{wording.points(high)})."
    )


def biased_score_finding(metric: str, now: Bounded) -> str:
    return f"On the labelled documents, the {wording.metric_title(metric)} is {_bounded(now)}."


def precision_finding(precision: Bounded, target: float) -> str:
    return f"The precision of the accepted answers, {_against(precision, target)}"


def recall_finding(target: RecallTarget, said: Predictions) -> str:
    column, name = said.classes.index(target.of_class), metric_name(target.of_class)
    if not (size := said.true[:, column].sum()):
        return f"No document is of {target.of_class}, so its recall can't be checked."
    recall, precision = bounded_scores(said, [f"recall/{name}", f"precision/{name}"]).values()
    return (
        f"The recall of the class {target.of_class} on {wording.counted(size, 'document')}, "
        f"{_against(recall, target.recall)} Its precision is {_bounded(precision)}."
    )


def pair_finding(
    column: str,
    metric: str,
    score: Bounded,
    documents: int,
    compared: PairPoint | None,
    answered: int,
) -> str:
    sentence = (
        f"With {column} answering the rest, the pair's {wording.metric_title(metric)} is "
        f"{_bounded(score)} on {documents:,} documents."
    )
    if compared is None:
        return sentence
    low, high = (compared.gain + side * 1.96 * compared.error for side in (-1, 1))
    if compared.gain >= -TOLERANCE:
        outcome = "keeps"
    else:
        outcome = "breaks, by more than chance," if high < -TOLERANCE else "misses, within chance,"
    where = "" if answered == documents else f" on the {answered:,} that it answered"
    return (
        f"{sentence} Against {column} alone{where}, at {percent(compared.score - compared.gain)}, "
        f"that is {wording.points(compared.gain)} points (95% interval {wording.points(low)} to "
        f"{wording.points(high)}), which {outcome} the promise of losing at most half a point."
    )


def class_findings(new: dict[str, int], shares: list[Shift], recalls: list[Shift]) -> list[str]:
    named = {
        "New classes, which the model can't give": [f"{it} ({size:,})" for it, size in new.items()],
        "Classes whose share of the documents has shifted": list(map(_shift, shares)),
        "Classes whose recall fell": list(map(_shift, recalls)),
    }
    return [
        f"{kind}: {wording.listed(names, MOST_NAMED)}." for kind, names in named.items() if names
    ]


def overlap_findings(copies: int, near_copies: int, documents: int) -> list[str]:
    if copies == documents:
        return [
            f"The model was trained on {copies:,} of these {documents:,} texts, so the scores "
            "show only how well it remembers them. Check it on new documents."
        ]
    lines = []
    if copies:
        lines.append(
            f"The model was trained on {copies:,} of these {documents:,} texts, and every score "
            "leaves those out."
        )
    if near_copies:
        rest = "The findings leave them out, as the expected score does."
        if copies + near_copies == documents:
            rest = "No other text is new, so nothing can be told."
        lines.append(
            f"The model was trained on near-copies of {near_copies:,} of these {documents:,} "
            f"texts. {rest}"
        )
    return lines


def checks_of(runs: Sequence[Run]) -> list[Run]:
    """The evaluations, of which a repeated one counts once."""
    checks = (run for run in runs if run.is_evaluation)
    return list({run.tags.get("check", run.tags["identity"]): run for run in checks}.values())


def checks_section(checks: Sequence[Run]) -> Section | None:
    if not checks:
        return None
    header = ["date", "model", "file", "documents", "scored", "metric", "score", "expected"]
    header += ["accepted", "of those right", "outcome", "drift"]
    rows, words = list(map(_row, checks)), (0, 1, 2, 5, 10, 11)
    table = Table("Every check, in %", header, rows, words, names=3).without_empty_columns()
    earlier = [run for run in checks[-MOST_NAMED:] if "drift" not in run.tags]  # with no batch
    findings = [f"{run.name}: {run.tags['verdict']}" for run in earlier]
    return Section("Checks on new documents", [table], findings, [], [])


def checked_batches(checks: Sequence[Run]) -> list[tuple[Section, Batch]]:
    """Of the latest checks. Release 0.2.0 logged none."""
    logged = (run for run in checks[-MOST_NAMED:] if "drift" in run.tags)
    batches = ((run.name, Batch.load(run.artifact(FILE))) for run in logged)
    return [(batch_section(name, batch), batch) for name, batch in batches]


def _row(run: Run) -> list[str]:
    metric, day = run.params["metric"], datetime.fromtimestamp(float(run.tags["checked_at"]), UTC)
    figures = [metric, f"expected_{metric}", "coverage", "accepted_precision"]
    scored = run.metrics["test_documents"]
    documents = run.metrics.get("documents", scored)
    return [
        *(f"{day:%Y-%m-%d}", run.params["run"], run.data_name, f"{documents:,.0f}"),
        f"{scored:,.0f}" if scored < documents else wording.GAP,
        wording.metric_title(metric) if scored else wording.GAP,
        *(percent(run.metrics[key]) if key in run.metrics else wording.GAP for key in figures),
        run.tags["outcome"] if scored else wording.GAP,
        run.tags.get("drift", wording.GAP),
    ]


def _against(score: Bounded, target: float) -> str:
    outcome = "meets"
    if score[0] < target:
        outcome = f"is below, {'by more than' if score[2] < target else 'within'} chance,"
    return f"{_bounded(score)}, {outcome} the target of {target:g}."


def _bounded(score: Bounded) -> str:
    return f"{percent(score[0])} (95% interval {percent(score[1])}–{percent(score[2])})"


def _shift(shift: Shift) -> str:
    return f"{shift.name} ({shift.before:.1%} to {shift.now:.1%})"
