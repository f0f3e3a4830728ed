"""What `precision`, `defer_to` and `recall` promise, in words and tables."""

from math import floor

from pipeline.evaluation.coverage import widest_point
from pipeline.evaluation.deferring import PairPoint
from pipeline.production.calibrating import Calibrated
from pipeline.production.deferring import Deferral
from pipeline.report import findings, wording
from pipeline.report.layout import Bold, Table
from pipeline.report.wording import percent

USUAL_TARGETS = (0.8, 0.9, 0.95, 0.98, 0.99)
USUAL_SAVINGS = (0.25, 0.5, 0.75, 0.9, 1.0)


def on_test_set(calibrated: Calibrated) -> list[str]:
    said, accepted = calibrated.tested, calibrated.accepted
    if said and (target := calibrated.classifier.recall):
        return [f"From the test set: {findings.recall_finding(target, said)}"]
    if not said or accepted is None or not accepted.any():
        return []
    right = said.right[accepted].mean()
    lines = [
        f"Of the test set it accepts {accepted.mean():.1%}, and {right:.1%} of those are right."
    ]
    if calibrated.pair and calibrated.deferral:
        lines.append(calibrated.pair.sentence(calibrated.deferral.column, calibrated.metric))
    return lines


def promise_tables(calibrated: Calibrated, precision: float | None) -> list[Table]:
    if calibrated.trade_off:
        return [calibrated.trade_off.table()]
    tables = []
    if _was_checked_on_labels(calibrated) and (precision or not calibrated.deferral):
        tables.append(coverage_table(calibrated, precision))
    if calibrated.deferral:
        tables.append(_deferring_table(calibrated, calibrated.deferral))
    return tables


def _deferring_table(calibrated: Calibrated, deferral: Deferral) -> Table:
    chosen = _chosen_pair(calibrated)
    nearest = [min(deferral.points, key=lambda it: abs(it.coverage - at)) for at in USUAL_SAVINGS]
    rows = [["0.0", percent(deferral.alone), wording.GAP, wording.GAP]]
    for point in sorted({*nearest, *filter(None, [chosen])}, key=lambda it: it.coverage):
        cells = [percent(point.coverage, 1), percent(point.score), wording.points(point.gain)]
        cells.append("yes" if point in deferral.safe_points else "no")
        rows.append(list(map(Bold if point is chosen else str, cells)))
    score = f"{calibrated.title()} of the pair, %"
    header = ["answered locally, %", score, f"against {deferral.column} alone", "safe"]
    title = f"Deferring to {deferral.column}, on {deferral.documents:,} held-out documents"
    return Table(title, header, rows, words=())


def _chosen_pair(calibrated: Calibrated) -> PairPoint | None:
    if not (calibrated.deferral and calibrated.point):
        return None
    return next(
        it for it in calibrated.deferral.points if it.threshold == calibrated.point.threshold
    )


def coverage_table(calibrated: Calibrated, asked: float | None) -> Table:
    rows, said = [], calibrated.held_out
    assert said
    for target in sorted({*USUAL_TARGETS, *filter(None, [asked])}):
        cells = [f"{target:g}", "can't be reached", "–", "–"]
        if point := widest_point(calibrated.points, target):
            shares = percent(point.coverage, 1), percent(point.precision, 1)
            cells[1:] = *shares, f"{point.threshold:.3f}"
        rows.append(list(map(Bold if target == asked else str, cells)))
    title = f"Coverage against precision, on {len(said.ids):,} held-out documents"
    if said.multilabel:
        title += ". An answer is right if all its labels are"
    return Table(title, ["precision=", "accepted, %", "of those right, %", "threshold"], rows)


def in_words(calibrated: Calibrated) -> list[str]:
    abstention, point = calibrated.classifier.abstention, calibrated.point
    if calibrated.trade_off:
        return [calibrated.trade_off.in_words()]
    if not (abstention and point):
        can = _was_checked_on_labels(calibrated)
        hint = " To let it abstain, ship it with precision=." if can else ""
        return [f"This model answers every document.{hint}"]
    aim = f"For a precision of {abstention.precision:g}, it" if abstention.precision else "It"
    lines = [
        f"{aim} accepts an answer whose confidence is at least {abstention.threshold:.3f}. Expect "
        f"that of about {point.coverage:.0%} of new documents."
    ]
    if (pair := _chosen_pair(calibrated)) and (deferral := calibrated.deferral):
        lines.append(
            f"Send the answers that it does not accept to {deferral.column}. That saves about "
            f"{point.coverage:.0%} of the calls. The pair's "
            f"{calibrated.title()} was {percent(pair.score)}, against "
            f"{percent(deferral.alone)} for {deferral.column} alone."
        )
    return lines


def out_of_reach(precision: float | None, calibrated: Calibrated) -> str:
    deferral = calibrated.deferral
    if deferral and (not precision or widest_point(calibrated.points, precision)):
        return (
            f"Nothing was shipped: on {deferral.documents:,} held-out documents, no share of local "
            f"answers is sure to stay within half a point of {deferral.column} alone. Add more "
            "documents, or try a stronger model."
        )
    assert precision and calibrated.held_out
    points, documents = calibrated.points, len(calibrated.held_out.ids)
    best = floor(1000 * max((point.assured for point in points), default=0)) / 1000
    is_too_few = any(point.precision >= precision and point.coverage >= 0.2 for point in points)
    cause = "are too few to assure it" if is_too_few else "hold too many confident mistakes"
    lower = f"Ask for precision={best:g} or less, or label" if best else "Label"
    return (
        f"precision={precision:g} can't be reached, so nothing was shipped: the {documents:,} "
        f"held-out predictions {cause}. {lower} more documents."
    )


def _was_checked_on_labels(calibrated: Calibrated) -> bool:
    provenance = calibrated.classifier.provenance
    return bool(calibrated.held_out and provenance and provenance.has_labels)
