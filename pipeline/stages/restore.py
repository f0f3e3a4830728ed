"""A tracked run's spec, made usable here and now, and fitted again to all of its documents."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from pipeline.classifier.classifier import Classifier
from pipeline.config.compose import Composer
from pipeline.config.settings import OWN_TEST, describe_invalid, with_output_dir
from pipeline.corpora.document import Corpus
from pipeline.corpora.naming import FILE_KEYS, paths_in
from pipeline.errors import PipelineError
from pipeline.evaluation.run import Run
from pipeline.persistence.checkpoints import Checkpoints
from pipeline.persistence.storage import classifier_in
from pipeline.report.wording import counted
from pipeline.stages import Folders
from pipeline.stages.checks import check_job, check_labels, check_machine
from pipeline.stages.download import data_digest, read_corpus
from pipeline.stages.locks import exclusive, using
from pipeline.stages.runner import findings, run_stage, run_stages
from pipeline.stages.split import read_side
from pipeline.stages.train import read_classifier, read_documents
from pipeline.tracking.address import STORE_FILE, sqlite_file, tracking_uri
from pipeline.tracking.migrations import derived_spec
from pipeline.training.dataset import Dataset
from pipeline.training.fit import cross_val_predict
from pipeline.training.folds import HeldOut, Purpose, inner_folds
from pipeline.training.spec import FILE, Chosen, Spec, read_spec
from pipeline.utils.digests import digest
from pipeline.utils.terminal import say

FEWEST_TO_JUDGE = 20  # labels
CHANGED_DATA = "The documents have changed since that run. They are used as they are now."


@dataclass(frozen=True)
class Refit:
    """One fit to all the labelled documents. It is cached, and so are the folds that judge it."""

    spec: Spec  # with what this fit chose
    classifier: Classifier
    folders: Folders  # as far as `train`
    training: Dataset
    pool: Dataset | None

    @classmethod
    def of(cls, spec: Spec, documents: Folders) -> "Refit":
        folders = run_stages("train", spec, done=("download", documents))
        chosen = Chosen(**read_spec(folders.train / FILE)["chosen"])
        classifier = read_classifier(spec, folders)
        spec = spec.model_copy(update={"chosen": chosen})
        return cls(spec, classifier, folders, *read_documents(spec, folders))

    def held_out(self, purpose: Purpose, enough: int | None = None) -> HeldOut:
        training, pool = self.training, self.pool
        folds = inner_folds(self.spec, training, purpose, pool, enough)
        documents = sum(len(fold.rows) for fold in folds)
        say(f"Judging it on {documents:,} held-out documents, in {counted(len(folds), 'fold')}.")
        kept = self.spec.output_dir / "cache/refit" / digest(self.folders.train.name, purpose.name)
        with exclusive(kept):
            is_shipping = purpose is Purpose.SHIPPING
            return cross_val_predict(self.spec, training, folds, Checkpoints(kept), is_shipping)


@contextmanager
def refitted(
    run: Run, with_test: bool = True, check: Callable[[Corpus], None] | None = None
) -> Iterator[Refit]:
    """The run's spec, fitted to its documents as they are now.

    `with_test` takes in a test set that was set apart. `check` may refuse the training documents.
    """
    spec = spec_of(run)
    check_job(for_all_documents(spec))
    check_machine(spec)
    with using(spec.output_dir):
        documents = run_stages("download", spec)
        if has_changed(run, documents):
            say(*findings("download", spec, documents), CHANGED_DATA)
        corpus = read_corpus(documents.download)
        keeps_test = not with_test and bool(set_apart(spec, corpus))
        spec = for_all_documents(spec, keeps_test)
        check_labels(spec, documents.download)
        if check:
            check(read_side(run_stage("split", spec, documents), "train"))
        which = "labelled documents" if corpus.has_labels else "documents"
        say(f"Fitting on all the {which}{' outside the test set' if keeps_test else ''}.")
        yield Refit.of(spec, documents)


def can_be_judged(training: Corpus) -> bool:
    """A model that starts from a class file may have too few labels to hold any out."""
    is_enough = len(training.documents) >= FEWEST_TO_JUDGE and len(training.classes) > 1
    return is_enough or not training.class_list


def for_all_documents(spec: Spec, keeps_test: bool = False) -> Spec:
    """Fitted and tuned values stay. Each `auto` is chosen again, from more documents."""
    split = spec.split.for_refit(keeps_test)
    return spec.model_copy(update={"split": split, "tune": False, "chosen": Chosen()})


def set_apart(spec: Spec, corpus: Corpus) -> int:
    """How many documents are in a test set of the user's own, or of a publisher's that was used."""
    if not spec.data.get("path") and spec.split.target != OWN_TEST:
        return 0
    return sum(document.side == "test" for document in corpus.documents)


def has_changed(run: Run, folders: Folders) -> bool:
    return data_digest(folders.download) != run.tags["data_digest"]


def run_behind(run: str | Path) -> str | None:
    """The id of the run that logged a model, if `run` is that model's folder."""
    if not (classifier := classifier_in(run)):
        return None
    try:
        return str(yaml.safe_load((classifier.parent / "MLmodel").read_bytes())["run_id"])
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        raise PipelineError(f"{run} names no run that it comes from. Give a run's id.") from None


def spec_of(run: Run) -> Spec:
    """The project may have moved since, or the run may come from a colleague's machine."""
    try:
        values = read_spec(run.artifact(FILE)) if "has_spec" in run.tags else derived_spec(run)
        values["data"] |= _files_now(run, values["data"])
        folders = (*Composer().plugin_dirs, *json.loads(run.tags.get("plugin_dirs", "[]")))
        spec = Spec.model_validate(values | {"plugin_dirs": folders})
    except ValidationError as error:
        raise PipelineError(f"Run {run.id}: {describe_invalid(error)}") from error
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise PipelineError(f"Run {run.id} has damaged settings. Run it again.") from error
    folder = Path(run.params.get("output_dir", spec.output_dir))
    return with_output_dir(spec, folder if folder.is_dir() else Path("outputs").absolute())


def _files_now(run: Run, data: dict[str, Any]) -> dict[str, Any]:
    """Where the files were then, unless they are gone or this is a copy of the whole project."""
    recorded = iter(json.loads(run.tags.get("data_files", "[]")))
    in_project = sqlite_file(tracking_uri()) == Path.cwd() / STORE_FILE

    def now(typed: str) -> str:
        then = next(recorded, typed)
        is_here = in_project and Path(typed).expanduser().exists()
        return then if Path(then).exists() and not is_here else typed

    found = {key: list(map(now, paths_in(data[key]))) for key in FILE_KEYS if data.get(key)}
    return {key: it if isinstance(data[key], list) else it[0] for key, it in found.items()}
