"""Coverage against precision: how many answers pass a threshold, and how many are right."""

from typing import NamedTuple

import numpy as np

from pipeline.evaluation.statistics.intervals import Evidence, score_bounds

# The chance that a bound lies above the truth. It is far under one in ten, because the best of many
# thresholds is taken, and because a batch of new documents has its own luck too.
RISK = 0.0005
MOST_THRESHOLDS = 500


class OperatingPoint(NamedTuple):
    threshold: float
    coverage: float  # the share of the documents that are accepted
    precision: float  # the share of those that are right
    assured: float  # the precision less a margin for their number


def operating_points(
    confidence: np.ndarray, right: np.ndarray, units: np.ndarray, lowest: float
) -> list[OperatingPoint]:
    """From the widest coverage to the narrowest. Documents of one unit are not independent."""
    if not len(eligible := confidence[confidence >= lowest]):
        return []
    places = np.linspace(0, 1, MOST_THRESHOLDS, endpoint=False)
    thresholds = np.unique(np.quantile(eligible, places, method="lower")).tolist()
    return [point_at(threshold, confidence, right, units) for threshold in thresholds]


def point_at(
    threshold: float, confidence: np.ndarray, right: np.ndarray, units: np.ndarray
) -> OperatingPoint:
    accepted = confidence >= threshold
    assured = assured_share(right[accepted], units[accepted])
    return OperatingPoint(threshold, float(accepted.mean()), float(right[accepted].mean()), assured)


def assured_share(right: np.ndarray, units: np.ndarray) -> float:
    """What can be promised of new documents like these."""
    return score_bounds(float(right.mean()), Evidence.of_share(right, units), level=2 * RISK)[0]


def widest_point(points: list[OperatingPoint], target: float) -> OperatingPoint | None:
    return next((point for point in points if point.assured >= target), None)
