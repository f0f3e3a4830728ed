"""Several learners on several views of the text, combined on their out-of-fold scores."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from numbers import Integral
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit
from sklearn.base import clone

from pipeline.evaluation.thresholds import calibrated_threshold
from pipeline.models.base.logit_classifier import LogitClassifier
from pipeline.models.base.parameters import SEED, Allowed, check_before_fitting, integer
from pipeline.models.base.protocol import FitContext, Progress, abilities, no_progress
from pipeline.models.footprint import Footprint, Shape
from pipeline.models.stack.combiner import Combiner, find_best_member
from pipeline.models.stack.members import Members
from pipeline.models.stack.ngram_view import MAX_ENTRIES, MAX_WEIGHTS, PART_SIZE
from pipeline.models.stack.views import make_view
from pipeline.splitting.folds import blocks_of_neighbours, divide
from pipeline.splitting.groups import equal_keys, text_code
from pipeline.utils.sources import CONF

ENOUGH_HELD_OUT = 6000  # documents; the combiner has few parameters
MOSTLY = 0.9


class Stack(LogitClassifier):
    """A stacked ensemble that takes a list of texts, each with its title as the first line.

    `members` maps a name to {"estimator": a classifier, "input": the settings of its view}, or to
    a bare classifier, which gets tf-idf unless it takes text. `set_params` reaches them by
    paths such as `members__words__C` and `members__words__input__lead`.
    """

    takes_columns = True
    allowed: ClassVar[Allowed] = {
        "members": [Mapping, None],
        "folds": [integer(2)],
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
        times: np.ndarray | None = None,
    ) -> "Stack":
        """y holds a class per text, or is a 0/1 matrix of texts by labels."""
        texts, targets = self._training_data(X, y)

        groups = _groups(texts, groups)
        # New documents will not share a date or an author with these, as neighbours often do.
        splits = divide(targets, groups, blocks_of_neighbours(self.folds), ENOUGH_HELD_OUT, times)
        self.members_ = Members(self.multilabel_, self.n_jobs or 1)
        scores = self.members_.fit_and_score_folds(
            _worth_fitting(self._seeded_members(), texts),
            texts,
            targets,
            FitContext(groups, times=times),
            splits,
            progress,
        )
        truth = np.vstack([targets[:0], *(targets[test] for _, test in splits)])
        members = (self._members()[name]["estimator"] for name in self.members_.names)
        calibrated = [isinstance(member, LogitClassifier) for member in members]
        alone = find_best_member(scores, truth, targets, calibrated, self.multilabel_)
        self.combiner_ = alone or Combiner(self.multilabel_).fit(scores, truth, targets)

        shares = self.combiner_.member_shares().round(3).tolist()
        share_of = dict(zip(self.members_.names, shares, strict=True))
        self.chosen_ = {f"share_{name}": share_of.get(name, 0.0) for name in self._members()}
        for view in self.members_.views_:
            self.chosen_ |= abilities(view).chosen_
        if self.multilabel_:
            self.threshold_ = calibrated_threshold(truth, expit(self.combiner_.logits(scores)))
            self.chosen_["threshold"] = self.threshold_
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        if deep and isinstance(self.members, Mapping | None):
            for name, member in self._members().items():
                if hasattr(member.get("estimator"), "get_params") and "input" in member:
                    own = member["estimator"].get_params()
                    own |= {f"input__{key}": value for key, value in member["input"].items()}
                    params |= {f"members__{name}__{path}": value for path, value in own.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        nested = {path: params.pop(path) for path in list(params) if path.startswith("members__")}
        super().set_params(**params)
        for path, value in nested.items():
            members = self._members()
            name, _, key = path.removeprefix("members__").partition("__")
            if name not in members:
                raise ValueError(f"{path} names no member. Choose one of {', '.join(members)}.")
            self.members = members | {name: _changed(members[name], key, value)}
        return self

    def chosen_in_parts(self) -> dict[str, Any]:
        chosen = self.members_.chosen() if hasattr(self, "members_") else {}
        best, given = {f"members__{path}": it for path, it in chosen.items()}, self.get_params()
        # A stand-in for many classes may have parameters that its member lacks.
        return {path: it for path, it in best.items() if "__input__" in path or path in given}

    def check_parameters(self) -> None:
        super().check_parameters()
        if not self._members():
            raise ValueError("The stack has no members. Keep at least one that is not null.")
        for name, member in self._members().items():
            try:
                _check_member(member)
            except ValueError as error:
                raise ValueError(f"members.{name}: {error}") from None

    def footprint(self, shape: Shape) -> Footprint:
        """Views and weights are capped, so what grows without end is rows times classes."""
        members, entries = len(self._members()), min(4 * shape.entries, MAX_ENTRIES)
        stored = members * min(8.0 * shape.classes * entries / 100, 8.0 * MAX_WEIGHTS)
        scores = 20 * members * min(shape.rows, 2 * ENOUGH_HELD_OUT) + 8 * shape.rows
        return Footprint(2 * stored + 20 * entries + scores * shape.classes, stored)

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

    @property
    def text_vectors(self) -> Callable[[list[str]], np.ndarray] | None:
        views = self.members_.views_ if hasattr(self, "members_") else []
        return next(filter(None, (abilities(view).text_vectors for view in views)), None)

    def _logits(self, X: list[str]) -> np.ndarray:
        return self.combiner_.logits(self.members_.scores(X))


def default_members() -> dict[str, dict[str, Any]]:
    """The members of `Stack()`, which are those of `model=stack`."""
    members = {}
    for name, config in _configured_members().items():
        params = {key: value for key, value in config.items() if key not in ("_target_", "input")}
        estimator = resolve_name(config["_target_"])(**params)
        members[name] = {"estimator": estimator, "input": dict(config["input"])}
    return members


@cache
def _configured_members() -> dict[str, dict[str, Any]]:
    from yaml import safe_load

    return safe_load((CONF / "model/stack.yaml").read_bytes())["members"]


def _worth_fitting(members: dict[str, Any], texts: list[str]) -> dict[str, Any]:
    """A short text has no closing of its own, and other members already read the whole of it."""
    is_short = np.mean([len(text) <= PART_SIZE for text in texts]) >= MOSTLY
    others = {name: it for name, it in members.items() if it["input"].get("part") != "closing"}
    reads_whole = any(it["input"].get("part", "all") == "all" for it in others.values())
    return others if is_short and reads_whole else members


def _groups(texts: list[str], given: np.ndarray | None) -> np.ndarray:
    """Blank texts count as copies of one another too."""
    if given is not None and len(given) != len(texts):
        raise ValueError(f"There are {len(texts)} texts, but groups for {len(given)}.")
    keys = list(map(text_code, texts))
    groups = equal_keys(keys) if given is None else np.array(given)
    blank = np.flatnonzero([not key for key in keys])
    groups[np.isin(groups, groups[blank])] = groups[blank[:1]]
    return groups


def _changed(member: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    """A copy, since members may share their `input` or their estimator."""
    if path.startswith("input__"):
        return {**member, "input": {**member["input"], path.removeprefix("input__"): value}}
    return {**member, "estimator": clone(member["estimator"]).set_params(**{path: value})}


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
