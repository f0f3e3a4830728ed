"""EM itself: monotone, able to find planted structure, and safe on degenerate classes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from pipeline.models import GaussianThreeLayerBayes, ProductOfSumsBayes, ThreeLayerBayes

families = pytest.mark.parametrize(
    "family", [ThreeLayerBayes, ProductOfSumsBayes, GaussianThreeLayerBayes]
)
both_ems = pytest.mark.parametrize("em", ["soft", "hard"])
SHARES = [0.5, 0.3, 0.2]


def structureless(seed):
    """Short documents without clusters, on which EM has a long way to climb."""
    return np.random.default_rng(seed).poisson(0.7, size=(120, 12)), np.arange(120) % 2


def planted_topics():
    """Class 0 has three topics, each mostly on five terms of its own. Class 1 has one more."""
    random = np.random.default_rng(0)
    topics = (np.kron(np.eye(4), np.ones(5)) + 0.05) / 6
    topic_of = np.repeat(range(4), [300, 180, 120, 100])
    return random.multinomial(40, topics[topic_of]), (topic_of == 3).astype(int), topics


@families
@both_ems
@pytest.mark.parametrize(("seed", "alpha"), [(0, 1e-3), (1, 0.1), (2, 1.0), (3, 5.0)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_objective_never_falls(family, em, seed, alpha):
    model = family(n_hidden=4, alpha=alpha, em=em, tol=0, max_iter=40, random_state=seed)
    objectives = [row["objective"] for row in model.fit(*structureless(seed)).history_]
    assert np.diff(objectives).min() >= -1e-10
    assert objectives[-1] > objectives[0]


@both_ems
def test_planted_multinomials_are_recovered(em):
    X, y, topics = planted_topics()
    nodes = ThreeLayerBayes(3, alpha=0.1, em=em, n_init=3, random_state=0).fit(X, y).nodes_[0]
    order = np.argsort(-nodes["share"])
    counts = nodes["counts"].toarray()[:, order]
    assert_allclose(nodes["share"][order], SHARES, atol=0.01)
    assert_allclose((counts / counts.sum(axis=0)).T, topics[:3], atol=0.02)


@both_ems
def test_planted_gaussians_are_recovered(em):
    means, spreads = np.array([[0, 0], [8, 0], [0, 8]]), np.array([[1, 0.5], [0.5, 1], [1, 1]])
    node_of = np.repeat(range(3), [1000, 600, 400])
    points = np.random.default_rng(0).normal(means[node_of], spreads[node_of])
    X, y = np.vstack([points, [[4, 4]]]), np.append(np.zeros(2000), 1)
    model = GaussianThreeLayerBayes(3, alpha=1e-6, em=em, n_init=3, random_state=0)
    nodes = model.fit(X, y).nodes_[0]
    order = np.argsort(-nodes["share"])
    assert_allclose(nodes["share"][order], SHARES, atol=0.01)
    assert_allclose(nodes["mean"].T[order], means, atol=0.15)
    assert_allclose(np.sqrt(nodes["variance"].T[order]), spreads, atol=0.1)


def test_top_terms_name_the_planted_topics_largest_first():
    X, y, _ = planted_topics()
    names = [f"{topic}{number}" for topic in "abcd" for number in range(5)]
    labels = np.array(["mixed", "plain"])[y]
    listing = ThreeLayerBayes(3, 0.1, n_init=3, random_state=0).fit(X, labels).top_terms(names, 5)
    assert [sorted(node) for node in listing["mixed"]] == [names[:5], names[5:10], names[10:15]]

    single = ThreeLayerBayes(1, 0.1).fit(X, labels)
    assert [sorted(node) for node in single.top_terms(names, 5)["plain"]] == [names[15:]]
    with pytest.raises(ValueError, match="19 feature names for 20 features"):
        single.top_terms(names[1:])


@pytest.mark.parametrize("family", [ThreeLayerBayes, GaussianThreeLayerBayes])
def test_restarts_keep_the_best_run(family):
    fits = [
        family(n_hidden=5, alpha=0.1, em="hard", n_init=n_init, random_state=0)
        for n_init in (1, 2, 10)
    ]
    one, two, ten = (fit.fit(*structureless(0)).history_[-1]["objective"] for fit in fits)
    assert one <= two <= ten
    assert one < ten


@families
def test_stopping_early_warns_once(family):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter or tol") as caught:
        model = family(n_hidden=3, max_iter=2, tol=0, random_state=0).fit(*structureless(0))
    assert len(caught) == 1
    assert model.n_iter_ == len(model.history_) == 2


@families
@both_ems
@pytest.mark.parametrize("n_hidden", ["auto", 50])
@pytest.mark.filterwarnings("error")
def test_repeated_lone_and_empty_documents(family, em, n_hidden):
    """Identical documents leave nodes empty; one class has one document and one has no words."""
    X = np.array([[9, 0, 0]] * 9 + [[0, 9, 0]] + [[0, 0, 0]] * 4)
    y = np.repeat([0, 1, 2], [9, 1, 4])
    model = family(n_hidden=n_hidden, em=em, random_state=0).fit(X, y)
    assert model.predict(X[[0, 9]]).tolist() == [0, 1]
    assert np.isfinite(model.predict_log_odds(X)).all()
    assert len(model.nodes_[1]["share"]) == 1


def test_top_terms_leave_out_empty_nodes():
    X, y = np.array([[2, 0]] * 9 + [[0, 0]]), [0] * 9 + [1]
    model = ThreeLayerBayes(3, alpha=0.1, em="hard", random_state=0).fit(X, y)
    assert model.top_terms(["oil", "corn"]) == {0: [["oil"]], 1: []}
