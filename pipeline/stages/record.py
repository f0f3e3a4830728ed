"""From the stages' folders to the record that a run logs."""

import json
import subprocess
import time
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pipeline.config.plan import Job
from pipeline.config.settings import Settings, flatten
from pipeline.stages import Folders
from pipeline.stages.identity import Identity
from pipeline.stages.runner import settings_at
from pipeline.stages.split import read_sides
from pipeline.stages.train import TIMING
from pipeline.tracking.record import Record
from pipeline.training.describe import per_class
from pipeline.training.settling import fitted_values
from pipeline.training.spec import FILE, read_spec
from pipeline.utils.digests import digest
from pipeline.utils.disk import read_json
from pipeline.utils.sources import LIBRARIES, PACKAGE
from pipeline.utils.terminal import masked, printable


def make_record(
    job: Job, folders: Folders, identity: Identity, sweep: str, timing_file: Path | None = None
) -> Record:
    settings, sides = job.settings, read_sides(folders.split)
    corpus = read_json(folders.download / "corpus.json")
    metrics = read_json(folders.evaluate / "metrics.json")
    fit: dict[str, Any] = {"history": {}, "trials": []}
    chosen, started = {}, time.time()
    if not settings.compared_answers:
        fit, spec = read_json(folders.train / "fit.json"), settings_at("train", settings, folders)
        chosen = fitted_values(settings, spec) | fit["chosen"]
        chosen |= read_spec(folders.train / FILE)["tuned"]
    tags = {
        "kind": "fit",
        "has_spec": "True",
        "identity": identity.fit,
        "variant": identity.variant,
        "sweep": sweep,
        "overrides": masked(" ".join(job.swept)),
        "data_digest": identity.data,
        "split_digest": digest(sides.train.tolist(), sides.test.tolist()),
        "code_digest": identity.code,
        "multilabel": str(corpus["multilabel"]),
        "plugin_dirs": json.dumps(settings.plugin_dirs),
        **origin_tags(settings.user_files),
        # Outcomes and not settings, so not params: repeats of one model may differ in them.
        **{f"chosen/{key}": str(value) for key, value in chosen.items()},
    }
    about = {"answers": settings.compared_answers, "agreement_with": corpus["labelled_by"]}
    about["text_only"] = job.is_twin and "True"
    tags |= {key: column for key, column in about.items() if column}
    with suppress(FileNotFoundError, ValueError):  # a model that DVC pulled was not timed here
        timing = read_json(timing_file or folders.train / TIMING)
        started, metrics["fit_seconds"] = timing["started"], timing["seconds"]
        for trial, seconds in zip(fit["trials"], timing["trials"], strict=True):
            trial["seconds"] = seconds
    return Record(
        name=printable(masked(job.name)),
        started=started,
        params=logged_params(settings),
        metrics=metrics,
        tags={key: printable(value) for key, value in tags.items()},
        curves={
            per_class(key, name): [row[key] for row in rows]
            for name, rows in fit["history"].items()
            for key in rows[0].keys() - {"epoch", "iteration"}
        },
        trials=fit["trials"],
        keep_model=bool(settings.keep_model),
    )


def logged_params(settings: Settings) -> dict[str, str]:
    resolved = settings.resolved() | {"model": settings.decisive()["model"]}
    params = settings.choices.model_dump() | flatten(resolved) | {"data.name": settings.data_name}
    return {key: _param(key, str(value)) for key, value in params.items()}


def origin_tags(files: list[Path]) -> dict[str, str]:
    """The code, libraries and files that a run comes from."""
    libraries = (*LIBRARIES.values(), "mlflow", "hydra-core")
    return {
        "commit": _commit(),
        "data_files": json.dumps([str(path.absolute()) for path in files]),
        **{f"version/{name}": version(name) for name in libraries},
    }


def _param(key: str, value: str) -> str:
    """A plug-in's setting may be an address with a password. A column's name is only a name."""
    return printable(value if key.startswith("data.") and "://" not in value else masked(value))


@cache
def _commit() -> str:
    """Of this code where it is a clone, else of the project that the user works in."""
    folder = PACKAGE.parent if (PACKAGE.parent / ".git").exists() else None
    git = partial(subprocess.check_output, cwd=folder, stderr=subprocess.DEVNULL, text=True)
    # What a run writes is no edit to what it ran.
    sources = [":/", ":!dvc.lock", ":!outputs"]
    try:
        commit = git(["git", "rev-parse", "HEAD"]).strip()
        edited = git(["git", "status", "--porcelain", "--untracked-files=no", "--", *sources])
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
    return f"{commit}-dirty" if edited else commit
