import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import mutual_info_score
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipeline.models.base import per_class
from pipeline.models.stack import (
    BoostedTerms,
    RadialRidge,
    WeightedSVM,
    boosting,
    radial_ridge,
    weighted_svm,
)
from pipeline.models.stack.boosted_terms import information_gain


@parametrize_with_checks(
    [WeightedSVM(), RadialRidge(), BoostedTerms(n_trees=40, learning_rate=0.5)]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def term_matrix(rows=300, terms=30, seed=0):
    present = np.random.default_rng(seed).random((rows, terms)) < 0.3
    return present.astype(np.float32)


@pytest.mark.parametrize(("power", "balance"), [(0, 0), (1, 0), (0.5, 1)])
def test_svm_is_liblinear_on_rescaled_terms(power, balance, monkeypatch):
    monkeypatch.setattr(per_class, "TOLERANCE", 1e-4)
    monkeypatch.setattr(per_class, "NEGLIGIBLE_WEIGHT", 0)
    X = term_matrix() / 3
    y = X[:, :4].sum(axis=1) + np.random.default_rng(1).normal(0, 0.2, len(X)) > 0.7

    inside, outside = (X[y] > 0).sum(axis=0), (X[~y] > 0).sum(axis=0)
    share = (inside.sum() + 1) / ((X > 0).sum() + 2)
    ratio = np.log((inside + 2 * share) / share) - np.log((outside + 2 - 2 * share) / (1 - share))
    scaled = X * np.abs(ratio).clip(min=weighted_svm.MIN_RATIO) ** power
    scaled *= np.linalg.norm(X) / np.linalg.norm(scaled)
    costs = {True: ((~y).sum() / y.sum()) ** balance, False: 1}
    reference = LinearSVC(C=0.5, class_weight=costs, tol=1e-8, dual=False).fit(scaled, y)

    ours = WeightedSVM(C=0.5, bayes_power=power, balance=balance).fit(sparse.csr_array(X), y)
    np.testing.assert_allclose(
        ours.decision_function(X), reference.decision_function(scaled), atol=5e-3
    )


def test_sparse_rounds_keep_the_planted_terms_and_drop_most_others():
    X = term_matrix(terms=200) / 8
    y = X[:, :3].any(axis=1)
    plain, thinned = (WeightedSVM(sparse_rounds=n).fit(X, y).weights_.toarray() for n in (0, 3))
    assert thinned[:3].all()
    assert np.count_nonzero(thinned) < np.count_nonzero(plain) / 4


def test_information_gain_is_mutual_information():
    X = term_matrix(terms=5)
    y = (X[:, 0] + X[:, 1]) > 0
    gains = information_gain(X[y].sum(axis=0), X[~y].sum(axis=0), y.sum(), (~y).sum()) / len(y)
    expected = np.array([mutual_info_score(y, column > 0) for column in X.T])
    np.testing.assert_allclose(gains - gains[0], expected - expected[0], atol=1e-9)


def test_first_tree_is_the_regression_tree_with_newton_leaves():
    X = term_matrix(rows=3000, terms=6)
    y = np.random.default_rng(1).random(len(X)) < expit(X[:, :3] @ [3, -2, 1])
    rows, cuts = sparse.csr_array(X), np.zeros((1, 6), dtype=np.float32)
    tree = boosting.boost(
        *(rows.indptr, rows.indices, rows.data, np.ascontiguousarray(X.T)),
        *(y, np.ones(len(y)), 0.0, cuts, 4, 1.0, np.random.default_rng(0)),
    )
    leaf = DecisionTreeRegressor(max_leaf_nodes=4).fit(X, y).apply(X)
    steps = np.bincount(leaf, y - 0.5) / (np.bincount(leaf) / 4 + boosting.PENALTY)
    boosting.add_scores(np.ascontiguousarray(X.T), *tree, totals := np.zeros(len(X)))
    np.testing.assert_allclose(totals, steps[leaf], rtol=1e-5)


def test_trees_learn_a_rule_that_no_line_can():
    X, new = term_matrix(terms=10), term_matrix(terms=10, seed=1)
    y, expected = ((terms[:, 0] != terms[:, 1]) for terms in (X, new))
    assert BoostedTerms(random_state=0).fit(X, y).score(new, expected) > 0.97
    assert WeightedSVM().fit(X, y).score(new, expected) < 0.95  # a line misses "both": 9%


@pytest.mark.parametrize("learner", [WeightedSVM(), BoostedTerms(random_state=0)])
def test_labels_that_no_document_or_every_document_has(learner):
    X = term_matrix()
    y = np.column_stack([X[:, 0], np.zeros(len(X)), np.ones(len(X))]).astype(int)
    np.testing.assert_array_equal(learner.fit(X, y).predict(X), y)


def test_radial_ridge_averages_exact_fits_of_its_shards(monkeypatch):
    monkeypatch.setattr(radial_ridge, "SHARD", 20)
    X, new = term_matrix(rows=40, terms=6), term_matrix(rows=5, terms=6, seed=1)
    signs = 2 * X[:, 0] - 1

    def kernel(a, b):
        return np.exp(-0.5 * ((a[:, None] - b) ** 2).sum(axis=2))

    def exact_fit(X, residuals):
        return kernel(new, X) @ np.linalg.solve(kernel(X, X) + 0.1 * np.eye(20), residuals)

    shards = [exact_fit(X[start::2], signs[start::2] - signs.mean()) for start in (0, 1)]
    scores = RadialRidge().fit(X, signs).decision_function(new)
    np.testing.assert_allclose(scores, np.mean(shards, axis=0) + signs.mean(), atol=1e-5)
