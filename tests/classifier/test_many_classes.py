"""The stand-ins that `svm` and the Bayes models have for hundreds of classes."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from benchmarks.many_labels import documents
from pipeline.corpora.document import Corpus, label_matrix
from pipeline.evaluation.thresholds import shared_threshold
from pipeline.models import DeepRectifierNetwork, LinearSVM, NaiveBayes, ThreeLayerBayes
from pipeline.models.base import per_class
from pipeline.models.base.per_class import contenders
from pipeline.models.base.protocol import for_classes
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.training.describe import readable_forms
from tests.classifier.families import fit_corpus
from tests.documents import training_of

LABELS = 160


@cache
def corpus(multilabel):
    return Corpus(documents(4000, LABELS, multilabel), multilabel)


@cache
def matrix(weighting, multilabel=False):
    counts = count_terms(one.text.split() for one in corpus(multilabel).documents)
    targets = corpus(multilabel).targets()
    return Featurizer(weighting, min_df=3).fit(counts, targets).transform(counts), targets


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "multilabel", "least_f1"),
    [  # Each is about three points under what it scores, and `LinearSVC` itself scores 0.88.
        ("svm", False, 0.85),
        ("svm", True, 0.85),
        ("bayes", False, 0.56),
        ("bayes", True, 0.66),
        ("naive_bayes", False, 0.73),
        ("naive_bayes", True, 0.80),
    ],
)
def test_one_model_learns_them_all_and_is_saved(name, multilabel, least_f1, tmp_path):
    train, test = map(corpus(multilabel).subset, (range(3600), range(3600, 4000)))
    fixed = ["model.n_hidden=2", "model.alpha=0.1"] if name == "bayes" else []
    fitted = fit_corpus(name, train, *fixed)
    save_classifier(fitted, tmp_path)
    assert not (tmp_path / "classes").exists()
    loaded, texts = load_classifier(tmp_path), [one.text for one in test.documents]
    assert_array_equal(loaded.scores(texts), fitted.scores(texts))
    assert_allclose(loaded.scores(texts[3]), fitted.scores(texts)[3:4])
    said = label_matrix(loaded.predict(texts), test.classes)
    assert f1_score(test.targets(), said, average="micro") > least_f1
    shown = readable_forms(loaded, training_of(loaded, train.documents))
    assert ("hidden_nodes.txt" in shown) == (name != "svm")


def test_a_sample_sample_weight_every_document_and_holds_all_of_the_class():
    X, targets = matrix("tfidf")
    sample_weight = contenders(X, targets[:, 0])
    assert (sample_weight[targets[:, 0]] == 1).all()
    assert sample_weight.sum() == pytest.approx(len(targets))
    assert np.count_nonzero(sample_weight) < 0.6 * len(targets)


@pytest.mark.slow
def test_the_svm_scores_as_liblinear_does(monkeypatch):
    monkeypatch.setattr(per_class, "TOLERANCE", 0.01)
    X, targets = matrix("tfidf")
    y = targets.argmax(axis=1)
    ours = for_classes(LinearSVM(C=1.0), LABELS, False, 2).fit(X[:3600], y[:3600])
    theirs = LinearSVC(C=1.0).fit(X[:3600], y[:3600])
    assert np.abs(ours.decision_function(X) - theirs.decision_function(X)).mean() < 0.03
    assert np.mean(ours.predict(X[3600:]) == theirs.predict(X[3600:])) > 0.93


def test_the_shared_threshold_is_the_best_of_all():
    random = np.random.default_rng(0)
    true = random.random((200, 30)) < 0.05
    margins = (true + random.normal(-1, 0.5, true.shape)).round(1)
    f1, cut = shared_threshold(true, margins)
    assert f1 == pytest.approx(f1_score(true, margins > cut, average="micro"))
    every = [f1_score(true, margins >= it, average="micro") for it in np.unique(margins)]
    assert f1 == pytest.approx(max(every))


def test_a_shared_network_gives_rare_labels_at_a_threshold_of_its_own():
    X, targets = matrix("tfidf", multilabel=True)
    network = DeepRectifierNetwork(hidden=[160], shared=True, max_epochs=6, random_state=0)
    network.fit(X[:3600], targets[:3600])
    at_even_odds = network.predict_proba(X[3600:]) > 0.5
    own, plain = (
        f1_score(targets[3600:], said, average="micro")
        for said in (network.predict(X[3600:]), at_even_odds)
    )
    assert own > max(plain, 0.3)


def test_a_small_c_still_leaves_every_class_its_terms():
    X, targets = matrix("tfidf")
    svm = for_classes(LinearSVM(C=0.0001), LABELS, False, 1).fit(X, targets.argmax(axis=1))
    assert np.bincount(svm.weights_.indices, minlength=LABELS).min() > 20


def test_naive_bayes_stays_naive_bayes():
    X, targets = matrix("counts")
    y = targets.argmax(axis=1)
    ours = for_classes(NaiveBayes(0.1), LABELS, False, 1).fit(X, y)
    expected = MultinomialNB(alpha=0.1).fit(X.astype(float), y).predict_log_proba(X[:50])
    assert_allclose(ours.predict_log_proba(X[:50]), expected, atol=1e-6)


@pytest.mark.slow
def test_many_label_bayes_is_the_plain_formula():
    X, targets = matrix("counts", multilabel=True)
    model = ThreeLayerBayes(2, 0.1, random_state=0).for_many_classes(True).fit(X, targets)
    x, totals = X[[0]].toarray()[0].astype(float), X.astype(float).sum(axis=0) + 1
    background, ratios = totals / totals.sum(), []
    for nodes in model.nodes_:
        counts = np.zeros((len(x), len(nodes["share"])))
        counts[nodes["terms"]] = nodes["counts"].toarray()
        counts += 0.1 * len(x) * background[:, None]
        by_node = x @ np.log(counts / counts.sum(axis=0) / background[:, None])
        ratios.append(logsumexp(by_node, b=nodes["share"]) / np.sqrt(x.sum() + 1))
    sizes = np.log((targets.sum(axis=0) + 0.5) / (len(targets) + 1))
    evidence = np.column_stack([ratios, np.subtract(ratios, max(ratios)), sizes, np.ones(LABELS)])
    assert_allclose(model.predict_log_odds(X[[0]])[0], evidence @ model.slopes_, atol=1e-8)


def test_a_subclass_and_a_few_classes_keep_their_own_fit():
    class Mine(LinearSVM):
        pass

    assert type(for_classes(Mine(), 1000, True, 1)) is Mine
    assert type(for_classes(LinearSVM(), 150, True, 1)) is LinearSVM
