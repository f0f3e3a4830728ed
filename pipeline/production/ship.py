"""`ship`: from a tracked run to one folder that can go into production."""

import shutil
import time
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.corpora.document import Corpus
from pipeline.errors import PipelineError
from pipeline.persistence.storage import save_classifier
from pipeline.production import model_card as card
from pipeline.production import promises
from pipeline.production.calibrating import (
    ENOUGH_FOR_PRECISION,
    ENOUGH_TO_CALIBRATE,
    calibrate,
)
from pipeline.production.deferring import column_to_defer_to
from pipeline.production.recall import PICTURE, class_to_find, enough_to_hold_out
from pipeline.production.replacing import CARD, Incumbent, incumbent_in, sole_writer
from pipeline.report.printing import print_table, print_text
from pipeline.stages.download import data_digest
from pipeline.stages.record import logged_params, origin_tags
from pipeline.stages.restore import Refit, can_be_judged, refitted, run_behind, spec_of
from pipeline.stages.split import read_side
from pipeline.tracking.choosing import Candidate, find_candidate, find_run
from pipeline.tracking.reading import existing_store
from pipeline.tracking.record import Record
from pipeline.tracking.registry import Registration
from pipeline.tracking.store import Store, check_writable
from pipeline.tracking.writing import log_shipment
from pipeline.training.folds import Purpose
from pipeline.training.spec import FILE
from pipeline.utils.digests import digest
from pipeline.utils.disk import PARTIAL, copy_tree, read_json, sealed_folder
from pipeline.utils.terminal import printable, say


class Promises(NamedTuple):
    """As they were asked for, and as the shipment's params hold them."""

    precision: float | None = None
    defer_to: str | None = None
    recall: float | None = None
    of_class: str | None = None

    @property
    def abstains(self) -> bool:
        return bool(self.precision or self.defer_to)

    def check(self) -> None:
        for key, share in (("precision", self.precision), ("recall", self.recall)):
            if share is not None and not 0 < share < 1:
                raise PipelineError(f"{key}={share} is not allowed. Give a share, such as 0.95.")
        if self.recall and self.abstains:
            raise PipelineError(
                "recall can't go with precision or defer_to: the answers that those hold back "
                "would be missed. Ask for one or the other."
            )

    def or_as_before(self, params: dict[str, str]) -> "Promises":
        """A shipped model is shipped again for what it was then, unless that would clash."""
        precision, recall = (float(params.get(key, 0)) or None for key in ("precision", "recall"))
        before = Promises(precision, params.get("defer_to"), recall, params.get("of_class"))
        if (self.abstains and before.recall) or (self.recall and before.abstains):
            return self
        return before._replace(**{key: it for key, it in self._asdict().items() if it is not None})


def ship(
    run: str | Path, output: Path, asked: Promises, register: str | bool, with_test: bool
) -> None:
    asked.check()
    folder, started = output.expanduser().resolve(), time.time()
    name = folder.name if register is True else register
    registration = Registration.parse(name) if name else None
    with sole_writer(folder):
        incumbents = [incumbent] if (incumbent := incumbent_in(folder)) else []
        store = existing_store()
        check_writable(store.uri)
        if registration and registration.is_taken(store):
            incumbents.append(_registered(store, registration))
        given = find_run(store, run_behind(run) or str(run))
        if given.tags["kind"] == "shipment":
            asked = asked.or_as_before(given.params)
            with_test = with_test or given.params.get("with_test") == "True"
        if asked.of_class is not None and not asked.recall:
            raise PipelineError("of_class needs recall, as in recall=0.9. Add it.")
        source = find_candidate(store, given.id)
        if asked.defer_to:
            columns = spec_of(source.run).answer_columns
            asked = asked._replace(defer_to=column_to_defer_to(asked.defer_to, columns))
        say(f"Shipping {card.standing_of(source)}")

        def check_job(training: Corpus) -> None:
            _check_promises(training, asked)
            for incumbent in incumbents:
                incumbent.check_job(training)

        with refitted(source.run, with_test, check_job) as refit:
            shipment = _measure(folder.name, refit, source, asked)
            for incumbent in incumbents:
                incumbent.check_score(shipment.calibrated.classifier)
            logged = _write(store, shipment, _record(shipment, with_test, started), folder)

    for sentence in card.expectation(shipment):
        print_text(sentence)
    print_text(f"Wrote {output}, with {output / CARD}. Run id: {logged.source_run_id}")
    if registration:
        print_text(f"Registered as {registration.add_version(store, logged)}")


