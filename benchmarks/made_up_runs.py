"""Runs held in memory, from models whose true quality is known."""

import hashlib
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.evaluation.metrics import compute_metrics
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.run import Run

_numbers = itertools.count()


@dataclass(frozen=True)
class MadeUpRun(Run):
    said: Predictions

    def predictions(self) -> Predictions:
        return self.said

    def data_check(self) -> dict[str, Any]:
        sizes = zip(self.said.classes, self.said.true.sum(axis=0).tolist(), strict=True)
        train, test = int(self.metrics["train_documents"]), len(self.said.ids)
        return {
            "documents": train + test,
            "train_documents": train,
            "test_documents": test,
            "classes": {name: {"train": 2 * size, "test": size} for name, size in sizes},
            "own_split_ignored": False,
            "without_terms": 0,
            "repeated_texts": 0,
            "test_rows_in_train": 0.0,
            "test_texts_in_train": 0.0,
        }


def made_up_run(
    model: str,
    said: Predictions,
    seed: int = 0,
    data: str = "toy",
    split: str = "official",
    settings: dict[str, str] | None = None,
    tags: dict[str, str] | None = None,
    metrics: dict[str, float] | None = None,
) -> Run:
    """Runs with the same test ids have the same split, and twice as many training documents."""
    name, settings, size = f"run{next(_numbers)}", settings or {}, len(said.ids)
    counts = {"fit_seconds": 1.0, "train_documents": 2 * size, "test_documents": size}
    usual_tags = {
        "identity": name,
        "variant": str((model, {key: settings[key] for key in settings if key != "split.fold"})),
        "data_digest": data,
        "split_digest": hashlib.sha256(" ".join(said.ids).encode()).hexdigest(),
        "multilabel": str(said.multilabel),
    }
    return MadeUpRun(
        name,
        name,
        {"model": model, "data": data, "split": split, "seed": str(seed), **settings},
        compute_metrics(said) | counts | (metrics or {}),
        usual_tags | (tags or {}),
        Path,
        said,
    )


class Task:
    """Test documents of varying difficulty, so that all models tend to miss the same ones."""

    def __init__(
        self,
        random: np.random.Generator,
        documents: int = 300,
        classes: list[str] | None = None,
        multilabel: bool = False,
    ) -> None:
        self.random, self.multilabel = random, multilabel
        self.classes = classes or ["a", "b", "c"]
        size = len(self.classes)
        shares = 1 / np.arange(1, size + 1)
        self.true = np.eye(size, dtype=bool)[random.choice(size, documents, p=shares / sum(shares))]
        if multilabel:
            self.true |= random.random(self.true.shape) < 0.3 / size
        self.difficulty = random.normal(size=self.true.shape)
        self.ids = [f"{number}" for number in random.permutation(10 * documents)[:documents]]
        self.texts = [f"Text of {name}" for name in self.ids]

    def answers(self, skill: float = 2.5, quirks: np.ndarray | float = 0.0) -> Predictions:
        """`quirks` are a model's leanings on each document, which its seeds share."""
        luck = 0.5 * self.random.normal(size=self.true.shape)
        scores = skill * (self.true - 0.5) + self.difficulty + quirks + luck
        predicted = scores > 0 if self.multilabel else scores == scores.max(axis=1, keepdims=True)
        return Predictions(
            self.ids, self.classes, self.true, predicted, scores, self.texts, self.multilabel, False
        )
