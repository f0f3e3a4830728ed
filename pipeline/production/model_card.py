"""What `ship` says about a model: on the terminal, and in the model's card."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.corpora.check import NOTABLE_SHARE, column_leaks, overlap_warnings
from pipeline.evaluation.comparison import Comparison, Entry
from pipeline.evaluation.drift import Bounded, bounded_scores, is_large_fall
from pipeline.evaluation.metrics import metric_name
from pipeline.persistence.contents import what_it_holds
from pipeline.production.calibrating import Calibrated
from pipeline.production.promises import in_words, on_test_set, promise_tables
from pipeline.production.recall import PICTURE
from pipeline.report import exports, tables, wording
from pipeline.report.layout import Section, Table
from pipeline.report.verdict import leak_warning, verdict
from pipeline.report.wording import percent
from pipeline.stages.download import data_digest
from pipeline.stages.restore import Refit, has_changed, set_apart, spec_of
from pipeline.tracking.choosing import Candidate
from pipeline.training.describe import columns_in_words
from pipeline.utils.disk import read_json

UNMEASURED = (
    "No score is claimed: it has too few labels to be measured. Label a random sample, which "
    "suggest draws with random=100, and check it with evaluate."
)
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
    parts = [exports.markdown([section]) for section in sections]
    if shipment.calibrated.trade_off:
        parts.insert(3, f"![Precision against recall]({PICTURE})\n")
    return "\n".join(["# Model card\n", *parts])


def standing_of(source: Candidate) -> str:
    run, entry, comparison = source
    if not (entry and comparison):
        return f"{run.params['model']}, which had no labels to be scored on in {run.data_name}."
    models = [one for one in comparison.entries if one is entry or not one.is_yardstick]
    lead = "" if entry is comparison.leader else f" {comparison.leader.label} led."
    if len(models) == 1:
        return f"{entry.label}, the only model that its sweep tried on {comparison.title}.{lead}"
    place = "the best" if entry is models[0] else f"number {models.index(entry) + 1}"
    return f"{entry.label}, {place} of {len(models):,} models on {comparison.title}.{lead}"


def expectation(shipment: Shipment) -> list[str]:
    metric, calibrated, entry = shipment.source.metric, shipment.calibrated, shipment.source.entry
    if not (said := calibrated.tested or calibrated.held_out):
        return [UNMEASURED]
    score, where = _expected_scores(shipment)[metric], f"{len(said.ids):,} held-out documents"
    if calibrated.tested:
        where = f"the {len(said.ids):,} new documents of the test set"
    sentence = (
        f"On new documents, expect {calibrated.title(metric)} {percent(score[0])} (95% "
        f"interval {_interval(score)}), as measured on {where}."
    )
    if entry and _is_comparable(shipment):
        compared = entry.metrics[metric]
        sentence += f" In the comparison, the model scored {percent(compared.mean)}."
        if calibrated.trade_off and calibrated.trade_off.point.threshold <= 1:
            sentence += " That was with its own threshold."
        elif is_large_fall((compared.mean, compared.low, compared.high), score):
            sentence += " That is a large fall, so check the documents and their labels."
    return [sentence, *_on_agreement(shipment), *on_test_set(calibrated), *_leaks(shipment)]


def _is_comparable(shipment: Shipment) -> bool:
    """Not if the file has gained its first labels since the run."""
    return (shipment.source.run.agreement_with or "") == shipment.refit.training.corpus.labelled_by


def _on_agreement(shipment: Shipment) -> list[str]:
    if not (column := shipment.refit.training.corpus.labelled_by):
        return []
    return [
        f"No person gave a label, so every figure is agreement with {column}, and a probability "
        "is that of agreeing. How often the model is right is not known."
    ]


def _about(shipment: Shipment) -> Section:
    classifier, refit = shipment.calibrated.classifier, shipment.refit
    run, digest = shipment.source.run, data_digest(refit.folders.download)
    kind = "any number" if classifier.multilabel else "one"
    lines = [
        f"It gives each document {kind} of {len(classifier.classes):,} classes.",
        f"The model is {standing_of(shipment.source)}",
        f"It has the settings of run {run.id}, and was fitted on {_documents(shipment)} "
        f"(digest {digest[:8]}).",
    ]
    if (report := classifier.self_training) and report.used:
        also = "also " if report.labels else ""
        lines.append(
            f"It {also}learned from {report.used:,} unlabelled documents, with guessed labels."
        )
        if used := [column for column, skill in report.answers.items() if skill]:
            lines.append(f"Those guesses drew on the answers in {wording.listed(used)}.")
    if encoder := classifier.column_encoder:
        lines.append(columns_in_words(encoder))
    lines += _leaks(shipment)
    if has_changed(run, refit.folders):
        lines.append("The documents have changed since the models were compared.")
    return Section(shipment.name, [], lines, [], [])


def _leaks(shipment: Shipment) -> list[str]:
    return column_leaks(read_json(shipment.refit.folders.split / "leaks.json"))


def _documents(shipment: Shipment) -> str:
    name, count = shipment.source.run.data_name, len(shipment.refit.training)
    if column := shipment.refit.training.corpus.labelled_by:
        return f"{count:,} documents of {name}, with no labels but the answers in {column}"
    if not count:
        return f"the classes' names and the unlabelled documents of {name}"
    test_path = shipment.refit.spec.data.get("test_path")
    test_set = f"the test set {Path(test_path).name}" if test_path else "its test set"
    if not shipment.refit.spec.split.is_untested:
        return f"the {count:,} labelled documents of {name}, and on none of {test_set}"
    if tested := set_apart(spec_of(shipment.source.run), shipment.refit.training.corpus):
        return f"{count - tested:,} labelled documents of {name} and the {tested:,} of {test_set}"
    return f"all {count:,} labelled documents of {name}"


def _expected(shipment: Shipment) -> Section:
    calibrated, (_, entry, comparison) = shipment.calibrated, shipment.source
    if not (said := calibrated.tested or calibrated.held_out):
        return Section("Expected scores", [], [], [], [UNMEASURED])
    scores, header, rows = _expected_scores(shipment), ["metric", "expected", "95% interval"], []
    metrics = tables.ranking_metrics(said.multilabel, shipment.source.metric)
    for name in metrics:
        rows.append([calibrated.title(name), percent(scores[name][0]), _interval(scores[name])])
    how = (
        f"measured on {len(said.ids):,} of this model's own documents, each predicted by a fit "
        "with the same settings that had not seen it"
    )
    if calibrated.tested:
        how = (
            f"this very model's, on the {len(said.ids):,} test documents that repeat no "
            "training text"
        )
    notes = [
        *_on_agreement(shipment),
        f"The expected scores are {how}. They hold only while new documents are like these; check "
        "with evaluate.",
    ]
    if entry and comparison and _is_comparable(shipment):
        header.append("in the comparison")
        for row, name in zip(rows, metrics, strict=True):
            row.append(percent(entry.metrics[name].mean))
        notes += _on_comparison(shipment, entry, comparison)
    return Section("Expected scores", [Table("On new documents, %", header, rows)], [], [], notes)


def _on_comparison(shipment: Shipment, entry: Entry, comparison: Comparison) -> list[str]:
    run = shipment.source.run
    notes = [
        "The last column is from the comparison, where the model was fitted on "
        f"{run.metrics['train_documents']:,.0f} documents and tested on others."
    ]
    if sum(not one.is_yardstick for one in comparison.entries) > 1 or shipment.refit.spec.tuned:
        notes.append(
            "The winner of a comparison or of tuning looks a little better than it is, because "
            "luck on these documents helped it to win. Fitting on all of them works the other way."
        )
    if len(comparison.entries) > 1:
        notes.append(f"The comparison's verdict: {verdict(comparison)}")
    leaks = leak_warning(entry.runs) or overlap_warnings(run.data_check(), NOTABLE_SHARE)
    return notes + [f"In the comparison: {leak}" for leak in leaks]


def _confidence(shipment: Shipment) -> Section:
    calibrated, abstention = shipment.calibrated, shipment.calibrated.classifier.abstention
    notes = [
        "Its scores are probabilities, calibrated on documents that were held out of a fit."
        if calibrated.held_out
        else "Its scores are not calibrated, since that takes labels, and are likely too sure.",
        *in_words(calibrated),
        *on_test_set(calibrated),
    ]
    if abstention and abstention.ood_scorer:
        notes.append("A text that is unlike all the training texts gets a low confidence.")
    precision = abstention.precision if abstention else None
    return Section("Confidence", [], [], promise_tables(calibrated, precision), notes)


def _classes(shipment: Shipment) -> Section:
    calibrated = shipment.calibrated
    classifier, said = calibrated.classifier, calibrated.tested or calibrated.held_out
    assert classifier.provenance
    sizes = dict.fromkeys(classifier.classes, 0) | classifier.provenance.class_sizes
    shown = sorted(sizes, key=lambda name: (-sizes[name], name))[:MOST_CLASSES]
    # A class says nothing where it was held out only of fits that had never seen it.
    keys = {}
    if said:
        is_tested = np.any(said.true & ((said.scores > 0) | (not said.probabilities)), axis=0)
        keys = {
            said.classes[k]: f"f1/{metric_name(said.classes[k])}" for k in np.flatnonzero(is_tested)
        }
    scores = bounded_scores(said, [keys[name] for name in shown if name in keys]) if said else {}
    rows, listed = [], classifier.class_list
    for name in shown:
        cells = ["not tested" if said else "", "–" if said else ""]
        if name in keys:
            cells = [percent(scores[keys[name]][0], 1), _interval(scores[keys[name]], 1)]
        about = listed.parents.get(name, ""), listed.descriptions.get(name, "")
        rows.append([name, f"{sizes[name]:,}", *cells, *about])
    title = "All classes" if len(rows) == len(sizes) else f"The {len(rows)} largest classes"
    header = ["class", "documents", "expected F1, %", "95% interval", "parent", "description"]
    table = Table(title, header, rows, words=(0, 4, 5)).without_empty_columns()
    return Section("Classes", [table], [], [], [])


def _expected_scores(shipment: Shipment) -> dict[str, Bounded]:
    provenance = shipment.calibrated.classifier.provenance
    assert provenance and provenance.expected
    return provenance.expected["scores"]


def _interval(score: Bounded, digits: int = 2) -> str:
    return f"{percent(score[1], digits)}–{percent(score[2], digits)}"
