"""What `ship` says about a model: on the terminal, and in the model's card."""

from itertools import compress
from math import floor
from pathlib import Path
from typing import NamedTuple

from pipeline.corpora.check import NOTABLE_SHARE, overlap_warnings
from pipeline.evaluation.comparison import Comparison, Entry
from pipeline.evaluation.coverage import OperatingPoint, widest_point
from pipeline.evaluation.drift import Bounded, bounded_scores, is_large_fall
from pipeline.evaluation.metrics import metric_name
from pipeline.persistence.contents import what_it_holds
from pipeline.production.calibrating import Calibrated
from pipeline.report import exports, tables, wording
from pipeline.report.layout import Bold, Section, Table
from pipeline.report.verdict import leak_warning, verdict
from pipeline.report.wording import percent
from pipeline.stages.download import data_digest
from pipeline.stages.restore import Refit, has_changed, set_apart, spec_of
from pipeline.tracking.choosing import Candidate

USUAL_TARGETS = (0.8, 0.9, 0.95, 0.98, 0.99)
MOST_CLASSES = 200


class Shipment(NamedTuple):
    name: str
    refit: Refit
    calibrated: Calibrated
    source: Candidate


def model_card(shipment: Shipment) -> str:
    sections = [_about(shipment), _expected(shipment), _confidence(shipment), _classes(shipment)]
    holds = what_it_holds(shipment.calibrated.classifier)
    sections.append(Section("What this folder holds", [], holds, [], []))
    return f"# Model card\n\n{exports.markdown(sections)}"


def standing_of(comparison: Comparison, entry: Entry) -> str:
    count, leader = len(comparison.entries), comparison.leader
    if count == 1:
        return f"{entry.label}, the only model that its sweep tried on {comparison.title}."
    place = "the best" if entry is leader else f"number {comparison.entries.index(entry) + 1}"
    lead = "" if entry is leader else f" {leader.label} led."
    return f"{entry.label}, {place} of {count:,} models on {comparison.title}.{lead}"


def expectation(shipment: Shipment) -> list[str]:
    metric, calibrated = shipment.source.comparison.metric, shipment.calibrated
    score, compared = _expected_scores(shipment)[metric], shipment.source.entry.metrics[metric]
    where = f"{len(calibrated.held_out.ids):,} held-out documents"
    if calibrated.tested:
        where = f"the {len(calibrated.tested.ids):,} new documents of the test set"
    sentence = (
        f"On new documents, expect {wording.metric_title(metric)} {percent(score[0])} (95% "
        f"interval {_interval(score)}), as measured on {where}. In the comparison, the model "
        f"scored {percent(compared.mean)}."
    )
    if is_large_fall((compared.mean, compared.low, compared.high), score):
        sentence += " That is a large fall, so check the documents and their labels."
    return [sentence, *_accepted_in_test(calibrated)]


def _accepted_in_test(calibrated: Calibrated) -> list[str]:
    said, accepted = calibrated.tested, calibrated.accepted
    if not said or accepted is None or not accepted.any():
        return []
    right = (said.true == said.predicted).all(axis=1)[accepted].mean()
    return [
        f"Of the test set it accepts {accepted.mean():.1%}, and {right:.1%} of those are right."
    ]


def coverage_table(calibrated: Calibrated, asked: float | None) -> Table:
    rows, said = [], calibrated.held_out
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


def abstaining(precision: float | None, point: OperatingPoint | None) -> str:
    if not (precision and point):
        return "This model answers every document. To let it abstain, ship it with precision=."
    return (
        f"For a precision of {precision:g}, it accepts an answer whose confidence is at least "
        f"{point.threshold:.3f}. Expect that of about {point.coverage:.0%} of new documents."
    )


def out_of_reach(precision: float, calibrated: Calibrated) -> str:
    points, documents = calibrated.points, len(calibrated.held_out.ids)
    best = floor(1000 * max((point.assured for point in points), default=0)) / 1000
    is_too_few = any(point.precision >= precision and point.coverage >= 0.2 for point in points)
    cause = "are too few to assure it" if is_too_few else "hold too many confident mistakes"
    lower = f"Ask for precision={best:g} or less, or label" if best else "Label"
    return (
        f"precision={precision:g} can't be reached, so nothing was shipped: the {documents:,} "
        f"held-out predictions {cause}. {lower} more documents."
    )


def _about(shipment: Shipment) -> Section:
    classifier, refit = shipment.calibrated.classifier, shipment.refit
    (run, entry, comparison), digest = shipment.source, data_digest(refit.folders.download)
    kind = "any number" if classifier.multilabel else "one"
    lines = [
        f"It gives each document {kind} of {len(classifier.classes):,} classes.",
        f"The model is {standing_of(comparison, entry)}",
        f"It has the settings of run {run.id}, and was fitted on {_documents(shipment)} "
        f"(digest {digest[:8]}).",
    ]
    if classifier.self_training and (guessed := classifier.self_training.used):
        lines.append(f"It also learned from {guessed:,} unlabelled documents, with guessed labels.")
    if has_changed(run, refit.folders):
        lines.append("The documents have changed since the models were compared.")
    return Section(shipment.name, [], lines, [], [])


