"""`evaluate`: score a saved model on a labelled file, say what has changed, and log it."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pipeline.classifier.classifier import Classifier
from pipeline.corpora.answers import with_answers
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Corpus
from pipeline.corpora.files import check_files, read_checking_file
from pipeline.corpora.files.class_file import as_listed
from pipeline.corpora.files.table import listing
from pipeline.corpora.naming import data_name
from pipeline.errors import PipelineError
from pipeline.evaluation.comparison import compare
from pipeline.evaluation.drift import Expected
from pipeline.evaluation.run import Run
from pipeline.persistence.storage import MANIFEST, classifier_in, load_classifier
from pipeline.production.drift_report import Baseline, DriftReport
from pipeline.report import figures
from pipeline.report.printing import print_text
from pipeline.report.single_run import print_class_scores
from pipeline.stages.download import corpus_digest
from pipeline.stages.record import origin_tags
from pipeline.stages.restore import run_behind
from pipeline.tracking.address import probe, tracking_uri
from pipeline.tracking.choosing import find_model, find_run, ranking_metric
from pipeline.tracking.reading import existing_store, fits_by_id
from pipeline.tracking.record import Record
from pipeline.tracking.store import check_writable, open_store
from pipeline.tracking.writing import log_evaluation
from pipeline.utils.digests import digest, files_digest
from pipeline.utils.disk import write_json
from pipeline.utils.terminal import printable, say

LONGEST_TAG = 5000


def evaluate(run: str | Path, path: Path, name: str | None = None, **reading: Any) -> Run:
    """`name` is what the documents are called, and `reading` holds the settings for their file."""
    started, files = time.time(), [path, *filter(None, [reading.get("label_path")])]
    files = [Path(file).expanduser() for file in files]
    for file in files:
        if not file.exists():
            raise PipelineError(f"{file} does not exist. Check the path.")
    check_files(files)
    probe(tracking_uri())
    check_writable(tracking_uri())
    folder, source = _locate(run)
    classifier = load_classifier(folder)
    if classifier.tokenizer is None:
        raise PipelineError("This model reads numbers, not text. Use pipeline.load_model for it.")
    report = DriftReport(
        classifier, _baseline(classifier, source), _read(path, classifier, reading)
    )
    outcome, findings = report.conclusions()

    model = classifier.provenance.model if classifier.provenance else "unknown"
    params = {
        "model": source.params["model"] if source else model,
        "run": Path(run).resolve().name if classifier_in(run) else source.name if source else "",
        **{"data": "files", "data.path": str(path), "data.name": data_name("files", name, path)},
        **{"split": "evaluation", "seed": "0", "metric": report.metric},
    }
    variant, data = files_digest([folder / MANIFEST]), corpus_digest(report.corpus)
    tags = {
        **{"kind": "evaluation", "outcome": outcome, "verdict": " ".join(findings)[:LONGEST_TAG]},
        **{"identity": digest(variant, data), "variant": variant, "checked_at": f"{started:.0f}"},
        **{"data_digest": data, "split_digest": data},
        "multilabel": str(report.predictions.multilabel),
        **({"source_run": source.id} if source else {}),
        **origin_tags(files),
    }
    params, tags = ({key: printable(it) for key, it in each.items()} for each in (params, tags))
    record = Record(
        f"{params['run']} on {params['data.name']}", started, params, report.metrics(), tags
    )
    logged = _log(record, report)
    print_class_scores(logged)
    for finding in findings:
        print_text(finding, "bold" if finding is findings[0] else "")
    print_text(f"Run id: {logged.id}")
    return logged


def _locate(run: str | Path) -> tuple[Path, Run | None]:
    """The classifier's folder, and the run that it comes from if the store has that."""
    if not (folder := classifier_in(run)):
        source = find_model(existing_store(), str(run))
        return source.artifact("model/classifier"), source
    with suppress(PipelineError):
        return folder, find_run(existing_store(), str(run_behind(run)))
    return folder, None


def _baseline(classifier: Classifier, source: Run | None) -> Baseline:
    provenance = classifier.provenance
    if provenance and provenance.labelled_by:  # whose agreement is no score to be held to
        return Baseline(None, {}, 0)
    if provenance and provenance.expected:
        return Baseline(
            Expected(**provenance.expected), provenance.class_sizes, provenance.documents
        )
    if source and source.is_scored:
        source.check()
        (comparison,), check = compare([source], ranking_metric(source)), source.data_check()
        sizes = {name: sides["train"] for name, sides in check["classes"].items() if sides["train"]}
        return Baseline(
            Expected.of(comparison.leader, comparison.metric), sizes, check["train_documents"]
        )
    if provenance:
        return Baseline(None, provenance.class_sizes, provenance.documents)
    return Baseline(None, {}, 0)


def _read(path: Path, classifier: Classifier, reading: dict[str, Any]) -> Corpus:
    hints = dict(classifier.provenance.label_hints) if classifier.provenance else {}
    if "label" in reading:  # which need not be the training file's column
        hints.pop("label_hint", None)
    settings: dict[str, Any] = hints | {"text_hint": classifier.text_columns} | reading
    settings["columns"] = classifier.columns
    if classifier.provenance and classifier.provenance.answers:
        settings["answers"] = list(classifier.provenance.answers)
    corpus = read_checking_file(path, classifier.classes, **settings)
    corpus = as_listed(corpus, classifier.class_list)
    if any(answer.text for document in corpus.documents for answer in document.answers):
        known = corpus.class_list or ClassList(classifier.classes)
        multilabel = classifier.multilabel or corpus.multilabel
        corpus = with_answers(replace(corpus, class_list=known, multilabel=multilabel))
    say(*corpus.notes)
    if corpus.classes and set(corpus.classes).isdisjoint(classifier.classes):
        raise PipelineError(
            f"{path} shares no label with the model: {listing(corpus.classes, 5)} against "
            f"{listing(classifier.classes, 5)}. Spell them alike, or name their column with label=."
        )
    return corpus


def _log(record: Record, report: DriftReport) -> Run:
    store = open_store(tracking_uri())
    with TemporaryDirectory() as scratch:
        out = Path(scratch)
        report.predictions.save(out / "predictions.parquet")
        report.predictions.save_csv(out / "predictions.csv")
        write_json(out / "metrics.json", record.metrics)
        write_json(out / "data_check.json", report.data_check())
        figures.draw_run(report.predictions, {}, record.name, out / "figures")
        return fits_by_id(store, [log_evaluation(store, record, out)])[0]
