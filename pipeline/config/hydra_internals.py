"""All that we use of Hydra's private parts, and the reason that Hydra is held below 1.4.

Its public `compose` changes global state, and has no way to start a launcher.
"""

import pickle
from copy import copy, deepcopy
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any, Self

import hydra.conf
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository, IConfigRepository
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.utils import _locate, create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.default_element import ResultDefault
from hydra.plugins.config_source import ConfigResult
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf


def config_loader(first: Path, *others: Path) -> ConfigLoader:
    """Of two files with one name, the earlier folder's is read."""
    search_path = create_config_search_path(f"file://{first}")
    for folder in others:
        search_path.prepend("command-line", f"file://{folder}", anchor="schema")
    return _Loader(search_path)


@cache
def hydra_defaults() -> DictConfig:
    """What Hydra composes with no config of ours. It is shared, and only to be read."""
    return _Loader(create_config_search_path(None)).load_configuration(None, [], RunMode.RUN)


def launcher_context(loader: ConfigLoader, config: DictConfig) -> HydraContext:
    return HydraContext(loader, Callbacks(config))


def import_target(target: str) -> Any:
    return _locate(target)  # the public `get_object` would also log the error


# Hydra parses and merges some twenty files for each job of a sweep. The rest of this module does
# each once. Files are still read every time and known by their content, so an edit always shows.
_merged: dict[tuple, DictConfig] = {}


class _Loader(ConfigLoaderImpl):
    def __init__(self, search_path: ConfigSearchPath) -> None:
        self.config_search_path = search_path
        self.repository = _Repository(search_path)

    def _compose_config_from_defaults_list(
        self, defaults: list[ResultDefault], repo: IConfigRepository
    ) -> DictConfig:
        key = tuple(
            (part.package, part.primary, repr(repo.load_config(str(part.config_path))))
            for part in defaults
        )
        if key not in _merged:
            _merged[key] = super()._compose_config_from_defaults_list(defaults, repo)
        return deepcopy(_merged[key])


class _Repository(ConfigRepository):
    def initialize_sources(self, config_search_path: ConfigSearchPath) -> None:
        super().initialize_sources(config_search_path)
        for at, source in enumerate(self.sources):
            if source.full_path() == "pkg://hydra.conf":
                self.sources[at] = _Folder(source.provider, hydra.conf.__path__[0])
            elif source.scheme() == "file":
                self.sources[at] = _Folder(source.provider, source.full_path())

    def __deepcopy__(self, memo: dict) -> Self:
        return copy(self)  # a composition may replace the list of sources, but never edits it


class _Folder(FileConfigSource):
    def load_config(self, config_path: str) -> ConfigResult:
        file = Path(self.path, self._normalize_file_name(config_path))
        text = file.read_text("utf-8")
        config = pickle.loads(_parse(text, str(file)))
        return ConfigResult(self.provider, self.full_path(), config, self._get_header_dict(text))


@cache
def _parse(text: str, name: str) -> bytes:
    """Pickled, since that is the quickest way to a fresh copy."""
    stream = StringIO(text)
    stream.name = name  # for YAML's errors
    return pickle.dumps(OmegaConf.load(stream))
