"""A calibrated member that answers alone, where combining it with the others would only add noise.

With few labels, the combiner's own mistakes can cost more than the weaker members add.
"""

import numpy as np
from scipy.special import log_expit, log_softmax
from sklearn.base import BaseEstimator

from pipeline.models.stack.combiner import Combiner

PARTS = 3


class Soloist(BaseEstimator):
    """Stands in for the combiner. The member's scores are log-odds."""

    def __init__(self, multilabel: bool, member: int, members: int) -> None:
        self.multilabel = multilabel
        self.member = member
        self.members = members

    def logits(self, scores: np.ndarray) -> np.ndarray:
        log_odds = np.nan_to_num(scores[..., self.member], nan=-30).astype(np.float64)
        return log_odds if self.multilabel else log_expit(log_odds)

    def member_shares(self) -> np.ndarray:
        return np.eye(self.members)[self.member]


def find_soloist(
    scores: np.ndarray,
    targets: np.ndarray,
    all_targets: np.ndarray,
    calibrated: list[bool],
    multilabel: bool,
) -> Soloist | None:
    """The best member, if it is calibrated and a combiner fails to beat it on unseen rows."""
    is_fair = ~(np.isnan(scores[..., 0]) & targets).any(axis=1)
    scores, targets = scores[is_fair], targets[is_fair]
    if not any(calibrated) or len(scores) < PARTS:
        return None
    likeliest = np.nan_to_num(scores, nan=-np.inf).argmax(axis=1)
    best = int(np.take_along_axis(targets, likeliest, axis=1).mean(axis=0).argmax())
    if not calibrated[best]:
        return None

    soloist, combined = Soloist(multilabel, best, len(calibrated)), np.empty(targets.shape)
    part_of = np.arange(len(scores)) * PARTS // len(scores)
    for held in part_of == np.arange(PARTS)[:, None]:
        combiner = Combiner(multilabel).fit(scores[~held], targets[~held], all_targets)
        combined[held] = combiner.logits(scores[held])
    gains = np.subtract(
        *(_losses(it, targets, multilabel) for it in (soloist.logits(scores), combined))
    )
    return None if gains.mean() > 2 * gains.std() / len(gains) ** 0.5 else soloist


def _losses(logits: np.ndarray, targets: np.ndarray, multilabel: bool) -> np.ndarray:
    if multilabel:
        return -log_expit(np.where(targets, logits, -logits)).sum(axis=1)
    return -log_softmax(logits, axis=1)[targets]
