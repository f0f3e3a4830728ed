"""Finding the class or function that a `_target_` names."""

import sys
from pathlib import Path
from typing import Any

from pipeline.config.hydra_internals import import_target
from pipeline.config.settings import Settings
from pipeline.errors import PipelineError


def allow_plugins(settings: Settings) -> None:
    """Let `_target_` name a module in the working folder, the config folder or beside that."""
    folders = (str(Path.cwd()), *settings.plugin_dirs)
    sys.path.extend(folder for folder in folders if folder not in sys.path)


def locate(target: str) -> Any:
    try:
        return import_target(target)
    except (ImportError, ValueError) as error:
        cause = error.__cause__ or error
        raise PipelineError(
            f"Can't import {target} ({cause}). Put its module in the working folder or the "
            "--config-dir folder, or install it."
        ) from error
