"""A tracked run's settings, made usable again here and now."""

import ast
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from pipeline.config.compose import Composer
from pipeline.config.settings import Settings, describe_invalid, with_output_dir
from pipeline.corpora.naming import FILE_KEYS
from pipeline.errors import PipelineError
from pipeline.evaluation.run import Run
from pipeline.tracking.address import STORE_FILE, sqlite_file, tracking_uri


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
