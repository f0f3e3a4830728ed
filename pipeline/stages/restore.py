"""A tracked run's settings, made usable again here and now."""

import ast
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from pipeline.config.compose import Composer
from pipeline.config.settings import Settings, describe_invalid, with_output_dir
from pipeline.corpora.naming import FILE_KEYS
from pipeline.errors import PipelineError
from pipeline.evaluation.run import Run
from pipeline.persistence.storage import classifier_in
from pipeline.report.single_run import reading_lines
from pipeline.stages import Folders
from pipeline.stages.cache import cached_counts, cached_documents
from pipeline.stages.checks import check_job, check_machine
from pipeline.stages.download import data_digest
from pipeline.stages.locks import using
from pipeline.tracking.address import STORE_FILE, sqlite_file, tracking_uri
from pipeline.utils.terminal import say

CHANGED_DATA = "The documents have changed since that run. They are used as they are now."


@contextmanager
def recalled(run: Run) -> Iterator[tuple[Settings, Folders]]:
    """The run's settings, and its documents as they are now, as far as `tokenize`."""
    settings = settings_of(run)
    check_job(settings)
    check_machine(settings)
    with using(settings.output_dir):
        folders = cached_documents(settings)
        if has_changed(run, folders):
            say(*reading_lines(folders.download), CHANGED_DATA)
        yield settings, cached_counts(settings, folders)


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


def settings_of(run: Run) -> Settings:
    """The project may have moved since, or the run may come from a colleague's machine."""
    try:
        config = yaml.safe_load(run.artifact("config.yaml").read_text("utf-8"))
        config["tokenizer"].setdefault("emoji", False)  # as format 1 tokenized
        config["data"] |= _files_now(run, config["data"])
        folders = [*Composer().plugin_dirs, *json.loads(run.tags.get("plugin_dirs", "[]"))]
        choices = {key: run.params[key] for key in ("model", "data", "split")}
        settings = Settings.model_validate(
            config | {"choices": choices, "plugin_dirs": tuple(folders)}
        )
    except ValidationError as error:
        raise PipelineError(f"Run {run.id}: {describe_invalid(error)}") from error
    except (yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
        raise PipelineError(f"Run {run.id} has a damaged config.yaml. Run it again.") from error
    is_here = settings.output_dir.is_dir()
    return settings if is_here else with_output_dir(settings, Path("outputs").absolute())


def tuned_values(run: Run, settings: Settings) -> dict[str, Any]:
    """What `tune=true` found. It is not searched for again."""
    tuned = {}
    for key in settings.model.get("search", ()) if settings.tune else ():
        if (value := run.tags.get(f"chosen/{key}")) is not None:
            tuned[key] = value
            with suppress(ValueError, SyntaxError):
                tuned[key] = ast.literal_eval(value)
    return tuned


def _files_now(run: Run, data: dict[str, Any]) -> dict[str, str]:
    """Where the files were then, unless they are gone or this is a copy of the whole project."""
    keys = [key for key in FILE_KEYS if data.get(key)]
    recorded = zip(keys, json.loads(run.tags.get("data_files", "[]")), strict=False)
    in_project = sqlite_file(tracking_uri()) == Path.cwd() / STORE_FILE
    return {
        key: path
        for key, path in recorded
        if Path(path).exists() and not (in_project and Path(str(data[key])).expanduser().exists())
    }
