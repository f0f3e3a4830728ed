"""The stack's first level: any classifiers, each on its own view of the texts."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone

from pipeline.models.base.columns import beside_columns
from pipeline.models.base.estimator import learnable
from pipeline.models.base.protocol import (
    FitContext,
    Progress,
    abilities,
    best_params,
    count_rows,
    for_classes,
)
from pipeline.models.base.scores import margins_of
from pipeline.models.one_vs_rest import OneVsRest
from pipeline.models.stack.views import make_view
from pipeline.splitting.folds import Split
from pipeline.utils.processes import count_cores
from pipeline.utils.shared_work import shared

FEWEST_FOR_THREADS = 100  # texts


class Members(BaseEstimator):
    """The fitted members. Those with equal `input` settings share one view."""

    def __init__(self, multilabel: bool, n_jobs: int = 1) -> None:
        self.multilabel = multilabel
        self.n_jobs = n_jobs

    def fit_and_score_folds(
        self,
        members: Mapping[str, Any],
        texts: list[str],
        targets: np.ndarray,
        context: FitContext,
        splits: list[Split],
        progress: Progress,
    ) -> np.ndarray:
        """Fit on everything, and return the folds' scores from copies that did not see them."""
        self.views_: list[Any] = []
        self.fitted_: list[dict[str, Member]] = []  # for each view
        held_out: list[np.ndarray] = []
        inputs = [dict(member["input"]) for member in members.values()]
        for settings in (each for i, each in enumerate(inputs) if each not in inputs[:i]):
            progress(len(held_out), len(members), "members")
            own = {name: it for name, it in members.items() if dict(it["input"]) == settings}
            view, fitted, scores = self._fit_view(own, texts, targets, context, splits, progress)
            self.views_.append(view)
            self.fitted_.append(fitted)
            held_out += scores
        return np.stack(held_out, axis=2)

    def scores(self, texts: list[str]) -> np.ndarray:
        """Of shape (documents, classes, members), with the members in the order of `names`."""

        def score(view: Any, members: dict[str, Member]) -> list[np.ndarray]:
            X = beside_columns(view.transform(texts), texts)
            return [member.scores(X) for member in members.values()]

        side_by_side = len(texts) >= FEWEST_FOR_THREADS
        with ThreadPoolExecutor(min(count_cores(self.n_jobs), count_cores(-1))) as threads:
            pairs = list(zip(self.views_, self.fitted_, strict=True))
            started = [
                threads.submit(score, *pair) if side_by_side and _thread_safe(pair[1]) else None
                for pair in pairs
            ]
            scores = [
                work.result() if work else score(*pair)
                for work, pair in zip(started, pairs, strict=True)
            ]
        return np.stack(list(chain.from_iterable(scores)), axis=2)

    @property
    def names(self) -> list[str]:
        return [name for members in self.fitted_ for name in members]

    def chosen(self) -> dict[str, Any]:
        """What each member and its view chose for themselves, by paths such as `NAME__input__KEY`.

        A member that is fitted once per label has no one choice, and is left out.
        """
        chosen: dict[str, Any] = {}
        for view, members in zip(self.views_, self.fitted_, strict=True):
            of_view = {f"input__{key}": value for key, value in best_params(view).items()}
            for name, member in members.items():
                is_one = not isinstance(member.estimator_, OneVsRest | None)
                own = best_params(member.estimator_) if is_one else {}
                chosen |= {f"{name}__{path}": value for path, value in (own | of_view).items()}
        return chosen

    def _fit_view(
        self,
        members: Mapping[str, Any],
        texts: list[str],
        targets: np.ndarray,
        context: FitContext,
        splits: list[Split],
        progress: Progress,
    ) -> tuple[Any, dict[str, "Member"], list[np.ndarray]]:
        """The members that have one `input`. Another stack of the sweep may have the same."""

        def fit() -> tuple[Any, dict[str, Member], list[np.ndarray]]:
            view = make_view(next(iter(members.values()))["input"], self.n_jobs)
            offered = replace(context, progress=progress).arguments_for(view.fit_transform)
            X = beside_columns(view.fit_transform(texts, targets, **offered), texts)
            data = texts if view.uses_labels else None, X, targets, context, splits
            fitted, scores = zip(
                *(self._cross_fit(it, *data) for it in members.values()), strict=True
            )
            return view, dict(zip(members, fitted, strict=True)), list(scores)

        return shared(
            fit, members, texts, targets, context.groups, context.times, splits, self.multilabel
        )

    def _cross_fit(
        self,
        member: Mapping[str, Any],
        texts: list[str] | None,
        X: Any,
        targets: np.ndarray,
        context: FitContext,
        splits: list[Split],
    ) -> tuple["Member", np.ndarray]:
        """`texts` is given if the view learns from labels, so that each fold needs its own."""
        # Folds run side by side where threads are safe. Otherwise one-vs-rest spreads the classes.
        is_safe = abilities(member["estimator"]).thread_safe
        fold_jobs, class_jobs = (self.n_jobs, 1) if is_safe else (1, self.n_jobs)

        def fit(X: Any, targets: np.ndarray, context: FitContext) -> Member:
            return Member(self.multilabel).fit(member["estimator"], X, targets, context, class_jobs)

        def score_fold(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            if texts is None:
                X_train, X_test = _take(X, train), _take(X, test)
            else:
                view = make_view(member["input"])
                seen, unseen = _take(texts, train), _take(texts, test)
                X_train = beside_columns(view.fit_transform(seen, targets[train]), seen)
                X_test = beside_columns(view.transform(unseen), unseen)
            return fit(X_train, targets[train], context.rows(train)).scores(X_test)

        tasks = [delayed(fit)(X, targets, context), *(delayed(score_fold)(*it) for it in splits)]
        fitted, *scores = Parallel(fold_jobs, backend="threading")(tasks)
        return fitted, np.vstack([np.empty((0, targets.shape[1]), np.float32), *scores])


class Member(BaseEstimator):
    """A copy of an estimator, fitted to the classes that its documents can teach."""

    def __init__(self, multilabel: bool) -> None:
        self.multilabel = multilabel

    def fit(
        self, estimator: Any, X: Any, targets: np.ndarray, context: FitContext, n_jobs: int
    ) -> "Member":
        self.learned_ = learnable(targets)
        self.estimator_ = None
        if self.learned_.any():
            self.estimator_ = for_classes(
                clone(estimator), targets.shape[1], self.multilabel, n_jobs
            )
            if self.multilabel and not abilities(self.estimator_).fits_label_matrix:
                self.estimator_ = OneVsRest(self.estimator_, n_jobs)
            y = targets[:, self.learned_]
            y = y.astype(np.int8) if self.multilabel else y.argmax(axis=1)
            context.fit(self.estimator_, X, y)
        return self

    def scores(self, X: Any) -> np.ndarray:
        """Margins of shape (documents, classes), with NaN for a class that was not learned."""
        scores = np.full((count_rows(X), len(self.learned_)), np.nan, dtype=np.float32)
        if self.estimator_ is not None:
            scores[:, self.learned_] = margins_of(self.estimator_, X).clip(-1e9, 1e9)
        return scores


def _thread_safe(members: dict[str, Member]) -> bool:
    return all(abilities(member.estimator_).thread_safe for member in members.values())


def _take(X: Any, rows: np.ndarray) -> Any:
    return [X[row] for row in rows] if isinstance(X, list) else X[rows]
