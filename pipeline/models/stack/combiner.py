"""The stack's second level: from the members' scores to calibrated logits."""

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, log_softmax
from sklearn.base import BaseEstimator

from pipeline.models.stack.pooled_regression import Pairs, PooledRegression

UNSEEN = -6.0  # the standardised score of a class that a member had no example of
PRIOR_TOTAL = 2.0  # the members' summed weight, before any evidence
LIKELY, SAMPLED = 8, 4  # a document's classes that a fit reads: its likeliest, and some others
PAIRS_AT_ONCE = 100_000
PARTS = 3  # of the held-out scores, to compare the combiner with the best member


class Combiner(BaseEstimator):
    """Weighs each member's score for a class, and its score for the best of the other classes.

    With several labels a document, a second pass also sees the first one's probabilities for the
    labels that tend to come with this one. Scores have the shape (documents, classes, members).
    """

    def __init__(self, multilabel: bool) -> None:
        self.multilabel = multilabel

    def fit(self, scores: np.ndarray, targets: np.ndarray, all_targets: np.ndarray) -> "Combiner":
        """`targets` belongs to the held-out `scores`, and `all_targets` to every document."""
        self._fit_scales(scores, all_targets)
        # A class that was wholly inside one fold says nothing about how the members perform.
        is_fair = ~(np.isnan(scores[..., 0]) & targets).any(axis=1)
        scores, targets = self._standardise(scores[is_fair]), targets[is_fair]
        classes, sample_weight = _shortlist(scores.mean(axis=2), targets)
        is_true = np.take_along_axis(targets, classes, axis=1)

        # A negative weight could only model a quirk of the folds, so these start at 0 or above.
        members = scores.shape[2]
        prior = np.repeat([PRIOR_TOTAL / members, 0.0], 2 * members)
        self.passes_: list[PooledRegression] = []
        for _ in range(2 if self.multilabel else 1):
            pairs = self._pairs(scores, classes, self._logits(scores, self.passes_))
            regression = PooledRegression(self.multilabel, targets.shape[1])
            self.passes_.append(regression.fit(pairs, is_true, sample_weight, prior))
        return self

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(self._logits(self._standardise(scores), self.passes_))

    def member_shares(self) -> np.ndarray:
        """Each member's part of the weight on a class's own scores."""
        members = len(self.scales_)
        weights = self.passes_[-1].shared_weights_[: 2 * members].reshape(2, members).sum(axis=0)
        return weights / max(weights.sum(), 1e-12)

    def _fit_scales(self, scores: np.ndarray, targets: np.ndarray) -> None:
        known = scores[~np.isnan(scores[..., 0])]
        known = known if len(known) else np.zeros((1, scores.shape[2]), dtype=np.float32)
        # Zero goes where a member would hand out as many labels as there are.
        self.boundaries_ = np.quantile(known, 1 - targets.mean(), axis=0).astype(np.float32)
        spreads = known.std(axis=0, dtype=np.float64)
        self.scales_ = np.where(spreads > 1e-6, spreads, 1).astype(np.float32)

        sizes = targets.sum(axis=0)
        self.log_sizes_ = np.log(sizes) - np.log(sizes).mean()
        labels = sparse.csr_array(targets, dtype=np.float64)
        together = labels.T @ labels - sparse.diags_array(sizes, dtype=np.float64)
        # P(column's label | row's label), shrunk for small classes.
        self.implies_ = sparse.csr_array(together / (sizes[:, None] + 3))

    def _standardise(self, scores: np.ndarray) -> np.ndarray:
        return np.nan_to_num((scores - self.boundaries_) / self.scales_, copy=False, nan=UNSEEN)

    def _logits(self, scores: np.ndarray, passes: list[PooledRegression]) -> np.ndarray | None:
        if not passes:
            return None
        logits = np.empty(scores.shape[:2])
        step = PAIRS_AT_ONCE // scores.shape[1] + 1
        for start in range(0, len(scores), step):
            part = scores[start : start + step]
            classes = np.broadcast_to(np.arange(part.shape[1]), part.shape[:2])
            pairs = self._pairs(part, classes, self._logits(part, passes[:-1]))
            logits[start : start + step] = passes[-1].logits(pairs)
        return logits

    def _pairs(self, scores: np.ndarray, classes: np.ndarray, earlier: np.ndarray | None) -> Pairs:
        own = np.take_along_axis(scores, classes[..., None], axis=1).astype(np.float64)
        top_two = np.sort(scores, axis=1)[:, -2:]
        other = np.where(own == top_two[:, -1:], top_two[:, :1], top_two[:, -1:])
        log_size = self.log_sizes_[classes][..., None]
        # A score has one slope above its boundary and another below.
        shared = [own.clip(min=0), own.clip(max=0), -other.clip(min=0), -other.clip(max=0)]
        shared += [own * log_size / 2, log_size]
        if earlier is not None:
            shared.append(np.take_along_axis(self._support(earlier), classes[..., None], axis=1))
        return Pairs(classes, own, np.concatenate(shared, axis=2))

    def _support(self, logits: np.ndarray) -> np.ndarray:
        """For each label, the other labels' probabilities summed in four ways."""
        probabilities, implies = expit(logits), self.implies_
        links = implies, implies.T, (implies * implies.T).sqrt()
        others = probabilities.sum(axis=1, keepdims=True) - probabilities
        return np.stack([*(probabilities @ link for link in links), others], axis=2)


