"""A lowered threshold for one class, so that the model finds a promised share of its documents."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RecallTarget:
    of_class: str
    recall: float
    threshold: float  # from this probability up, a document gets the class whatever else it is like

    @property
    def purpose(self) -> str:
        return f"recall={self.recall:g} of_class={self.of_class}"

    def applied(
        self, probabilities: np.ndarray, chosen: np.ndarray, classes: list[str], multilabel: bool
    ) -> np.ndarray:
        """The model's own decisions for the class stand, so this never finds fewer."""
        column, chosen = classes.index(self.of_class), chosen.copy()
        rows = probabilities[:, column] >= self.threshold
        chosen[rows] &= multilabel
        chosen[rows, column] = True
        return chosen
