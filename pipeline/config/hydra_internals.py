"""All that we use of Hydra's private parts, and the reason that Hydra is held below 1.4.

Its public `compose` changes global state, and has no way to start a launcher.
"""

from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import _locate, create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.types import HydraContext
from omegaconf import DictConfig


def config_loader(first: Path, *others: Path) -> ConfigLoader:
    """Of two files with one name, the earlier folder's is read."""
    search_path = create_config_search_path(f"file://{first}")
    for folder in others:
        search_path.prepend("command-line", f"file://{folder}", anchor="schema")
    return ConfigLoaderImpl(search_path)


def launcher_context(loader: ConfigLoader, config: DictConfig) -> HydraContext:
    return HydraContext(loader, Callbacks(config))


def import_target(target: str) -> Any:
    return _locate(target)  # the public `get_object` would also log the error
