"""Test sets whose documents come in families: copies, near-copies, or one customer's."""

from dataclasses import dataclass

import numpy as np

from pipeline.evaluation.predictions import Predictions

VOCABULARY = 5000
ENDINGS = ["thanks", "please help", "sent from my phone", "ticket {}"]


@dataclass(frozen=True)
class Families:
    documents: int = 500
    size: int = 1  # the mean, if uneven
    kind: str = "copies"  # or near-copies, or groups
    uneven: bool = False
    skill: float = 2.5
    multilabel: bool = False

    @property
    def likeness(self) -> float:
        """The share of a model's noise that is the same throughout a family."""
        return {"copies": 1.0, "near-copies": 0.9, "groups": 0.5}[self.kind]


class MadeUpTest:
    def __init__(self, random: np.random.Generator, plan: Families, texts: bool = True) -> None:
        self.random, self.plan, count = random, plan, plan.documents // plan.size
        sizes = random.geometric(1 / plan.size, count) if plan.uneven else plan.size
        self.family = np.repeat(np.arange(count), sizes)
        self.ids = list(map(str, range(len(self.family))))
        labelled = np.arange(len(self.ids)) if plan.kind == "groups" else self.family
        self.true = np.eye(3, dtype=bool)[random.choice(3, len(self.ids), p=[0.55, 0.27, 0.18])]
        self.true |= random.random(self.true.shape) < 0.1 * plan.multilabel
        self.true = self.true[labelled]
        self.difficulty = self.noise()
        # Copies and near-copies are left for the pipeline to find, as it must in real data.
        by_text = texts and plan.kind != "groups" and plan.size > 1
        self.texts = self._texts(count) if by_text else self.ids
        self.groups = None if by_text else self.family

    def noise(self) -> np.ndarray:
        shared, own = self.random.normal(size=(2, *self.true.shape))
        likeness = self.plan.likeness
        return likeness**0.5 * shared[self.family] + (1 - likeness) ** 0.5 * own

    def answers(self, quirks: np.ndarray, edge: float = 0.0) -> Predictions:
        """`quirks` are a model's leanings, which its seeds share, and `edge` adds to its skill."""
        scores = (self.plan.skill + edge) * (self.true - 0.5) + self.difficulty
        scores += 0.5 * (quirks + self.noise())
        multilabel = self.plan.multilabel
        given = scores > 0 if multilabel else scores == scores.max(axis=1, keepdims=True)
        return Predictions(
            self.ids,
            list("abc"),
            self.true,
            given,
            scores,
            self.texts,
            multilabel,
            False,
            self.groups,
        )

    def _texts(self, count: int) -> list[str]:
        random = self.random
        ranks = (VOCABULARY ** random.random((count, 30))).astype(int)  # Zipf's law
        originals = [[f"w{rank}" for rank in row[: random.integers(12, 31)]] for row in ranks]
        texts = []
        for family in self.family:
            words = list(originals[family])
            if self.plan.kind == "near-copies" and random.random() < 0.5:
                words.append(ENDINGS[random.integers(len(ENDINGS))].format(random.integers(9999)))
            elif self.plan.kind == "near-copies":
                del words[random.integers(len(words))]
            texts.append(" ".join(words))
        return texts