class BestMember(BaseEstimator):
    """A calibrated member that answers alone, in the combiner's place. Its scores are log-odds.

    With few labels, the combiner's own mistakes can cost more than the weaker members add.
    """

    def __init__(self, multilabel: bool, member: int, members: int) -> None:
        self.multilabel = multilabel
        self.member = member
        self.members = members

    def logits(self, scores: np.ndarray) -> np.ndarray:
        log_odds = np.nan_to_num(scores[..., self.member], nan=-30).astype(np.float64)
        return log_odds if self.multilabel else log_expit(log_odds)

    def member_shares(self) -> np.ndarray:
        return np.eye(self.members)[self.member]


def find_best_member(
    scores: np.ndarray,
    targets: np.ndarray,
    all_targets: np.ndarray,
    calibrated: list[bool],
    multilabel: bool,
) -> BestMember | None:
    """The best member, if it is calibrated and a combiner fails to beat it on unseen rows."""
    is_fair = ~(np.isnan(scores[..., 0]) & targets).any(axis=1)
    scores, targets = scores[is_fair], targets[is_fair]
    if not any(calibrated) or len(scores) < PARTS:
        return None
    likeliest = np.nan_to_num(scores, nan=-np.inf).argmax(axis=1)
    best = int(np.take_along_axis(targets, likeliest, axis=1).mean(axis=0).argmax())
    if not calibrated[best]:
        return None

    alone, combined = BestMember(multilabel, best, len(calibrated)), np.empty(targets.shape)
    part_of = np.arange(len(scores)) * PARTS // len(scores)
    for held in part_of == np.arange(PARTS)[:, None]:
        combiner = Combiner(multilabel).fit(scores[~held], targets[~held], all_targets)
        combined[held] = combiner.logits(scores[held])
    gains = _losses(alone.logits(scores), targets, multilabel) - _losses(
        combined, targets, multilabel
    )
    return None if gains.mean() > 2 * gains.std() / len(gains) ** 0.5 else alone


def _losses(logits: np.ndarray, targets: np.ndarray, multilabel: bool) -> np.ndarray:
    if multilabel:
        return -log_expit(np.where(targets, logits, -logits)).sum(axis=1)
    return -log_softmax(logits, axis=1)[targets]


def _shortlist(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each document's true and likely classes and a sample of the rest, and what each counts for.

    Most pairs are plainly negative, and reading them all would cost more than the members do.
    """
    classes = targets.shape[1]
    likely = max(LIKELY, targets.sum(axis=1).max(initial=0) + 1)
    ranked = np.argsort(np.where(targets, -np.inf, -scores), axis=1, kind="stable")
    if classes <= likely + SAMPLED:
        return ranked, np.ones(classes)
    sampled = np.random.default_rng(0).permuted(ranked[:, likely:], axis=1)[:, :SAMPLED]
    sample_weight = np.repeat([1, (classes - likely) / SAMPLED], [likely, SAMPLED])
    return np.hstack([ranked[:, :likely], sampled]), sample_weight
