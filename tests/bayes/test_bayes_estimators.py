"""The scikit-learn contract, and how `auto` chooses settings."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipeline.models import (
    GaussianNaiveBayes,
    GaussianThreeLayerBayes,
    NaiveBayes,
    ProductOfSumsBayes,
    ThreeLayerBayes,
)
from pipeline.models.bayes.multinomial import ALPHAS
from pipeline.splitting.folds import make_folds, runs_of_neighbours

MODELS = [
    NaiveBayes(),
    GaussianNaiveBayes(),
    ThreeLayerBayes(random_state=0),
    ProductOfSumsBayes(random_state=0),
    GaussianThreeLayerBayes(random_state=0),
]
models = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def noisy_xor():
    corners = np.tile([[0, 0], [1, 1], [0, 1], [1, 0]], (30, 1))
    return np.random.default_rng(0).poisson(3 + 40 * corners), np.tile([0, 0, 1, 1], 30)


# One search keeps `auto` under test; a search in every model would take minutes.
@parametrize_with_checks(
    [
        NaiveBayes(),
        GaussianNaiveBayes(alpha=1e-3),
        ThreeLayerBayes(n_hidden=2, alpha=0.1),
        ProductOfSumsBayes(n_hidden=2, alpha=0.1),
        GaussianThreeLayerBayes(n_hidden=2, alpha=1e-3),
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@models
def test_auto_refits_on_every_row_with_what_it_chose(model):
    X, y = noisy_xor()
    auto = clone(model).fit(X, y)
    fixed = clone(model).set_params(**auto.chosen_).fit(sparse.csc_array(X), y)
    assert fixed.chosen_ == {}
    assert_array_equal(auto.predict_log_odds(X), fixed.predict_log_odds(X))


@models
def test_a_row_scores_the_same_alone_as_in_a_batch(model):
    X, y = noisy_xor()
    model = clone(model).fit(X, y)
    alone = [model.predict_log_odds(X[[row]])[0] for row in range(8)]
    assert_array_equal(alone, model.predict_log_odds(X)[:8])


@models
@pytest.mark.filterwarnings("error")
def test_one_document_per_class_is_enough(model):
    assert clone(model).fit(np.eye(2), ["a", "b"]).predict(np.eye(2)).tolist() == ["a", "b"]


@pytest.mark.parametrize("seed", range(3))
def test_auto_alpha_is_the_best_by_cross_validation(seed):
    random = np.random.default_rng(seed)
    y = random.choice(3, size=200, p=[0.7, 0.2, 0.1])
    X = random.poisson(random.uniform(0.05, 0.2, size=(3, 60))[y])
    folds = PredefinedSplit(make_folds(y, np.arange(200), runs_of_neighbours()))
    best = max(
        ALPHAS, key=lambda a: np.sum(cross_val_predict(MultinomialNB(alpha=a), X, y, cv=folds) == y)
    )
    assert NaiveBayes().fit(X, y).chosen_ == {"alpha": best}


def test_auto_adds_hidden_nodes_only_where_they_help():
    X, y = noisy_xor()
    assert ThreeLayerBayes(random_state=0).fit(X, y).chosen_["n_hidden"] > 1
    X, y = np.tile([[9, 1], [1, 9]], (20, 1)), np.tile([0, 1], 20)
    assert ThreeLayerBayes(alpha=1.0, random_state=0).fit(X, y).chosen_ == {"n_hidden": 1}


@pytest.mark.parametrize(
    "setting",
    [{"alpha": 0}, {"alpha": "best"}, {"n_hidden": 0}, {"em": "gibbs"}, {"shrinkage": 1}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ThreeLayerBayes(**setting).fit(*noisy_xor())
