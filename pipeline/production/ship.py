"""`ship`: from a tracked run to one folder that can go into production."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.errors import PipelineError
from pipeline.persistence.storage import save_classifier
from pipeline.production import model_card as card
from pipeline.production.calibrating import (
    ENOUGH_FOR_PRECISION,
    ENOUGH_TO_CALIBRATE,
    Calibrated,
    calibrate,
)
from pipeline.report.printing import print_table, print_text
from pipeline.stages.download import data_digest
from pipeline.stages.record import logged_params, origin_tags
from pipeline.stages.restore import Refit, refitted, run_behind
from pipeline.tracking.choosing import Candidate, find_candidate
from pipeline.tracking.reading import existing_store
from pipeline.tracking.record import Record
from pipeline.tracking.registry import Registration
from pipeline.tracking.store import check_writable
from pipeline.tracking.writing import log_shipment
from pipeline.training.folds import Purpose
from pipeline.training.spec import FILE
from pipeline.utils.disk import PARTIAL, is_as_sealed, read_json, sealed_folder
from pipeline.utils.terminal import printable, say

CARD = "MODEL_CARD.md"


def ship(run: str | Path, output: Path, precision: float | None, register: str | bool) -> None:
    if precision is not None and not 0 < precision < 1:
        raise PipelineError(f"precision={precision} is not allowed. Give a share, such as 0.95.")
    _check_output(folder := output.expanduser().resolve())
    name = folder.name if register is True else register
    registration = Registration.parse(name) if name else None
    store, started = existing_store(), time.time()
    check_writable(store.uri)
    candidate = find_candidate(store, run_behind(run) or str(run))
    say(f"Shipping {card.standing_of(candidate.comparison, candidate.entry)}")

    with refitted(candidate.run) as refit:
        enough = ENOUGH_FOR_PRECISION if precision else ENOUGH_TO_CALIBRATE
        held, metric = refit.held_out(Purpose.SHIPPING, enough), candidate.comparison.metric
        calibrated = calibrate(refit.classifier, refit.training, held, metric, precision)
        _show_coverage(calibrated, precision)

        record = _record(refit, calibrated, candidate, folder.name, started)
        shipment = card.Shipment(folder.name, refit, calibrated, candidate)
        cache = refit.spec.output_dir / "cache/refit"
        with TemporaryDirectory(PARTIAL, ".ship", cache) as scratch:
            saved, model = Path(scratch, "classifier"), Path(scratch, "model")
            save_classifier(calibrated.classifier, saved)
            model.mkdir()
            (model / CARD).write_text(card.model_card(shipment), "utf-8")
            with sealed_folder(folder) as out:
                logged = log_shipment(store, record, saved, model, refit.folders.train / FILE)
                # A copy and no links, so that an edit here leaves the logged model alone.
                shutil.copytree(model, out, dirs_exist_ok=True)
                _check_output(folder)

    print_text(card.expectation(shipment))
    print_text(f"Wrote {output}, with {output / CARD}. Run id: {logged.source_run_id}")
    if registration:
        print_text(f"Registered as {registration.add_version(store, logged)}")


def _check_output(folder: Path) -> None:
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if folder == Path.cwd() or not (is_free or ((folder / CARD).exists() and is_as_sealed(folder))):
        raise PipelineError(
            f"output={folder} is in use: it is not a shipped model as it was written. Name another "
            "folder, or move this one away."
        )


def _show_coverage(calibrated: Calibrated, precision: float | None) -> None:
    print_table(card.coverage_table(calibrated, precision))
    if precision and not calibrated.point:
        raise PipelineError(card.out_of_reach(precision, calibrated))
    print_text(card.abstaining(precision, calibrated.point))


def _record(
    refit: Refit, calibrated: Calibrated, candidate: Candidate, name: str, started: float
) -> Record:
    """It has no test scores, so that no comparison takes it for a run."""
    spec, fit = refit.spec, read_json(refit.folders.train / "fit.json")
    source = {key: value for key, value in candidate.run.params.items() if key.startswith("split.")}
    params = {
        key: value for key, value in logged_params(spec).items() if not key.startswith("split.")
    }
    metrics: dict[str, float] = {"train_documents": len(refit.training)}
    if abstention := calibrated.classifier.abstention:
        params["precision"] = str(abstention.precision)
        metrics["confidence_threshold"] = abstention.threshold
    tags = {
        "kind": "shipment",
        "source_run": candidate.run.id,
        "data_digest": data_digest(refit.folders.download),
        **{f"chosen/{key}": printable(value) for key, value in fit["chosen"].items()},
        **origin_tags(spec.user_files),
    }
    title = printable(f"{name}: {spec.choices.model} on all of {spec.data_name}")
    return Record(title, started, params | source, metrics, tags)
