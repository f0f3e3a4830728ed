"""The five stages. Each reads earlier stages' folders and fills an empty folder of its own."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Folders:
    """Where a driver keeps each stage's output."""

    download: Path
    tokenize: Path
    tfidf: Path
    train: Path
    evaluate: Path
    checkpoints: Path  # the classes that an unfinished fit has finished
