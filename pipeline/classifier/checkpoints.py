"""What an unfinished fit has finished, kept so that a resumed one need not repeat it."""

import time
from pathlib import Path
from typing import Any

from pipeline.classifier.state import load_state, save_state
from pipeline.files import read_json, whole_folder, write_json


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        clock = folder / "seconds.json"
        self._earlier_seconds = read_json(clock) if clock.exists() else 0.0
        self.start_clock()

    def start_clock(self) -> None:
        self._started = time.perf_counter()

    def seconds(self) -> float:
        """Time spent fitting, earlier attempts' finished work included."""
        return self._earlier_seconds + time.perf_counter() - self._started

    def classes(self) -> dict[int, Any]:
        return {int(folder.name): load_state(folder) for folder in self.folder.glob("[0-9]*")}

    def keep_class(self, number: int, binary: Any) -> None:
        self.keep(str(number), binary)
        write_json(self.folder / "seconds.json", self.seconds())

    def get(self, name: str) -> Any:
        return load_state(self.folder / name) if (self.folder / name).exists() else None

    def keep(self, name: str, value: Any) -> None:
        with whole_folder(self.folder / name) as folder:
            save_state(value, folder)
