import sys

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_iris

from pipeline.models import C45Tree
from pipeline.models.c45.growing import grow
from pipeline.models.c45.pruning import pessimistic_errors


def random_rows(seed):
    random = np.random.default_rng(seed)
    size, n_classes = random.integers(30, 200), random.integers(2, 5)
    X = random.normal(size=(size, 5)).round(1) * (random.random((size, 5)) < random.random())
    y = (X @ random.normal(size=(5, n_classes)) + random.normal(size=(size, n_classes))).argmax(1)
    return X, np.unique(y, return_inverse=True)[1]


def plain_test(X, y):
    """The root's column and threshold, by C4.5's formulas on dense rows."""

    def entropy(labels):
        return stats.entropy(np.bincount(labels), base=2)

    def gain(low):
        return entropy(y) - low.mean() * entropy(y[low]) - (~low).mean() * entropy(y[~low])

    min_side = np.clip(0.1 * len(y) / len(set(y)), 2, 25)
    candidates = []
    for column, values in enumerate(X.T):
        cuts = [v for v in np.unique(values) if min_side <= sum(values <= v) <= len(y) - min_side]
        if cuts:
            cut = max(cuts, key=lambda v: round(gain(values <= v), 9))
            corrected = gain(values <= cut) - np.log2(len(cuts)) / len(y)
            if corrected > 0:
                candidates.append((corrected, corrected / entropy(values <= cut), column, cut))
    if not candidates:
        return -1, 0
    average = np.mean([candidate[0] for candidate in candidates])
    return max((c for c in candidates if c[0] >= average - 1e-3), key=lambda c: c[1])[2:]


@pytest.mark.parametrize("seed", range(12))
def test_the_root_follows_the_plain_formulas(seed):
    X, y = random_rows(seed)
    tree = grow(sparse.csr_array(X), y, min_leaf=2)
    assert (tree.feature[0], tree.threshold[0]) == plain_test(X, y)


@pytest.mark.parametrize("seed", range(20))
def test_counts_match_the_rows_that_reach_each_node(seed):
    X, y = random_rows(seed)
    tree = C45Tree(min_leaf=3).fit(X, y)
    counts, shares = np.zeros_like(tree.counts_), []
    for row, label in zip(X, y, strict=True):
        node = 0
        counts[node, label] += 1
        while tree.feature_[node] >= 0:
            node = tree.children_[node, int(row[tree.feature_[node]] > tree.threshold_[node])]
            counts[node, label] += 1
        shares.append(tree.counts_[node] / tree.counts_[node].sum())
    np.testing.assert_array_equal(tree.counts_, counts)
    np.testing.assert_array_equal(tree.predict_proba(X), shares)
    assert counts.sum(axis=1).min() >= 3


@pytest.mark.parametrize(("size", "errors"), [(1, 0), (6, 0), (16, 1), (40, 9), (500, 100)])
def test_the_error_estimate_approximates_the_binomial_upper_limit(size, errors):
    exact = size * stats.beta.ppf(0.75, errors + 1, size - errors)
    estimate = pessimistic_errors(np.array([size - errors, errors]), confidence=0.25)
    assert estimate == pytest.approx(exact, rel=0.05 if errors else 1e-9)


@pytest.mark.slow
def test_a_tree_can_be_deeper_than_the_recursion_limit():
    # Each term marks 26 positive rows, just enough for a branch, so the tree is one long chain.
    depth = sys.getrecursionlimit() + 10
    positives = sparse.kron(sparse.eye_array(depth), np.ones((26, 1)))
    X = sparse.vstack([positives, sparse.csr_array((30_000, depth))])
    y = X.sum(axis=1) > 0
    tree = C45Tree().fit(X, y)
    assert tree.export_text().count("\n") + 1 == 2 * depth
    np.testing.assert_array_equal(tree.predict(X), y)


@pytest.mark.parametrize(("low", "high"), [(1e17, np.nextafter(1e17, 2e17)), (-1e307, 1e307)])
def test_extreme_values_are_separated(low, high):
    X, y = np.repeat([[low], [high]], 5, axis=0), np.repeat([0, 1], 5)
    np.testing.assert_array_equal(C45Tree().fit(X, y).predict(X), y)


def test_prints_its_tree_with_names():
    iris = load_iris()
    tree = C45Tree().fit(iris.data, iris.target)
    assert tree.export_text(["sl", "sw", "length", "width"], iris.target_names).split("\n") == [
        "width <= 0.6: setosa (50)",
        "width > 0.6",
        "|   width <= 1.7",
        "|   |   length <= 4.9: versicolor (48/1)",
        "|   |   length > 4.9",
        "|   |   |   width <= 1.5: virginica (3)",
        "|   |   |   width > 1.5: versicolor (3/1)",
        "|   width > 1.7: virginica (46/1)",
    ]
    with pytest.raises(ValueError, match=r"feature_names has 1 names\. This tree needs 4"):
        tree.export_text(["width"])


def test_rows_without_values_give_one_leaf():
    tree = C45Tree().fit(sparse.csr_array((5, 3)), ["a", "b", "b", "b", "a"])
    assert tree.export_text() == ": b (5/2)"
    np.testing.assert_array_equal(tree.predict_proba(np.ones((1, 3))), [[0.4, 0.6]])