def _documents(shipment: Shipment) -> str:
    name, count = shipment.source.run.data_name, len(shipment.refit.training)
    test_path = shipment.refit.spec.data.get("test_path")
    test_set = f"the test set {Path(test_path).name}" if test_path else "its test set"
    if not shipment.refit.spec.split.is_untested:
        return f"the {count:,} labelled documents of {name}, and on none of {test_set}"
    if tested := set_apart(spec_of(shipment.source.run), shipment.refit.training.corpus):
        return f"{count - tested:,} labelled documents of {name} and the {tested:,} of {test_set}"
    return f"all {count:,} labelled documents of {name}"


def _expected(shipment: Shipment) -> Section:
    (run, entry, comparison), scores = shipment.source, _expected_scores(shipment)
    rows = [
        [
            wording.metric_title(name),
            percent(scores[name][0]),
            _interval(scores[name]),
            percent(entry.metrics[name].mean),
        ]
        for name in tables.overall_metrics(comparison)
    ]
    calibrated = shipment.calibrated
    how = (
        f"measured on {len(calibrated.held_out.ids):,} of this model's own documents, each "
        "predicted by a fit with the same settings that had not seen it"
    )
    if calibrated.tested:
        count = len(calibrated.tested.ids)
        how = f"this very model's, on the {count:,} test documents that repeat no training text"
    notes = [
        f"The expected scores are {how}. They hold only while new documents are like these; check "
        "with evaluate.",
        "The last column is from the comparison, where the model was fitted on "
        f"{run.metrics['train_documents']:,.0f} documents and tested on others.",
    ]
    if len(comparison.entries) > 1 or shipment.refit.spec.tuned:
        notes.append(
            "The winner of a comparison or of tuning looks a little better than it is, because "
            "luck on these documents helped it to win. Fitting on all of them works the other way."
        )
    if len(comparison.entries) > 1:
        notes.append(f"The comparison's verdict: {verdict(comparison)}")
    leaks = leak_warning(entry.runs) or overlap_warnings(run.data_check(), NOTABLE_SHARE)
    notes += [f"In the comparison: {leak}" for leak in leaks]
    header = ["metric", "expected", "95% interval", "in the comparison"]
    return Section("Expected scores", [Table("On new documents, %", header, rows)], [], [], notes)


def _confidence(shipment: Shipment) -> Section:
    calibrated, abstention = shipment.calibrated, shipment.calibrated.classifier.abstention
    precision = abstention.precision if abstention else None
    notes = [
        "Its scores are probabilities, calibrated on documents that were held out of a fit.",
        abstaining(precision, calibrated.point),
        *_accepted_in_test(calibrated),
    ]
    if abstention and abstention.ood_scorer:
        notes.append("A text that is unlike all the training texts gets a low confidence.")
    return Section("Confidence", [], [], [coverage_table(calibrated, precision)], notes)


def _classes(shipment: Shipment) -> Section:
    calibrated = shipment.calibrated
    classifier, said = calibrated.classifier, calibrated.tested or calibrated.held_out
    assert classifier.provenance
    sizes = classifier.provenance.class_sizes
    shown = sorted(sizes, key=lambda name: (-sizes[name], name))[:MOST_CLASSES]
    # A class says nothing where it was held out only of fits that had never seen it.
    is_tested = (said.true & (said.scores > 0)).any(axis=0)
    tested = {name: f"f1/{metric_name(name)}" for name in compress(said.classes, is_tested)}
    scores = bounded_scores(said, [tested[name] for name in shown if name in tested])
    rows = []
    for name in shown:
        cells = ["not tested", "–"]
        if name in tested:
            cells = [percent(scores[tested[name]][0], 1), _interval(scores[tested[name]], 1)]
        rows.append([name, f"{sizes[name]:,}", *cells])
    title = "All classes" if len(rows) == len(sizes) else f"The {len(rows)} largest classes"
    header = ["class", "documents", "expected F1, %", "95% interval"]
    return Section("Classes", [Table(title, header, rows)], [], [], [])


def _expected_scores(shipment: Shipment) -> dict[str, Bounded]:
    provenance = shipment.calibrated.classifier.provenance
    assert provenance and provenance.expected
    return provenance.expected["scores"]


def _interval(score: Bounded, digits: int = 2) -> str:
    return f"{percent(score[1], digits)}–{percent(score[2], digits)}"
