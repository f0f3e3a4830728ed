from unittest import mock

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, normalize
from sklearn.svm import SVC, LinearSVC

from pipeline.models import SMO, LibSVM, LinearSVM, Majority, MaxEnt
from pipeline.models.base.scores import scores_and_labels
from pipeline.models.linear import pairwise, regularized, softmax_descent
from pipeline.models.linear.softmax_descent import near_optimum


def documents(size, n_classes, seed=0):
    """Unit-length rows of 15 words, from overlapping topics."""
    random = np.random.default_rng(seed)
    topics = random.dirichlet(np.full(80, 2.0), n_classes)
    y = np.arange(size) % n_classes
    return sparse.csr_array(normalize(random.multinomial(15, topics[y]))), y


@pytest.mark.parametrize("gram_rows", [400, 6000])
def test_chunking_finds_libsvms_solution(monkeypatch, gram_rows):
    monkeypatch.setattr(pairwise, "MAX_GRAM_ROWS", gram_rows)
    X, y = documents(1500, 2)
    original = SVC(kernel="linear", C=2).fit(X, y)
    ours = LibSVM(C=2).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), original.decision_function(X), atol=0.01)


def test_libsvm_votes_and_breaks_ties_as_svc_does(monkeypatch):
    monkeypatch.setattr(pairwise, "MARGINS_PER_BATCH", 1000)
    X, y = documents(2200, 6)
    names = np.array(list("fedcba"))[y]
    original = SVC(kernel="linear", decision_function_shape="ovo").fit(X[:200], names[:200])
    ours = LibSVM().fit(X[:200], names[:200])
    np.testing.assert_allclose(ours.coef_.toarray(), -original.coef_.toarray(), atol=0.01)

    clear = np.abs(original.decision_function(X)).min(axis=1) > 0.005
    votes = np.sort(np.floor(ours.decision_function(X[clear])))
    assert np.any(votes[:, -1] == votes[:, -2])
    np.testing.assert_array_equal(ours.predict(X[clear]), original.predict(X[clear]))


def test_a_score_follows_its_margins_between_changes_of_vote():
    X, y = np.repeat(np.eye(3), 5, axis=0), np.repeat(range(3), 5)
    scores = LibSVM().fit(X, y).decision_function([[0, 1, 0], [0, 2, 0], [0, 4, 0]])[:, 1]
    assert 2 < scores[0] < scores[1] < scores[2] < 3


def test_smo_is_an_svm_on_columns_scaled_to_the_unit_interval():
    X, y = documents(300, 2)
    X = X.toarray() * np.resize([1, -40, 0.01, 3, 0], 80) + np.resize([0, 0, 0, 1e7, 2], 80)
    original = make_pipeline(MinMaxScaler(), SVC(kernel="linear")).fit(X[:200], y[:200])
    ours = SMO().fit(sparse.csr_array(X[:200]), y[:200])
    np.testing.assert_allclose(ours.decision_function(X), original.decision_function(X), atol=0.02)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("size", [60, 300])  # liblinear solves the dual, then the primal
def test_linear_svm_scores_as_scikit_learn_does(size, n_classes):
    X, y = documents(size, n_classes)
    ours = LinearSVM(random_state=0).fit(X, y)
    original = LinearSVC(**ours.chosen_, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), original.decision_function(X))
    np.testing.assert_array_equal(ours.predict(X), original.predict(X))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_maxent_gives_scikit_learns_probabilities(n_classes):
    X, y = documents(300, n_classes)
    ours = MaxEnt(C=30).fit(X, y)
    original = LogisticRegression(C=30, tol=1e-9, max_iter=1000).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), original.predict_proba(X), atol=1e-3)
    assert ours.chosen_ == {}


@pytest.mark.slow
@pytest.mark.parametrize(("model", "signal"), [(LinearSVM(random_state=0), 0.05), (MaxEnt(), 0.01)])
def test_the_search_loosens_c_for_faint_features(model, signal):
    X, y = documents(600, 2)
    y[:300] = 0  # the intercept alone now gets three quarters right
    X = sparse.hstack([X * 0.01, y[:, np.newaxis] * signal])
    faint, strong = clone(model).fit(X, y), clone(model).fit(X * 100, y)
    assert faint.chosen_["C"] > strong.chosen_["C"]
    assert faint.score(X, y) == 1


