"""Everything that a run logs, as plain data. It waits on disk until a store has taken it."""

from dataclasses import dataclass, field
from typing import Any

FORMAT_VERSION = 2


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
