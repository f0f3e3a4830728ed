"""A fit's folder under outputs/runs, from its first checkpoint until a store has taken it."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import usual_names
from pipeline.evaluation.run import Run
from pipeline.persistence.storage import verify_classifier
from pipeline.stages import Folders
from pipeline.tracking.address import Destination, Experiment
from pipeline.tracking.migrations import upgrade_record
from pipeline.tracking.record import FORMAT_VERSION, Record
from pipeline.utils.digests import DIGEST_GLOB
from pipeline.utils.disk import check_format, read_json, remove_folder, write_json
from pipeline.utils.terminal import say


@dataclass(frozen=True)
class Results:
    path: Path

    def complete(self, folders: Folders) -> Folders:
        stages = {name: self.path / name for name in ("train", "evaluate", "checkpoints")}
        return replace(folders, **stages)

    @property
    def logged(self) -> bool:
        return (self.path / "logged.json").exists()

    @property
    def waiting(self) -> bool:
        """Trained and evaluated, but in no store yet."""
        return (self.path / "record.json").exists() and not self.logged

    def drop_damaged_model(self) -> None:
        """Training again then starts from whatever checkpoints are left."""
        try:
            if (self.path / "train").exists():
                verify_classifier(self.path / "train" / "classifier")
                read_json(self.path / "train" / "fit.json")
        except (PipelineError, FileNotFoundError, ValueError):
            say(f"{self.path / 'train'} is damaged, so the model will be trained again.")
            (self.path / "record.json").unlink(missing_ok=True)
            remove_folder(self.path / "train")

    def write_record(self, record: Record, destination: Destination) -> None:
        write_json(self.path / "destination.json", destination._asdict())
        write_json(self.path / "record.json", asdict(record))

    def record(self) -> Record:
        try:
            fields = read_json(self.path / "record.json")
            check_format(fields, FORMAT_VERSION, self.path)
            return Record(**upgrade_record(fields))
        except (ValueError, LookupError, TypeError) as error:
            raise PipelineError("Its record.json is damaged.") from error

    def destination(self) -> Destination | None:
        """The store that its sweep logged to, if that was recorded."""
        with suppress(FileNotFoundError, ValueError, TypeError):
            return Destination(**read_json(self.path / "destination.json"))
        return None

    def check(self) -> None:
        self.as_run().check()
        if self.record().keep_model:
            verify_classifier(self.path / "train" / "classifier")

    def log(self, uri: str, experiment: Experiment | None = None) -> str:
        """Hand the results to the store, which from then on holds the only copy of the model."""
        from pipeline.tracking.store import open_store
        from pipeline.tracking.writing import log_fit

        classifier = self.path / "train" / "classifier"
        run_id = log_fit(
            open_store(uri, experiment), self.record(), self.path / "evaluate", classifier
        )
        self.mark_logged(run_id)
        return run_id

    def mark_logged(self, run_id: str) -> None:
        write_json(self.path / "logged.json", {"run_id": run_id})
        remove_folder(self.path / "train")
        remove_folder(self.path / "checkpoints")

    def as_run(self) -> Run:
        record, artifact = self.record(), (self.path / "evaluate").joinpath
        return Run(
            self.path.name,
            record.name,
            record.params,
            usual_names(record.metrics),
            record.tags,
            artifact,
        )


def all_results(output_dir: Path) -> list[Results]:
    """Only folders that are named as ours are: `runs` is a name that other tools use too."""
    return [Results(path) for path in sorted(output_dir.glob(f"runs/[!.]*-{DIGEST_GLOB}"))]
