"""`ship`: from a tracked run to one folder that can go into production."""

import shutil
import time
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.config.settings import Settings
from pipeline.errors import PipelineError
from pipeline.evaluation.drift import Expected
from pipeline.persistence.storage import save_classifier
from pipeline.production import model_card as card
from pipeline.production.calibrating import Finished, finish
from pipeline.report.printing import print_table, print_text
from pipeline.stages.download import data_digest
from pipeline.stages.record import logged_params, origin_tags
from pipeline.stages.refit import Refit
from pipeline.stages.restore import has_changed, recalled, run_behind, tuned_values
from pipeline.tracking.choosing import Candidate, find_candidate
from pipeline.tracking.reading import existing_store
from pipeline.tracking.record import Record
from pipeline.tracking.registry import Registration
from pipeline.tracking.store import check_writable
from pipeline.tracking.writing import log_shipment
from pipeline.utils.disk import PARTIAL, is_as_sealed, sealed_folder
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

    with recalled(candidate.run) as (settings, folders):
        digest, is_changed = data_digest(folders.download), has_changed(candidate.run, folders)
        refit = Refit(settings, tuned_values(candidate.run, settings), folders)
        finished = finish(refit, precision)
        _show_coverage(finished, precision)
        _remember_expectations(finished, candidate)

        record = _record(refit, finished, candidate, folder.name, started)
        cache = settings.output_dir / "cache/refit"
        with TemporaryDirectory(PARTIAL, ".ship", cache) as scratch:
            saved, model = Path(scratch, "classifier"), Path(scratch, "model")
            save_classifier(finished.classifier, saved)
            model.mkdir()
            shipment = card.Shipment(folder.name, digest, is_changed, *finished, *candidate[1:])
            (model / CARD).write_text(card.model_card(shipment), "utf-8")
            with sealed_folder(folder) as out:
                logged = log_shipment(store, record, saved, model)
                # A copy and no links, so that an edit here leaves the logged model alone.
                shutil.copytree(model, out, dirs_exist_ok=True)
                _check_output(folder)

    print_text(card.expectation(candidate.comparison, candidate.entry))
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


def _show_coverage(finished: Finished, precision: float | None) -> None:
    multilabel = finished.classifier.multilabel
    print_table(card.coverage_table(finished.cuts, finished.held_out, multilabel, precision))
    if precision and not finished.cut:
        raise PipelineError(card.out_of_reach(precision, finished.cuts, finished.held_out))
    print_text(card.abstaining(precision, finished.cut))


def _remember_expectations(finished: Finished, candidate: Candidate) -> None:
    expected = Expected.of(candidate.entry, candidate.comparison.metric)
    if finished.cut:
        expected = replace(expected, coverage=finished.cut.coverage)
    assert finished.classifier.provenance
    finished.classifier.provenance.expected = asdict(expected)


def _record(
    refit: Refit, finished: Finished, candidate: Candidate, name: str, started: float
) -> Record:
    """It has no scores: every labelled document was in its training."""
    settings: Settings = refit.settings
    params = logged_params(settings) | {f"model.{k}": str(v) for k, v in refit.changes.items()}
    metrics: dict[str, float] = {"train_documents": len(refit.dataset.corpus.documents)}
    if abstention := finished.classifier.abstention:
        params["precision"] = str(abstention.precision)
        metrics["confidence_threshold"] = abstention.threshold
    tags = {
        "kind": "shipment",
        "source_run": candidate.run.id,
        "data_digest": data_digest(refit.folders.download),
    }
    title = printable(f"{name}: {settings.choices.model} on all of {settings.data_name}")
    return Record(title, started, params, metrics, tags | origin_tags(settings.user_files))
