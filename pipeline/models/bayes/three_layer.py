"""A hidden layer between class and features: one mixture per class, fitted by restarted EM."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from pipeline.models.base.parameters import SEED, Allowed, integer, interval, one_of
from pipeline.models.bayes.base import BayesClassifier, Candidates, Choice
from pipeline.models.bayes.em import Mixture, Nodes, Restart, run_em


class ThreeLayerClassifier(BayesClassifier):
    """A variant supplies the mixture that EM fits, and the likelihood under fitted nodes."""

    allowed: ClassVar[Allowed] = {
        **BayesClassifier.allowed,
        "n_hidden": [one_of("auto"), integer(1)],
        "em": [one_of("soft", "hard")],
        "n_init": [integer(1)],
        "max_iter": [integer(1)],
        "tol": [interval(0)],
        "random_state": [SEED],
    }

    def __init__(
        self,
        n_hidden: int | str = "auto",
        alpha: float | str = "auto",
        em: str = "soft",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.em = em
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @abstractmethod
    def _mixture(
        self, X: sparse.csr_array, rows: np.ndarray, n_nodes: int, alpha: float
    ) -> Mixture:
        """The EM problem of the class that has these rows of X."""

    @abstractmethod
    def _log_likelihoods(
        self, X: sparse.csr_array, nodes: Nodes, alphas: Sequence[float]
    ) -> list[np.ndarray]:
        """log P(F|c) of each row under one class's nodes, for each amount of smoothing."""

    def _fit(self, X: sparse.csr_array, y: np.ndarray, settings: Choice) -> None:
        runs = self._run_per_class(X, y, settings["n_hidden"], settings["alpha"])
        self.alpha_ = settings["alpha"]
        self.nodes_ = [run.nodes for run in runs]
        self.class_log_prior_ = _class_log_prior(y)
        self.n_iter_ = max(len(run.objectives) for run in runs)
        # A class that has converged keeps its last value.
        self.history_ = [
            {"objective": sum(run.objectives[: step + 1][-1] for run in runs) / len(y)}
            for step in range(self.n_iter_)
        ]
        if unfinished := sum(not run.converged for run in runs):
            warnings.warn(
                f"EM had not converged for {unfinished} of {len(runs)} classes after "
                f"{self.max_iter} iterations. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _run_per_class(
        self, X: sparse.csr_array, y: np.ndarray, n_hidden: int, alpha: float
    ) -> list[Restart]:
        return self.run_em_on(X, [np.flatnonzero(y == k) for k in np.unique(y)], n_hidden, alpha)

    def run_em_on(
        self, X: sparse.csr_array, members: list[np.ndarray], n_hidden: int, alpha: float
    ) -> list[Restart]:
        """For each class's rows, the restart that reaches the highest objective."""
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        best = []
        for label, rows in enumerate(members):
            n_nodes = min(n_hidden, _most_nodes(len(rows)))
            mixture = self._mixture(X, rows, n_nodes, alpha)
            random = np.random.default_rng([seed, label])
            restarts = (
                run_em(mixture, mixture.start(random), self.em == "hard", self.max_iter, self.tol)
                for _ in range(self.n_init if n_nodes > 1 else 1)
            )
            best.append(max(restarts, key=lambda run: run.objectives[-1]))
        return best

    def _trials(
        self, X: sparse.csr_array, y: np.ndarray, held_out: sparse.csr_array, grid: Candidates
    ) -> Iterator[tuple[Choice, np.ndarray]]:
        alphas = grid["alpha"]

        @lru_cache(maxsize=1)  # among small classes, the larger numbers of nodes come to the same
        def joints(n_hidden: int) -> np.ndarray:
            # Smoothing hardly changes which documents share a node, so one EM serves every alpha.
            runs = self._run_per_class(X, y, n_hidden, alphas[0])
            by_class = [self._log_likelihoods(held_out, run.nodes, alphas) for run in runs]
            return np.stack(by_class, axis=-1) + _class_log_prior(y)

        for n_hidden in grid["n_hidden"]:
            usable = min(n_hidden, _most_nodes(np.bincount(y).max()))
            for alpha, joint in zip(alphas, joints(usable), strict=True):
                yield {"n_hidden": n_hidden, "alpha": alpha}, joint

    def _joint_log_likelihood(self, X: sparse.csr_array) -> np.ndarray:
        by_class = [self._log_likelihoods(X, nodes, [self.alpha_])[0] for nodes in self.nodes_]
        return np.stack(by_class, axis=-1) + self.class_log_prior_


def _most_nodes(documents: int) -> int:
    """A small class cannot fill many nodes."""
    return math.ceil(math.sqrt(documents))


def _class_log_prior(y: np.ndarray) -> np.ndarray:
    return np.log(np.bincount(y) / len(y))
