"""The talk's claims, each against scikit-learn or the plain formula."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from pipeline.corpora.shapes import OUTLINES, generate_shape
from pipeline.models import (
    GaussianNaiveBayes,
    GaussianThreeLayerBayes,
    NaiveBayes,
    ProductOfSumsBayes,
    ThreeLayerBayes,
)
from pipeline.models.bayes.product_of_sums import TokenMixture, term_and_node_probabilities

both_ems = pytest.mark.parametrize("em", ["soft", "hard"])
seeds = pytest.mark.parametrize("seed", range(4))

#                   The United States and Nations
POLITICS = np.array([[1, 1, 1, 1, 0], [1, 1, 0, 0, 1]])


def random_counts(seed):
    """Three unequal classes; some documents are empty and some terms miss a class."""
    random = np.random.default_rng(seed)
    X = random.poisson(random.gamma(0.3, size=30) * random.uniform(0, 2, size=(90, 1)))
    X[::17] = 0
    return X, np.repeat([0, 1, 2], [55, 30, 5])


@seeds
@both_ems
@pytest.mark.parametrize("n_hidden", [1, 2, 5])
def test_product_of_sums_is_naive_bayes(seed, em, n_hidden):
    X, y = random_counts(seed)
    model = ProductOfSumsBayes(n_hidden, alpha=0.3, em=em, random_state=seed).fit(X, y)
    assert_allclose(model.predict_proba(X), MultinomialNB(alpha=0.3).fit(X, y).predict_proba(X))


@both_ems
def test_product_of_sums_learns_two_sevenths_for_the(em):
    X, y = np.vstack([POLITICS, [0, 0, 1, 0, 1]]), ["politics", "politics", "sport"]
    model = ProductOfSumsBayes(n_hidden=2, alpha=1e-10, em=em, random_state=0).fit(X, y)
    the = np.exp(model.predict_joint_log_proba([[1, 0, 0, 0, 0]]) - model.class_log_prior_)
    assert len(model.nodes_[0]["share"]) == 2
    assert the[0, 0] == pytest.approx(2 / 7)


@pytest.mark.parametrize(
    ("sentence_to_node", "tokens"),
    [
        ([[1, 0], [0, 1]], [4, 3]),
        ([[0, 1], [0, 1]], [0, 7]),
        ([[0.8, 0.2], [0.2, 0.8]], [3.8, 3.2]),
    ],
)
def test_the_talks_three_worked_examples(sentence_to_node, tokens):
    mixture = TokenMixture(sparse.csr_array(POLITICS), n_nodes=2, alpha=1e-12)
    nodes = mixture.maximize(POLITICS.T @ sentence_to_node / POLITICS.sum(axis=0)[:, None])
    joint, _ = term_and_node_probabilities(nodes["counts"], 1e-12, vocabulary_size=5)
    assert_allclose(joint.sum(axis=0), np.divide(tokens, 7), atol=1e-9)
    assert joint[0].sum() == pytest.approx(2 / 7)


@seeds
@both_ems
@pytest.mark.parametrize("shrinkage", [0, 0.5])
def test_sum_of_products_with_one_node_is_naive_bayes(seed, em, shrinkage):
    X, y = random_counts(seed)
    model = ThreeLayerBayes(1, alpha=0.3, shrinkage=shrinkage, em=em).fit(X, y)
    assert_allclose(model.predict_proba(X), MultinomialNB(alpha=0.3).fit(X, y).predict_proba(X))


@seeds
def test_sum_of_products_and_its_objective_follow_the_plain_formulas(seed):
    X, y = random_counts(seed)
    alpha, shrinkage = 0.2, 0.4
    model = ThreeLayerBayes(3, alpha, shrinkage, random_state=seed).fit(X, y)

    objective = 0
    for label, nodes in enumerate(model.nodes_):
        counts = np.zeros((X.shape[1], 3))
        counts[nodes["terms"]] = nodes["counts"].toarray()
        pseudo_counts = alpha + shrinkage / (1 - shrinkage) / 3 * (X[y == label].sum(0) + alpha)
        counts += pseudo_counts[:, None]
        term_given_node = counts / counts.sum(axis=0)
        likelihood = np.prod(term_given_node ** X[:, :, None], axis=1) @ nodes["share"]
        joint = np.exp(model.predict_joint_log_proba(X)[:, label])
        assert_allclose(joint, likelihood * np.mean(y == label), rtol=1e-6)
        objective += np.log(likelihood[y == label]).sum()
        objective += np.sum(pseudo_counts @ np.log(term_given_node))
    assert model.history_[-1]["objective"] == pytest.approx(objective / len(y))


@both_ems
@pytest.mark.parametrize("copies", [1, 25])
def test_sum_of_products_separates_the_xor_that_linear_models_cannot(em, copies):
    X = np.tile(2 + 20 * np.array([[0, 0], [1, 1], [0, 1], [1, 0]]), (copies, 1))
    y = np.tile([0, 0, 1, 1], copies)
    settings = {"n_hidden": 2, "alpha": 0.1, "em": em, "random_state": 0}
    assert ThreeLayerBayes(**settings).fit(X, y).score(X, y) == 1
    assert ProductOfSumsBayes(**settings).fit(X, y).score(X, y) <= 0.75
    assert MultinomialNB().fit(X, y).score(X, y) <= 0.75


def test_a_100_000_word_document_does_not_underflow():
    X, y = random_counts(0)
    long = np.random.default_rng(0).multinomial(100_000, X[y == 1].sum(0) / X[y == 1].sum())
    X, y = np.vstack([X, long]), np.append(y, 1)
    for family in (ThreeLayerBayes, ProductOfSumsBayes, NaiveBayes):
        model = family(alpha=0.1).fit(X, y)
        assert_allclose(model.predict_proba([long]), [[0, 1, 0]], atol=1e-9)
        once, twice = model.predict_log_odds([long, 2 * long])[:, 1]
        assert 100 < once < twice < np.inf


def test_log_odds_are_each_class_against_the_rest():
    X, y = random_counts(1)
    joint = MultinomialNB().fit(X, y).predict_joint_log_proba(50 * X)
    odds = [joint[:, c] - logsumexp(np.delete(joint, c, axis=1), axis=1) for c in range(3)]
    assert_allclose(NaiveBayes(1.0).fit(X, y).predict_log_odds(50 * X), np.transpose(odds))


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize(
    "model", [GaussianNaiveBayes(0.01), GaussianThreeLayerBayes(n_hidden=1, alpha=0.01)]
)
def test_one_gaussian_per_class_is_scikit_learns_gaussian_nb(model, offset):
    counts, y = random_counts(2)
    X = np.column_stack([counts, offset + y + np.random.default_rng(0).normal(size=len(y))])
    expected = GaussianNB(var_smoothing=0.01).fit(X, y).predict_joint_log_proba(X)
    rows = sparse.csr_array(X)
    assert_allclose(model.fit(rows, y).predict_joint_log_proba(rows), expected, rtol=1e-6)


def test_gaussian_mixture_follows_the_plain_formula():
    X, y = np.random.default_rng(0).normal(size=(80, 3)), np.arange(80) % 2
    model = GaussianThreeLayerBayes(3, alpha=0.1, random_state=0).fit(X, y)
    likelihoods = []
    for nodes in model.nodes_:
        spread = np.sqrt(nodes["variance"] + 0.1 * X.var(axis=0).max())
        densities = norm.pdf(X[:, :, None], nodes["mean"], spread)
        likelihoods.append(densities.prod(axis=1) @ nodes["share"])
    assert_allclose(model.predict_proba(X), softmax(np.log(likelihoods).T, axis=1))


@pytest.mark.slow
@pytest.mark.parametrize("shape", OUTLINES)
def test_hidden_nodes_learn_the_shapes_that_one_gaussian_cannot(shape):
    points = [point for point in generate_shape(shape).documents if point.side == "train"]
    X, y = np.array([p.features for p in points]), np.array([p.labels[0] for p in points])
    fit, held_out = (X[:1000], y[:1000]), (X[1000:], y[1000:])
    assert GaussianThreeLayerBayes(random_state=0).fit(*fit).score(*held_out) > 0.97
    assert GaussianNaiveBayes().fit(*fit).score(*held_out) < 0.8


def test_product_of_sums_chooses_the_smoothing_that_naive_bayes_does():
    X, y = random_counts(3)
    linear, naive = ProductOfSumsBayes(random_state=0).fit(X, y), NaiveBayes().fit(X, y)
    assert linear.chosen_["alpha"] == naive.chosen_["alpha"]
    assert_array_equal(linear.predict(X), naive.predict(X))
