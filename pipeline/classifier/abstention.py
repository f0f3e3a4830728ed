"""Which answers a model stands by: those that are likely right, about texts of a familiar kind."""

from dataclasses import dataclass

import numpy as np

from pipeline.classifier.out_of_distribution import NearestTexts, SharedWords

UNFAMILIAR = 0.05  # this share of ordinary texts is unfamiliar enough to lower the confidence
NEVER_ACCEPTED = 0.03  # of ordinary texts; the price of refusing those that are out of scope


@dataclass(frozen=True, eq=False)
class Abstention:
    precision: float | None  # the target
    threshold: float  # the lowest confidence that is accepted
    ood_scorer: SharedWords | NearestTexts | None
    ood_quantiles: np.ndarray  # see `lowest_quantiles`
    defer_to: str | None = None  # the column of the system that answers the rest

    @property
    def purpose(self) -> str:
        """As it was asked for."""
        asked = {"precision": self.precision, "defer_to": self.defer_to}
        return " ".join(f"{key}={value}" for key, value in asked.items() if value)


def lowest_quantiles(held_out_ood_scores: np.ndarray) -> np.ndarray:
    return np.quantile(held_out_ood_scores, np.linspace(0, UNFAMILIAR, 100))


def confidence_of(
    probabilities: np.ndarray,
    chosen: np.ndarray,
    multilabel: bool,
    ood_scores: np.ndarray,
    ood_quantiles: np.ndarray,
) -> np.ndarray:
    """The chance that a document's whole answer is right, fading to 0 among the strangest texts."""
    if multilabel:
        right = np.where(chosen, probabilities, 1 - probabilities).prod(axis=1)
    else:
        right = (probabilities * chosen).sum(axis=1)
    return right * np.searchsorted(ood_quantiles, ood_scores, side="right") / len(ood_quantiles)


def lowest_threshold(held_out_confidence: np.ndarray) -> float:
    """However modest the target. It is above 0, which the strangest texts of all get."""
    return max(float(np.quantile(held_out_confidence, NEVER_ACCEPTED, method="lower")), 1e-9)
