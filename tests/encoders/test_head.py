import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from pipeline.models.encoders import KernelHead
from pipeline.models.encoders.kernel_ridge import JITTER, RidgeOnLandmarks, RidgeOnRows
from pipeline.models.stack.combiner import find_best_member
from pipeline.splitting.folds import Split


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """As in a run. On a busy machine, BLAS threads spend most of their time waiting."""
    with threadpool_limits(1):
        yield


def blobs(count, seed=0, classes=4, spread=1.0):
    centres = np.random.default_rng(99).normal(size=(classes, 24)) * 0.4
    random = np.random.default_rng(seed)
    y = np.arange(count) % classes
    X = centres[y] + spread * random.normal(size=(count, 24))
    truth = softmax(-((X[:, None] - centres) ** 2).sum(axis=2) / (2 * spread**2), axis=1)
    return X + 3, y, truth


def test_with_every_row_a_landmark_it_is_kernel_ridge_regression():
    (X, y, _), (new, *_) = blobs(200), blobs(50, 1)
    head, shares = KernelHead(alpha=0.3).fit(X, y), np.full(4, 0.25)
    ridge = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.5)
    ridge.fit(normalize(X - X.mean(axis=0)), np.eye(4)[y] - shares)
    expected = softmax(head.line_[0] * ridge.predict(normalize(new - X.mean(axis=0))), axis=1)
    np.testing.assert_allclose(head.predict_proba(new), expected, atol=0.02)


@pytest.mark.parametrize("alpha", [0.03, 3.0])
def test_both_solvers_give_the_held_out_scores_of_a_plain_refit(alpha):
    X, y, _ = blobs(120)
    X[:10] = X[10:20]
    X, wanted = normalize(X - X.mean(axis=0)).astype(np.float32), np.eye(4, dtype=np.float32)[y]
    splits = [Split(*it) for it in KFold(5, shuffle=True, random_state=0).split(X)]
    K = rbf_kernel(X.astype(float), gamma=0.5)
    root = np.linalg.cholesky(K + JITTER * np.eye(len(K)))
    features, plain = np.linalg.solve(root, K).T, Ridge(alpha, fit_intercept=False)
    held_out = [plain.fit(features[a], wanted[a]).predict(features[b]) for a, b in splits]

    def kernel(rows):
        return rbf_kernel(rows, X, 0.5)

    for ridge in (
        RidgeOnRows(kernel(X), wanted, splits),
        RidgeOnLandmarks(kernel, X, X, wanted, splits),
    ):
        np.testing.assert_allclose(ridge.held_out(alpha), held_out, atol=1e-3)
        whole = plain.fit(features, wanted).predict(features)
        np.testing.assert_allclose(K @ ridge.weights(alpha), whole, atol=1e-3)


@pytest.mark.parametrize("copies", [1, 3])
def test_probabilities_are_nearly_the_true_ones_even_with_copies(copies):
    (X, y, _), (new, truth, best) = blobs(1200), blobs(3000, 1)
    groups = np.tile(np.arange(1200), copies)
    found = KernelHead(landmarks=400).fit(X[groups], y[groups], groups).predict_proba(new)
    assert log_loss(truth, found) < log_loss(truth, best) + 0.12
    assert found.max(axis=1).mean() == pytest.approx((found.argmax(1) == truth).mean(), abs=0.04)


def test_several_labels_are_calibrated_too():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 10))
    labels = random.random((3000, 3)) < expit(2 * X[:, :3] - 1)
    found = KernelHead(landmarks=300).fit(X[:1500], labels[:1500]).predict_proba(X[1500:])
    for low in (0, 0.3, 0.6):
        inside = (found > low) & (found <= low + 0.4)
        assert labels[1500:][inside].mean() == pytest.approx(found[inside].mean(), abs=0.05)


@pytest.mark.parametrize("y", [[0, 1], [0, 1, 2, 3], [0, 0, 0, 1]])
def test_one_example_of_a_class_is_enough(y):
    X = np.eye(8)[y] + 0.01 * np.random.default_rng(0).normal(size=(len(y), 8))
    assert KernelHead().fit(X, y).predict(X).tolist() == y


def test_equal_vectors_give_the_classes_shares():
    head = KernelHead().fit(np.ones((40, 5)), np.arange(40) < 30)
    assert head.predict_proba(np.ones((1, 5)))[0, 1] == pytest.approx(0.75, abs=0.1)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("others_help", [False, True])
def test_the_best_member_answers_alone_unless_the_others_add_something(multilabel, others_help):
    random = np.random.default_rng(0)
    targets = np.eye(4, dtype=bool)[random.integers(4, size=300)]
    targets = random.random((300, 4)) < 0.25 if multilabel else targets
    strengths = np.array([1.5, *[1.2 * others_help] * 4])
    evidence = strengths * (
        random.normal(size=(300, 4, 5)) + strengths * (targets[..., None] - 0.5)
    )
    scores = evidence + np.log(1 / 3) if multilabel else logit(softmax(evidence, axis=1))
    scores[..., 1:] += 0.01 * random.normal(size=(300, 4, 4))
    found = find_best_member(scores, targets, targets, [True] + [False] * 4, multilabel)
    assert (found is None) == others_help
    assert find_best_member(scores, targets, targets, [False] * 4 + [True], multilabel) is None
    if found and not multilabel:
        exact = softmax(evidence[..., 0], axis=1)
        np.testing.assert_allclose(softmax(found.logits(scores), axis=1), exact)
