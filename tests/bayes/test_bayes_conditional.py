"""`bayes_cond`: its start is EM's model, and its objective is the one in the docs."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipeline.corpora.shapes import generate_shape
from pipeline.models import ConditionalBayes, ThreeLayerBayes
from pipeline.models.bayes.conditional import BIAS_SPREAD, Objective, Start


@parametrize_with_checks([ConditionalBayes(n_hidden=2, max_iter=10)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def xor_counts(rows=400, seed=0):
    """Columns 0 and 1 are one pair of opposites, and 2 and 3 another. The rest is noise."""
    random = np.random.default_rng(seed)
    first, second = random.integers(2, size=(2, rows))
    X = random.poisson(0.1, (rows, 30)).astype(float)
    X[:, :4] = 3 * np.column_stack([first, 1 - first, second, 1 - second])
    return sparse.csr_array(X), first ^ second


def test_before_training_it_is_the_model_that_em_found():
    X, y = xor_counts()
    y[:4] = 2  # too small a class to fill its nodes
    start = ConditionalBayes(3, alpha=0.1, trust=1.0, max_iter=0, random_state=0).fit(X, y)
    em = ThreeLayerBayes(3, alpha=0.1, random_state=0).fit(X, y)
    assert_allclose(start.predict_proba(X), em.predict_proba(X), atol=1e-4)


def test_the_objective_and_its_gradient_are_autograds():
    random, (X, y) = np.random.default_rng(0), xor_counts(50)
    weights, biases = random.normal(size=(30, 2, 3)).astype(np.float32), random.normal(size=(2, 3))
    start = Start(weights, biases, random.random((30, 2), np.float32), np.arange(0, 180, 7))
    objective = Objective(X, y, start, C=5.0)
    moves = torch.tensor(random.normal(size=objective.size), requires_grad=True)

    shared, own, of_biases = moves.split([60, len(start.own), 6])
    w = torch.tensor(weights) + (shared.view(30, 2) * torch.tensor(start.spreads))[..., None]
    w = w.flatten().index_add(0, torch.tensor(start.own), own).view(30, 2, 3)
    b = torch.tensor(biases) + BIAS_SPREAD * of_biases.view(2, 3)
    by_class = (torch.einsum("df,fch->dch", torch.tensor(X.toarray()), w) + b).logsumexp(dim=2)
    loss = torch.nn.functional.cross_entropy(by_class, torch.tensor(y), reduction="sum")
    (loss := loss + moves.square().sum() / (2 * 5.0)).backward()

    ours, gradient = objective(moves.detach().numpy())
    assert ours == pytest.approx(loss.item(), rel=1e-5)
    assert_allclose(gradient, moves.grad, atol=1e-4)


def test_it_learns_xor_of_words_with_a_readable_node_for_each_corner():
    (X, y), (X_new, y_new) = xor_counts(), xor_counts(seed=1)
    model = ConditionalBayes(random_state=0).fit(X, y)
    assert model.score(X_new, y_new) > 0.98
    assert ConditionalBayes(1, random_state=0).fit(X, y).score(X_new, y_new) < 0.8
    objectives = [row["objective"] for row in model.history_]
    assert objectives == sorted(objectives)
    assert objectives[0] < objectives[-1]

    names = ["hot", "cold", "wet", "dry", *(f"noise{k}" for k in range(26))]
    corners = {frozenset(terms) for terms in model.top_terms(names, 2)[1]}
    assert corners >= {frozenset({"hot", "dry"}), frozenset({"cold", "wet"})}


@pytest.mark.parametrize("shift", [0, 1e5])
@pytest.mark.parametrize("shape", ["xor", "ring"])
def test_it_learns_shapes_in_the_plane(shape, shift):
    corpus = generate_shape(shape)
    X = np.array([one.features for one in corpus.documents]) + shift
    y, is_test = corpus.targets()[:, 0], np.array([one.side == "test" for one in corpus.documents])
    model = ConditionalBayes(random_state=0).fit(X[~is_test], y[~is_test])
    assert model.score(X[is_test], y[is_test]) > 0.98
