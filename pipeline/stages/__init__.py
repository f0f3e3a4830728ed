"""The five stages. Each reads earlier stages' folders and fills an empty folder of its own."""

from dataclasses import dataclass, fields
from pathlib import Path


@dataclass(frozen=True)
class Folders:
    """Where a driver keeps each stage's output."""

    download: Path
    survey: Path  # of the training side, which comes before tokenizing if any setting is `fitted`
    tokenize: Path
    tfidf: Path
    train: Path
    evaluate: Path
    checkpoints: Path  # what an unfinished fit has finished

    @classmethod
    def under(cls, root: Path) -> "Folders":
        return cls(*(root / field.name for field in fields(cls)))