@pytest.mark.slow
def test_the_search_tightens_c_when_noise_hides_a_weak_signal():
    random = np.random.default_rng(0)
    y = np.arange(500) % 2
    X = (random.normal(size=(500, 200)) + 0.2 * y[:, np.newaxis] - 0.1) / 3
    assert LinearSVM(random_state=0).fit(X, y).chosen_["C"] < 1


def test_a_large_set_is_sampled_for_the_search_but_not_for_the_fit(monkeypatch):
    monkeypatch.setattr(regularized, "MAX_SEARCH_ROWS", 100)
    X, y = documents(400, 2)  # every fourth row is of one class, so the sample must be stratified
    ours = LinearSVM().fit(X, y)
    np.testing.assert_allclose(ours.coef_, LinearSVC(**ours.chosen_).fit(X, y).coef_)


@pytest.mark.parametrize("model", [LibSVM(), SMO(), LinearSVM(), MaxEnt()], ids=repr)
def test_classes_of_one_document_are_learned_but_one_class_is_refused(model):
    assert list(model.fit(np.eye(3), ["a", "b", "c"]).predict(np.eye(3))) == ["a", "b", "c"]
    with pytest.raises(ValueError, match="only one class"):
        model.fit(np.eye(3), ["a", "a", "a"])


@pytest.mark.parametrize("model", [LibSVM(), SMO(), LinearSVM(), MaxEnt()], ids=repr)
def test_rows_without_values_get_the_commonest_class(model):
    X = sparse.csr_array((9, 4))
    assert set(model.fit(X, [0, 0, 1, 1, 1, 1, 1, 2, 2]).predict(X)) == {1}


def test_majority_predicts_the_commonest_class():
    model = Majority().fit(np.eye(5), ["a", "c", "b", "c", "d"])
    assert list(model.predict(np.eye(5)[:2])) == ["c", "c"]
    np.testing.assert_allclose(model.predict_proba(np.eye(5)[:1]), [[0.2, 0.2, 0.4, 0.2]])


def test_majority_predicts_the_commonest_label_set_though_no_label_has_half():
    labels = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])
    model = Majority().fit(np.eye(5), labels)
    scores, predicted = scores_and_labels(model, np.eye(5)[:2], multilabel=True)
    np.testing.assert_array_equal(predicted, labels[:2])
    np.testing.assert_allclose(scores, [[0.4, 0.4, 0.2, 0.2]] * 2)


@pytest.mark.slow
def test_dual_descent_alone_nearly_finds_maxents_optimum():
    C = 3
    X, y = documents(400, 5)
    y[:150] = 0  # which the biases must take up
    weights, biases = near_optimum(X, y, C)
    original = LogisticRegression(C=C, tol=1e-9, max_iter=5000).fit(X, y)
    gaps = np.abs(softmax(X @ weights + biases, axis=1) - original.predict_proba(X))
    assert gaps.max() < 0.005


@pytest.mark.slow
@pytest.mark.parametrize("C", [1, 10_000])
def test_maxent_from_that_start_is_exact_even_where_copies_disagree(monkeypatch, C):
    monkeypatch.setattr(regularized, "MUCH_WORK", 0)
    X = sparse.random_array((200, 1500), density=0.01, rng=0, format="csr")
    X, y = (
        normalize(sparse.vstack([X, X[:20]], "csr")),
        np.random.default_rng(0).integers(6, size=220),
    )
    with mock.patch.object(softmax_descent, "near_optimum", wraps=near_optimum) as start:
        ours = MaxEnt(C=C).fit(X, y + 10)
    original = LogisticRegression(C=C, solver="newton-cg", tol=1e-10, max_iter=1000).fit(X, y)
    assert start.call_count == 1
    np.testing.assert_allclose(ours.predict_proba(X), original.predict_proba(X), atol=2e-3)
