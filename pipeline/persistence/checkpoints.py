"""What an unfinished fit has finished, kept so that a resumed one need not repeat it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.persistence.state import load_state, save_state
from pipeline.utils.disk import sealed_folder, still_sound, write_json
from pipeline.utils.shared_work import clock


class FitClock:
    """Time spent fitting, earlier attempts' kept work included."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._origin = clock()
        with suppress(FileNotFoundError, ValueError):
            self._origin -= float(file.read_text())

    def seconds(self) -> float:
        return clock() - self._origin


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    clock: FitClock | None = None

    def get(self, name: str) -> Any:
        return load_state(self._path(name)) if still_sound(self._path(name)) else None

    def keep(self, name: str, value: Any) -> None:
        with sealed_folder(self._path(name)) as folder:
            save_state(value, folder)
        if self.clock:
            write_json(self.clock.file, self.clock.seconds())

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())

    def within(self, name: str) -> "Checkpoints":
        return Checkpoints(self._path(name), self.clock)

    def _path(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"Name a checkpoint with letters, digits and dashes, not {name!r}.")
        return self.folder / name
