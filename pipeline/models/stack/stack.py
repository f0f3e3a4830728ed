"""Several learners on several views of the text, combined on their out-of-fold scores."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, ClassVar, cast

import numpy as np
from scipy.special import expit, logsumexp, softmax
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pipeline.folds import blocks_of_neighbours, held_out, make_folds
from pipeline.groups import equal_keys, text_key
from pipeline.models.parameters import (
    SEED,
    Allowed,
    CheckedEstimator,
    check_before_fitting,
    whole,
)
from pipeline.models.protocol import Progress, abilities, no_progress
from pipeline.models.stack.combiner import Combiner
from pipeline.models.stack.default_members import default_members
from pipeline.models.stack.members import Members, learnable
from pipeline.models.stack.per_class import read_targets
from pipeline.models.stack.views import make_view

CERTAIN = 30.0  # the log-odds of a label that every training document has
ENOUGH_HELD_OUT = 6000  # documents; the combiner has few parameters
BATCH = 2000  # documents scored at once


class Stack(ClassifierMixin, CheckedEstimator):
    """A stacked ensemble that takes a list of texts, each with its title as the first line.

    `members` maps a name to {"estimator": a classifier, "input": the settings of its view}, or to
    a bare classifier, which gets tf-idf unless it takes text.
    """

    takes_text = fits_label_matrix = True
    allowed: ClassVar[Allowed] = {
        "members": [Mapping, None],
        "folds": [whole(2)],
        "n_jobs": [Integral, None],
        "random_state": [SEED],
    }

    def __init__(
        self,
        members: Mapping[str, Any] | None = None,
        folds: int = 5,
        n_jobs: int | None = 1,
        random_state: int | None = None,
    ) -> None:
        self.members = members
        self.folds = folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Iterable[str],
        y: Any,
        groups: np.ndarray | None = None,
        progress: Progress = no_progress,
    ) -> "Stack":
        """y holds a class per text, or is a 0/1 matrix of texts by labels."""
        self.check_parameters()
        texts = _as_texts(X)
        self.multilabel_, self.classes_, targets = read_targets(np.asarray(y))
        if len(texts) != len(targets):
            raise ValueError(f"There are {len(texts)} texts, but labels for {len(targets)}.")
        self.learned_, self.universal_ = learnable(targets), targets.all(axis=0)
        if not self.learned_.any():
            raise ValueError("Every document has the same labels. Give at least two classes.")
        self.always_labelled_ = bool(targets.any(axis=1).all() and not self.universal_.any())
        targets = targets[:, self.learned_]

        groups = _groups(texts, groups)
        # New documents will not share a date or an author with these, as neighbours often do.
        fold_of = make_folds(targets, groups, blocks_of_neighbours(self.folds))
        folds = held_out(fold_of, ENOUGH_HELD_OUT)
        self.members_ = Members(self.multilabel_, self.n_jobs or 1)
        scores = self.members_.fit_and_score_folds(
            self._seeded_members(), texts, targets, groups, folds, progress
        )
        truth = targets[np.concatenate([np.arange(0), *folds])]
        self.combiner_ = Combiner(self.multilabel_).fit(scores, truth, targets)

        shares = self.combiner_.member_shares().round(3).tolist()
        self.chosen_ = {f"share_{n}": s for n, s in zip(self.members_.names, shares, strict=True)}
        if self.multilabel_:
            self.threshold_ = _f1_threshold(expit(self.combiner_.logits(scores)), truth)
            self.chosen_["threshold"] = self.threshold_
        return self

    def decision_function(self, X: Iterable[str]) -> np.ndarray:
        """Each class's log-odds; with exactly two classes, the second's alone."""
        logits = self._logits(X)
        if self.multilabel_:
            return logits
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else _log_odds(logits)

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        logits = self._logits(X)
        return expit(logits) if self.multilabel_ else softmax(logits, axis=1)

    def predict(self, X: Iterable[str]) -> np.ndarray:
        return self.labels_from_scores(self.predict_proba(X))

    def labels_from_scores(self, probabilities: np.ndarray) -> np.ndarray:
        """What `predict` returns, from the result of `predict_proba`."""
        likeliest = probabilities.argmax(axis=1)
        if not self.multilabel_:
            return self.classes_[likeliest]
        labels = probabilities > self.threshold_
        labels[np.arange(len(labels)), likeliest] |= self.always_labelled_
        return labels.astype(np.int64)

    def check_parameters(self) -> None:
        super().check_parameters()
        if not self._members():
            raise ValueError("The stack has no members. Keep at least one that is not null.")
        for name, member in self._members().items():
            try:
                _check_member(member)
            except ValueError as error:
                raise ValueError(f"members.{name}: {error}") from None

    def _members(self) -> dict[str, Any]:
        members = default_members() if self.members is None else self.members
        return {
            name: member if isinstance(member, Mapping) else _with_input(member)
            for name, member in members.items()
            if member is not None
        }

    def _seeded_members(self) -> dict[str, Any]:
        """The stack's seed goes to every member, and part of one, that has none of its own."""
        seeded = {}
        for name, member in self._members().items():
            seeds = {
                key: self.random_state
                for key, value in member["estimator"].get_params().items()
                if key.rpartition("__")[2] == "random_state" and value is None
            }
            seeded[name] = {**member, "estimator": clone(member["estimator"]).set_params(**seeds)}
        return seeded

    def _logits(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        texts = _as_texts(X)
        logits = np.tile(np.where(self.universal_, CERTAIN, -CERTAIN), (len(texts), 1))
        for start in range(0, len(texts), BATCH):
            scores = self.members_.scores(texts[start : start + BATCH])
            logits[start : start + BATCH, self.learned_] = self.combiner_.logits(scores)
        return logits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags


def _as_texts(X: Iterable[str]) -> list[str]:
    texts = [None] if isinstance(X, str) else list(X)
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("The stack takes a list of texts. For numeric features use another model.")
    return cast(list[str], texts)


def _groups(texts: list[str], given: np.ndarray | None) -> np.ndarray:
    """Blank texts count as copies of one another too."""
    if given is not None and len(given) != len(texts):
        raise ValueError(f"There are {len(texts)} texts, but groups for {len(given)}.")
    keys = list(map(text_key, texts))
    groups = equal_keys(keys) if given is None else np.array(given)
    blank = np.flatnonzero([not key for key in keys])
    groups[np.isin(groups, groups[blank])] = groups[blank[:1]]
    return groups


def _with_input(estimator: Any) -> dict[str, Any]:
    takes_text = abilities(estimator).takes_text
    return {"estimator": estimator, "input": {"weighting": "documents"} if takes_text else {}}


def _check_member(member: Mapping[str, Any]) -> None:
    if set(member) != {"estimator", "input"}:
        raise ValueError("a member needs `_target_` in YAML, or `estimator` and `input` in Python.")
    make_view(member["input"])
    estimator = member["estimator"]
    if not abilities(estimator).gives_scores:
        raise ValueError("a member needs `decision_function` or `predict_proba`.")
    check_before_fitting(estimator)


def _f1_threshold(probabilities: np.ndarray, targets: np.ndarray) -> float:
    """With calibrated probabilities, the cut that maximises F1 is half of that best F1."""
    if not targets.any():
        return 0.5
    hits = np.cumsum(targets.ravel()[np.argsort(-probabilities.ravel(), kind="stable")])
    return round(float((hits / (np.arange(1, len(hits) + 1) + hits[-1])).max()), 4)


def _log_odds(logits: np.ndarray) -> np.ndarray:
    """log p − log(1 − p) for the softmax p, exact even where p rounds to 1."""
    is_best = np.arange(logits.shape[1]) == logits.argmax(axis=1, keepdims=True)
    log_p = logits - logsumexp(logits, axis=1, keepdims=True)
    others = np.where(is_best, -np.inf, log_p)
    return log_p - np.where(
        is_best, logsumexp(others, axis=1, keepdims=True), np.log1p(-np.exp(others))
    )
