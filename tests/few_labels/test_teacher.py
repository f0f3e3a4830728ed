"""The parts that guess labels, each against a plain formula or a planted answer."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.naive_bayes import MultinomialNB

from pipeline.corpora.class_list import ClassList
from pipeline.text.counts import count_terms
from pipeline.training.class_names import class_texts, used_in
from pipeline.training.self_training import em, space, teacher
from pipeline.training.self_training.name_prior import name_prior
from pipeline.training.self_training.shares import with_shares
from pipeline.training.self_training.space import Space
from pipeline.training.self_training.teacher import Examples, guess_classes, surest
from pipeline.training.self_training.trust import weigh_evidence


def clouds(shares, count, per_class, seed, noise=0.3):
    """Points around one centre per class. The first are labelled, equally many of each class."""
    random, classes = np.random.default_rng(seed), len(shares)
    known = np.repeat(np.arange(classes), per_class)
    y = np.r_[known, random.choice(classes, count, p=shares)]
    vectors = (np.eye(classes, 40)[y] + random.normal(0, noise, (len(y), 40))).astype(np.float32)
    return Space.of_vectors(vectors), Examples(np.arange(len(known)), known, known >= 0), y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shares", [(0.7, 0.2, 0.05, 0.05), (0.25, 0.25, 0.25, 0.25)])
def test_shares_are_recovered_from_equally_many_labels(shares, seed):
    points, examples, y = clouds(shares, 1500, 10, seed)
    guesses = guess_classes(points, examples, 4)
    np.testing.assert_allclose(guesses.shares, shares, atol=0.1)
    assert np.mean(guesses.probabilities.argmax(axis=1) == y) > 0.88


def test_the_first_opinion_is_kernel_ridge_and_leaves_each_example_out():
    points, examples, y = clouds((0.5, 0.3, 0.2), 50, 4, 0)
    logits, left_out = teacher._first_opinion(points, examples, 3, 0.1, None)
    kernel = points.likeness(slice(None), examples.rows) + teacher.OFFSET
    wanted, rows = np.eye(3)[y[:12]] - 1 / 3, examples.rows

    def ridge(train, test):
        model = KernelRidge(0.1, kernel="precomputed").fit(kernel[train][:, train], wanted[train])
        return model.predict(kernel[test][:, train])

    plain = np.vstack([ridge(np.delete(rows, row), [row]) for row in rows])
    scale = left_out[0, 0] / plain[0, 0]
    np.testing.assert_allclose(left_out, scale * plain, atol=1e-2)
    np.testing.assert_allclose(logits, points.smoothed(scale * ridge(rows, ...), 2), atol=1e-2)


def test_matching_shares_only_rescales_classes():
    given = softmax(np.random.default_rng(0).normal(size=(200, 3)), axis=1)
    matched = with_shares(given, np.array([0.6, 0.3, 0.1]))
    np.testing.assert_allclose(matched.mean(axis=0), [0.6, 0.3, 0.1], atol=1e-6)
    factors = (matched / given) / (matched / given)[:, :1]
    np.testing.assert_allclose(factors, np.tile(factors[0], (200, 1)))


def test_wrong_shares_do_not_split_a_class_that_is_plain_to_see():
    y = np.arange(100) % 2
    matched = with_shares(softmax(8 * np.eye(2)[y], axis=1), np.array([0.8, 0.2]))
    np.testing.assert_array_equal(matched.argmax(axis=1), y)


def test_the_surest_are_taken_class_by_class():
    first = np.array([0.99, 0.98, 0.97, 0.96, 0.4, 0.3])
    assert surest(np.column_stack([first, 1 - first]), 0.5).tolist() == [0, 1, 5]


def test_neighbours_are_sought_within_shards(monkeypatch):
    monkeypatch.setattr(space, "SHARD", 100)
    points, _, _ = clouds((0.5, 0.5), 290, 5, 0)
    rows, columns = points.links.nonzero()
    assert (rows // 100 == columns // 100).all()
    np.testing.assert_allclose(points.links.sum(axis=1), 1, rtol=1e-5)
    first = points.first_shard()
    nearest = np.argsort(first.points @ first.points[7])[-space.NEIGHBOURS :]
    assert len(first) == 100
    assert set(nearest) <= set(first.links[[7]].indices)


def test_with_one_node_per_class_ems_step_is_naive_bayes():
    random = np.random.default_rng(0)
    X, weights = sparse.csr_array(random.poisson(1.0, (30, 8))), random.dirichlet([1, 1, 1], 30)
    oracle = MultinomialNB(alpha=em.ALPHA).fit(
        sparse.vstack([X] * 3), np.repeat([0, 1, 2], 30), weights.T.ravel()
    )
    found = em.log_joints(X, weights, np.arange(3))
    np.testing.assert_allclose(found, X @ oracle.feature_log_prob_.T, rtol=1e-5)


def test_em_corrects_guesses_that_the_words_contradict():
    random = np.random.default_rng(0)
    y = np.arange(1400) % 2
    X = sparse.csr_array(random.poisson(0.1 + np.repeat(np.eye(2), 10, axis=1)[y]), dtype="f4")
    noisy = np.where(random.random(1400) < 0.3, 1 - y, y)
    start = teacher.Guesses(np.eye(2, dtype="f4")[noisy], np.array([0.5, 0.5]))
    refined = em.refine(X, Examples(np.arange(2), y[:2], np.ones(2, bool)), start, 0)
    assert np.mean(refined.probabilities.argmax(axis=1) == y) > 0.98


@pytest.mark.parametrize(
    ("gains", "weights", "expected"),
    [
        ([1] * 9 + [0] * 91, [1] * 100, (0.09, 1)),
        ([-1] * 9 + [0] * 91, [1] * 100, (-0.09, 0)),
        ([1, -1, 0, 0], [1] * 4, (0, 0.5)),
        # Gains in a rare class do not make up for losses in a common one.
        ([1] * 8 + [-1] * 4 + [0] * 8, [1] * 8 + [16] * 12, (-0.28, 0)),
        ([], [], (0, 0)),
    ],
)
def test_trust_follows_the_held_out_evidence(gains, weights, expected):
    assert weigh_evidence(np.array(gains), np.array(weights)) == pytest.approx(expected)


def test_only_names_made_of_the_texts_words_are_evidence():
    classes = ["card_arrival", "LostPIN", "sci.space", "3", "LABEL_0", "LABEL_1", "xq", "退款"]
    texts = ["My card is lost in space", "label xq 3", "我要退款了"]
    assert used_in(texts, class_texts(classes, ClassList())) == {
        "card_arrival": "card arrival",
        "LostPIN": "lost pin",
        "sci.space": "sci space",
        "退款": "退款",
    }


@pytest.mark.parametrize("is_by_class", [False, True])
def test_clusters_correct_the_nearest_name_only_if_they_follow_the_classes(is_by_class):
    """Otherwise they follow a topic, which says nothing of the class."""
    random = np.random.default_rng(0)
    y = random.integers(4, size=600)
    clusters = y if is_by_class else random.integers(4, size=600)
    points = Space.of_vectors(
        np.float32(np.eye(4, 40)[clusters] + random.normal(0, 0.2, (600, 40)))
    )
    cosines = np.eye(4)[y] + random.normal(0, 0.3, (600, 4))
    guessed = name_prior(points, cosines, cosines).probabilities.argmax(axis=1)
    nearest = np.mean(cosines.argmax(axis=1) == y)
    assert np.mean(guessed == y) > nearest + (0.01 if is_by_class else -0.02)


def test_joined_counts_equal_those_counted_together():
    first, second = [["b", "d", "b"], []], [["a", "d"], ["e"]]
    joined, together = (
        count_terms(first).followed_by(count_terms(second)),
        count_terms(first + second),
    )
    assert joined.terms == together.terms
    np.testing.assert_array_equal(joined.matrix.toarray(), together.matrix.toarray())
