"""What `ship` says about a model: on the terminal, and in the model's card."""

from math import floor
from typing import NamedTuple

from pipeline.classifier.classifier import Classifier
from pipeline.corpora.check import NOTABLE_SHARE, overlap_warnings
from pipeline.evaluation.comparison import Comparison, Entry
from pipeline.evaluation.coverage import OperatingPoint, widest_point
from pipeline.evaluation.metrics import metric_name
from pipeline.report import exports, tables, wording
from pipeline.report.layout import Bold, Section, Table
from pipeline.report.verdict import leak_warning, verdict
from pipeline.report.wording import percent

USUAL_TARGETS = (0.8, 0.9, 0.95, 0.98, 0.99)
MOST_CLASSES = 200
CHANGED_DATA = (
    "The documents have changed since the models were compared. The model is fitted on them as "
    "they are now, and the expected scores are from before the change."
)


class Shipment(NamedTuple):
    name: str
    data_digest: str
    is_data_changed: bool
    classifier: Classifier
    held_out: int
    cuts: list[OperatingPoint]
    cut: OperatingPoint | None
    entry: Entry
    comparison: Comparison


def model_card(shipment: Shipment) -> str:
    sections = [_about(shipment), _expected(shipment), _confidence(shipment), _classes(shipment)]
    return f"# Model card\n\n{exports.markdown(sections)}"


def standing_of(comparison: Comparison, entry: Entry) -> str:
    count, leader = len(comparison.entries), comparison.leader
    if count == 1:
        return f"{entry.label}, the only model that its sweep tried on {comparison.title}."
    place = "the best" if entry is leader else f"number {comparison.entries.index(entry) + 1}"
    lead = "" if entry is leader else f" {leader.label} led."
    return f"{entry.label}, {place} of {count:,} models on {comparison.title}.{lead}"


def expectation(comparison: Comparison, entry: Entry) -> str:
    metric = comparison.metric
    score = f"{wording.metric_title(metric)} {percent(entry.metrics[metric].mean)}"
    return f"On new documents, expect {score} (95% interval {wording.interval(entry, metric)})."


def coverage_table(
    cuts: list[OperatingPoint], documents: int, multilabel: bool, asked: float | None
) -> Table:
    rows = []
    for target in sorted({*USUAL_TARGETS, *filter(None, [asked])}):
        cells = [f"{target:g}", "can't be reached", "–", "–"]
        if cut := widest_point(cuts, target):
            cells[1:] = percent(cut.coverage, 1), percent(cut.precision, 1), f"{cut.threshold:.3f}"
        rows.append(list(map(Bold if target == asked else str, cells)))
    title = f"Coverage against precision, on {documents:,} held-out documents"
    title += ". An answer is right if all its labels are" * multilabel
    return Table(title, ["precision=", "accepted, %", "of those right, %", "threshold"], rows)


def abstaining(precision: float | None, cut: OperatingPoint | None) -> str:
    if not (precision and cut):
        return "This model answers every document. To let it abstain, ship it with precision=."
    return (
        f"For a precision of {precision:g}, it accepts an answer whose confidence is at least "
        f"{cut.threshold:.3f}. Expect that of about {cut.coverage:.0%} of new documents."
    )


def out_of_reach(precision: float, cuts: list[OperatingPoint], documents: int) -> str:
    best = floor(1000 * max((cut.assured for cut in cuts), default=0)) / 1000
    is_too_few = any(cut.precision >= precision and cut.coverage >= 0.2 for cut in cuts)
    cause = "are too few to assure it" if is_too_few else "hold too many confident mistakes"
    lower = f"Ask for precision={best:g} or less, or label" if best else "Label"
    return (
        f"precision={precision:g} can't be reached, so nothing was shipped: the {documents:,} "
        f"held-out predictions {cause}. {lower} more documents."
    )


def _about(shipment: Shipment) -> Section:
    classifier, run = shipment.classifier, shipment.entry.runs[0]
    assert classifier.provenance
    kind = "any number" if classifier.multilabel else "one"
    lines = [
        f"It gives each document {kind} of {len(classifier.classes):,} classes.",
        f"The model is {standing_of(shipment.comparison, shipment.entry)}",
        f"It has the settings of run {run.id}, and was fitted on all "
        f"{classifier.provenance.documents:,} labelled documents of {run.data_name} "
        f"(digest {shipment.data_digest[:8]}).",
    ]
    if classifier.lesson and (guessed := classifier.lesson.used):
        lines.append(f"It also learned from {guessed:,} unlabelled documents, with guessed labels.")
    return Section(shipment.name, [], lines + [CHANGED_DATA] * shipment.is_data_changed, [], [])


def _expected(shipment: Shipment) -> Section:
    entry, comparison = shipment.entry, shipment.comparison
    rows = [
        [
            wording.metric_title(name),
            percent(entry.metrics[name].mean),
            wording.interval(entry, name),
        ]
        for name in tables.overall_metrics(comparison)
    ]
    trained = entry.runs[0].metrics["train_documents"]
    notes = [
        "No labelled document is left to test this very model on. These scores are from the "
        f"comparison, where the same settings were fitted on {trained:,.0f} documents and tested "
        "on others. They hold only while new documents are like those; check with evaluate.",
        "The winner of a comparison looks a little better than it is, because luck on the test "
        "documents helped it to win. The more models were tried, and the closer they came, the "
        "more so. Fitting on all the documents works the other way.",
        *[f"The comparison's verdict: {verdict(comparison)}"] * (len(comparison.entries) > 1),
        *(leak_warning(entry.runs) or overlap_warnings(entry.runs[0].data_check(), NOTABLE_SHARE)),
    ]
    table = Table("On new documents, %", ["metric", "expected", "95% interval"], rows)
    return Section("Expected scores", [table], [], [], notes)


def _confidence(shipment: Shipment) -> Section:
    classifier = shipment.classifier
    precision = classifier.abstention.precision if classifier.abstention else None
    notes = [
        "Its scores are probabilities, calibrated on documents that were held out of a fit.",
        abstaining(precision, shipment.cut),
    ]
    if classifier.abstention and classifier.abstention.familiarity:
        notes.append("A text that is unlike all the training texts gets a low confidence.")
    table = coverage_table(shipment.cuts, shipment.held_out, classifier.multilabel, precision)
    return Section("Confidence", [], [], [table], notes)


def _classes(shipment: Shipment) -> Section:
    assert shipment.classifier.provenance
    sizes, entry = shipment.classifier.provenance.class_sizes, shipment.entry
    rows = []
    for name in sorted(sizes, key=lambda name: (-sizes[name], name))[:MOST_CLASSES]:
        f1, support = (f"{kind}/{metric_name(name)}" for kind in ("f1", "support"))
        cells = ["not tested", "–"]
        if f1 in entry.metrics and any(run.metrics[support] for run in entry.runs):
            cells = [percent(entry.metrics[f1].mean, 1), wording.interval(entry, f1, 1)]
        rows.append([name, f"{sizes[name]:,}", *cells])
    title = "All classes" if len(rows) == len(sizes) else f"The {len(rows)} largest classes"
    header = ["class", "documents", "expected F1, %", "95% interval"]
    return Section("Classes", [Table(title, header, rows)], [], [], [])
