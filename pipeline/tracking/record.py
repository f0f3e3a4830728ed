"""Everything that a run logs, as plain data. It waits on disk until a store has taken it."""

import subprocess
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

from pipeline.classifier.describe import per_class
from pipeline.config.plan import Job
from pipeline.config.settings import flatten
from pipeline.digests import PACKAGE, digest, library_versions
from pipeline.files import read_json
from pipeline.stages import Folders
from pipeline.stages.download import data_digest
from pipeline.stages.identity import fit_identity, model_code
from pipeline.stages.tfidf import read_rows
from pipeline.terminal import printable

FORMAT_VERSION = 1


@dataclass
class Record:
    name: str
    started: float
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    curves: dict[str, list[float]] = field(default_factory=dict)
    trials: list[dict[str, Any]] = field(default_factory=list)
    keep_model: bool = False
    format_version: int = FORMAT_VERSION


def make_record(job: Job, folders: Folders, sweep: str) -> Record:
    settings, fit = job.settings, read_json(folders.train / "fit.json")
    resolved = settings.resolved() | {"model": settings.decisive()["model"]}
    params = settings.choices.model_dump() | flatten(resolved)
    train, test = read_rows(folders.tfidf, "train"), read_rows(folders.tfidf, "test")
    data, code = data_digest(folders.download), model_code(settings)
    tags = {
        "kind": "fit",
        "identity": fit_identity(settings, data),
        "variant": digest(settings.variant(), code),
        "sweep": sweep,
        "overrides": " ".join(job.swept),
        "data_digest": data,
        "split_digest": digest(train.tolist(), test.tolist()),
        "code_digest": code,
        "multilabel": str(read_json(folders.download / "corpus.json")["multilabel"]),
        "commit": _commit(),
        **{f"version/{name}": number for name, number in library_versions().items()},
        **{f"version/{name}": version(name) for name in ("mlflow", "hydra-core")},
        # Outcomes and not settings, so not params: repeats of one model may differ in them.
        **{f"chosen/{key}": str(value) for key, value in (fit["chosen"] | fit["tuned"]).items()},
    }
    return Record(
        name=printable(job.name),
        started=fit["started"],
        params={key: printable(str(value)) for key, value in params.items()},
        metrics=read_json(folders.evaluate / "metrics.json") | {"fit_seconds": fit["seconds"]},
        tags={key: printable(value) for key, value in tags.items()},
        curves={
            per_class(key, name): [row[key] for row in rows]
            for name, rows in fit["history"].items()
            for key in rows[0].keys() - {"epoch", "iteration"}
        },
        trials=fit["trials"],
        keep_model=bool(settings.keep_model),
    )


@cache
def _commit() -> str:
    """Of this code where it is a clone, else of the project that the user works in."""
    folder = PACKAGE if (PACKAGE.parent / ".git").exists() else None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        answer = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
    return answer.stdout.strip()
