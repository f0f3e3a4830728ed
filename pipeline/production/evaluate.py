"""`evaluate`: check a saved model on new documents, say what has changed, and log it."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pipeline.classifier.calibration import Calibration
from pipeline.classifier.classifier import Classifier
from pipeline.corpora.answers import with_answers
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Corpus
from pipeline.corpora.files import check_files, read_checking_file
from pipeline.corpora.files.class_file import as_listed
from pipeline.corpora.files.columns.periods import Parts
from pipeline.corpora.files.table import listing
from pipeline.corpora.naming import data_name
from pipeline.errors import PipelineError
from pipeline.evaluation.batch import Batch
from pipeline.evaluation.comparison import compare
from pipeline.evaluation.drift import Expected
from pipeline.evaluation.run import Run
from pipeline.evaluation.shares import Confusions
from pipeline.persistence.storage import MANIFEST, classifier_in, load_classifier
from pipeline.production.estimating import Answered, Baseline
from pipeline.production.scoring import Scoring
from pipeline.report import figures
from pipeline.report.batch_chart import batch_chart
from pipeline.report.batches import batch_findings, batch_section, save_shares
from pipeline.report.findings import UNKNOWN
from pipeline.report.printing import print_table, print_text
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
MOST_ROWS = 24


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
    corpus, parts = _read(path, classifier, reading)
    answered = Answered(classifier, _baseline(classifier, source), corpus)
    batch = answered.batch(_name_of(run, source), parts)
    scoring = Scoring(answered, batch.whole) if corpus.documents else None
    outcome, findings = scoring.conclusions() if scoring else (UNKNOWN, [])
    batch = replace(batch, findings=(findings := findings + batch_findings(batch)))

    model = classifier.provenance.model if classifier.provenance else "unknown"
    params = {
        "model": source.params["model"] if source else model,
        "run": batch.model,
        **{"data": "files", "data.path": str(path), "data.name": data_name("files", name, path)},
        **{"split": "evaluation", "seed": "0", "metric": batch.metric},
    }
    variant, every = files_digest([folder / MANIFEST]), corpus_digest(answered.corpus)
    data = corpus_digest(scoring.corpus) if scoring else every
    tags = {
        **{"kind": "evaluation", "outcome": outcome, "verdict": " ".join(findings)[:LONGEST_TAG]},
        **{"identity": digest(variant, data), "variant": variant, "checked_at": f"{started:.0f}"},
        **{"drift": batch.whole.drift_tag, "check": digest(variant, every, batch.by)},
        **{"data_digest": data, "split_digest": data, "multilabel": str(answered.said.multilabel)},
        **({"source_run": source.id} if source else {}),
        **origin_tags(files),
    }
    params, tags = ({key: printable(it) for key, it in each.items()} for each in (params, tags))
    metrics = batch.whole.metrics() | (scoring.metrics() if scoring else {"test_documents": 0})
    title = f"{params['run']} on {params['data.name']}" + f", by {batch.by}" * bool(batch.by)
    logged = _log(Record(printable(title), started, params, metrics, tags), batch, scoring)
    _print(logged, batch)
    return logged


def _name_of(run: str | Path, source: Run | None) -> str:
    """A shipped model goes by its folder, however it was asked for."""
    if classifier_in(run) or not source:
        return Path(run).resolve().name
    is_shipped = source.tags["kind"] == "shipment"
    return (
        source.name.partition(f": {source.params['model']} on ")[0] if is_shipped else source.name
    )


def _print(logged: Run, batch: Batch) -> None:
    if logged.is_scored:
        print_class_scores(logged)
    section = batch_section(logged.name, batch, MOST_ROWS)
    for table in section.tables:
        print_table(table)
    for number, finding in enumerate(section.verdicts):
        print_text(finding, "" if number else "bold")
    for note in section.notes:
        print_text(note, "dim")
    print_text(f"Run id: {logged.id}")
    if batch.parts:
        print("To see it drawn: python -m pipeline report output=report.html")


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
        return Baseline.of(provenance)
    if source and source.is_scored:
        source.check()
        (comparison,), check = compare([source], ranking_metric(source)), source.data_check()
        sizes = {name: sides["train"] for name, sides in check["classes"].items() if sides["train"]}
        expected = Expected.of(comparison.leader, comparison.metric)
        return Baseline(expected, sizes, check["train_documents"], *_tested(classifier, source))
    return Baseline.of(provenance) if provenance else Baseline(None, {}, 0)


def _tested(classifier: Classifier, source: Run) -> tuple[Confusions, Calibration]:
    """A model that was not shipped shows its confusions on its run's test side."""
    said = source.predictions()
    columns = list(map(said.classes.index, classifier.classes))
    scores, true = said.scores[:, columns], said.true[:, columns]
    if not said.multilabel:
        scores, true = scores[true.any(axis=1)], true[true.any(axis=1)]
    calibration = Calibration(classifier.multilabel, said.probabilities).fit(scores, true)
    return Confusions.of(calibration.probabilities(scores), true), calibration


def _read(path: Path, classifier: Classifier, reading: dict[str, Any]) -> tuple[Corpus, Parts]:
    hints = dict(classifier.provenance.label_hints) if classifier.provenance else {}
    if "label" in reading:  # which need not be the training file's column
        hints.pop("label_hint", None)
    settings: dict[str, Any] = hints | {"text_hint": classifier.text_columns} | reading
    settings["columns"] = classifier.columns
    if classifier.provenance and classifier.provenance.answers:
        settings["answers"] = list(classifier.provenance.answers)
    settings["known_labels"] = (*classifier.classes, *classifier.class_list.meanings)
    corpus, parts = read_checking_file(path, classifier.classes, **settings)
    corpus = as_listed(corpus, classifier.class_list)
    if any(answer.text for document in corpus.documents for answer in document.answers):
        known = corpus.class_list or ClassList(classifier.classes)
        multilabel = classifier.multilabel or corpus.multilabel
        corpus = with_answers(replace(corpus, class_list=known, multilabel=multilabel))
    say(*corpus.notes)
    if corpus.classes and set(corpus.classes).isdisjoint(classifier.classes):
        raise PipelineError(
            f"{path} shares no label with the model: {listing(corpus.classes, 5)} against "
            f"{listing(classifier.classes, 5)}. Spell them alike, name their column with "
            "label=, or set label=none."
        )
    return corpus, parts


def _log(record: Record, batch: Batch, scoring: Scoring | None) -> Run:
    store = open_store(tracking_uri())
    with TemporaryDirectory() as scratch:
        batch.save(out := Path(scratch))
        save_shares(batch, out / "shares.csv")
        write_json(out / "metrics.json", record.metrics)
        if scoring:
            scoring.predictions.save(out / "predictions.parquet")
            scoring.predictions.save_csv(out / "predictions.csv")
            write_json(out / "data_check.json", scoring.data_check())
            figures.draw_run(scoring.predictions, {}, record.name, out / "figures")
        if batch.parts:
            (out / "figures").mkdir(exist_ok=True)
            (out / "figures/shares.png").write_bytes(batch_chart(batch, "png"))
        return fits_by_id(store, [log_evaluation(store, record, out)])[0]