def _registered(store: Store, registration: Registration) -> Incumbent:
    address = f"models:/{registration.name}@{registration.alias}"
    classifier = find_run(store, address).artifact("model/classifier")
    return Incumbent(classifier, address, "Register it under another name or alias.")


def _check_promises(training: Corpus, asked: Promises) -> None:
    """Agreement does bound what deferring loses, so that needs no person's label."""
    for key in ("precision", "recall", "defer_to"):
        if not (value := getattr(asked, key)):
            continue
        if training.labelled_by and key != "defer_to":
            raise PipelineError(
                f"{key}={value} needs labels to check it: agreement with {training.labelled_by} "
                "does not show that an answer is right. Label some documents, or use defer_to=."
            )
        if not can_be_judged(training):
            raise PipelineError(
                f"{key}={value} needs labels to check it, and {len(training.documents):,} training "
                "documents have one. Label a few hundred, which `suggest` can choose, or ship "
                "without it."
            )
    if asked.recall:
        class_to_find(asked.of_class, asked.recall, training)


def _measure(name: str, refit: Refit, source: Candidate, asked: Promises) -> card.Shipment:
    precision, defer_to, corpus = asked.precision, asked.defer_to, refit.training.corpus
    enough, recall = ENOUGH_FOR_PRECISION if asked.abstains else ENOUGH_TO_CALIBRATE, None
    if asked.recall:
        recall = class_to_find(asked.of_class, asked.recall, corpus), asked.recall
        enough = max(enough, enough_to_hold_out(recall[0], corpus))
    held = refit.held_out(Purpose.SHIPPING, enough) if can_be_judged(corpus) else None
    test = None if refit.spec.split.is_untested else read_side(refit.folders, "test")
    fitted, metric = refit.classifier, source.metric
    calibrated = calibrate(fitted, refit.training, held, metric, precision, test, defer_to, recall)
    for table in promises.promise_tables(calibrated, precision):
        print_table(table)
    if asked.abstains and not calibrated.point:
        raise PipelineError(promises.out_of_reach(precision, calibrated))
    for sentence in promises.in_words(calibrated):
        print_text(sentence)
    return card.Shipment(name, refit, calibrated, source)


def _write(store: Store, shipment: card.Shipment, record: Record, folder: Path) -> Any:
    """Log the model and put it in its folder: both, or neither."""
    # On the store's disk, so that logging can link its files. The name is that of a killed
    # attempt's too, which is thereby cleared away.
    scratch = shipment.refit.spec.output_dir / f"cache/refit/.ship-{digest(folder)}{PARTIAL}"
    saved, model = scratch / "classifier", scratch / "model"

    def deliver() -> None:
        with sealed_folder(folder) as out:
            copy_tree(model, out)  # no links, so that an edit here leaves the logged model alone
            incumbent_in(folder)  # the user may have put something there meanwhile

    shutil.rmtree(scratch, ignore_errors=True)
    try:
        model.mkdir(parents=True)
        save_classifier(shipment.calibrated.classifier, saved)
        (model / CARD).write_text(card.model_card(shipment), "utf-8")
        if trade_off := shipment.calibrated.trade_off:
            (model / PICTURE).write_bytes(trade_off.picture())
        spec = shipment.refit.folders.train / FILE
        return log_shipment(store, record, saved, model, spec, deliver)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _record(shipment: card.Shipment, with_test: bool, started: float) -> Record:
    """It has no test scores, so that no comparison takes it for a run."""
    name, refit, calibrated, candidate = shipment
    spec, fit = refit.spec, read_json(refit.folders.train / "fit.json")
    source = {key: value for key, value in candidate.run.params.items() if key.startswith("split.")}
    params = {
        key: value for key, value in logged_params(spec).items() if not key.startswith("split.")
    }
    params["with_test"] = str(with_test)
    metrics: dict[str, float] = {"train_documents": len(refit.training)}
    if abstention := calibrated.classifier.abstention:
        asked = {"precision": abstention.precision, "defer_to": abstention.defer_to}
        params |= {key: printable(str(value)) for key, value in asked.items() if value}
        metrics["confidence_threshold"] = abstention.threshold
    if target := calibrated.classifier.recall:
        params |= {"recall": str(target.recall), "of_class": printable(target.of_class)}
    tags = {
        "kind": "shipment",
        "source_run": candidate.run.id,
        "data_digest": data_digest(refit.folders.download),
        **{f"chosen/{key}": printable(value) for key, value in fit["chosen"].items()},
        **origin_tags(spec.user_files),
    }
    title = printable(f"{name}: {spec.choices.model} on {spec.data_name}")
    return Record(title, started, params | source, metrics, tags)
