"""The two-layer baselines, with smoothing chosen as carefully as the three-layer models'."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import MultinomialNB

from pipeline.models.base.linear_scores import LinearScores
from pipeline.models.bayes import gaussian, multinomial
from pipeline.models.bayes.base import BayesClassifier, Candidates, Choice
from pipeline.models.bayes.em import one_hot
from pipeline.models.bayes.sum_of_products import ThreeLayerBayes
from pipeline.models.footprint import Footprint, Shape, dense_weights


class TwoLayerClassifier(BayesClassifier):
    def __init__(self, alpha: float | str = "auto") -> None:
        self.alpha = alpha


class NaiveBayes(TwoLayerClassifier):
    """scikit-learn's MultinomialNB; "auto" chooses the pseudo-count `alpha` on validation data."""

    _takes_counts = True
    _auto: ClassVar[Candidates] = {"alpha": multinomial.ALPHAS}

    def _fit(self, X: sparse.csr_array, y: np.ndarray, settings: Choice) -> None:
        fitted = MultinomialNB(alpha=settings["alpha"]).fit(X, y)
        self.class_log_prior_ = fitted.class_log_prior_
        self.feature_log_prob_ = fitted.feature_log_prob_

    def _trials(
        self, X: sparse.csr_array, y: np.ndarray, held_out: sparse.csr_array, grid: Candidates
    ) -> Iterator[tuple[Choice, np.ndarray]]:
        """From one count, and with one probability for all the terms that a class lacks."""
        members = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
        counts, lengths = (members @ X).T.tocsr(), held_out.sum(axis=1)
        totals, log_priors = counts.sum(axis=0), np.log(members.sum(axis=1) / len(y))
        for alpha in grid["alpha"]:
            gains = (held_out @ (counts / alpha).log1p()).toarray()
            lacking = np.log(alpha / (totals + alpha * X.shape[1]))
            yield {"alpha": alpha}, gains + np.outer(lengths, lacking) + log_priors

    def _joint_log_likelihood(self, X: sparse.csr_array) -> np.ndarray:
        return X @ self.feature_log_prob_.T + self.class_log_prior_

    def footprint(self, shape: Shape) -> Footprint:
        return dense_weights(shape.terms * shape.classes, copies=6)

    def for_many_classes(self, multilabel: bool) -> BaseEstimator:
        """One hidden node is naive Bayes too, and stores only the terms that a class has."""
        return ThreeLayerBayes(1, self.alpha, shrinkage=0.0, random_state=0).for_many_classes(
            multilabel
        )

    def linear_form(self) -> LinearScores:
        return LinearScores.of(self.feature_log_prob_, self.class_log_prior_, logits=True)


class GaussianNaiveBayes(TwoLayerClassifier):
    """The model of scikit-learn's GaussianNB, whose `var_smoothing` is `alpha`, on sparse rows too.

    "auto" chooses `alpha` on validation data.
    """

    _auto: ClassVar[Candidates] = {"alpha": gaussian.ALPHAS}

    def footprint(self, shape: Shape) -> Footprint:
        return dense_weights(2 * shape.terms * shape.classes, copies=4)

    def _fit(self, X: sparse.csr_array, y: np.ndarray, settings: Choice) -> None:
        points = gaussian.Points.centred(X)
        membership = one_hot(y, y.max() + 1)
        self.origin_ = points.origin
        self.mean_, variance = points.moments(membership)
        self.variance_ = variance + settings["alpha"] * gaussian.variance_unit(X)
        self.class_log_prior_ = np.log(membership.mean(axis=0))

    def _trials(
        self, X: sparse.csr_array, y: np.ndarray, held_out: sparse.csr_array, grid: Candidates
    ) -> Iterator[tuple[Choice, np.ndarray]]:
        for alpha in grid["alpha"]:
            trial = type(self)()
            trial._fit(X, y, {"alpha": alpha})
            yield {"alpha": alpha}, trial._joint_log_likelihood(held_out)

    def _joint_log_likelihood(self, X: sparse.csr_array) -> np.ndarray:
        points = gaussian.Points(X, self.origin_)
        return points.log_density(self.mean_, self.variance_) + self.class_log_prior_
