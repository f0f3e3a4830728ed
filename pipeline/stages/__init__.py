"""The stages. Each reads earlier stages' folders and fills an empty folder of its own.

`runner` runs them for every driver. DVC's stage `tokenize` covers `split` and `survey` too.
"""

from dataclasses import dataclass, fields
from pathlib import Path


@dataclass(frozen=True)
class Folders:
    """Where a driver keeps each stage's output."""

    download: Path
    split: Path
    survey: Path
    tokenize: Path
    tfidf: Path
    train: Path
    evaluate: Path
    checkpoints: Path  # what an unfinished fit has finished

    @classmethod
    def under(cls, root: Path) -> "Folders":
        return cls(*(root / field.name for field in fields(cls)))
