import numpy as np
import pytest
from sklearn import datasets

from benchmarks import weka_oracle as weka
from pipeline.corpora.reuters import read_reuters
from pipeline.corpora.splits import holdout
from pipeline.errors import PipelineError
from pipeline.models import SMO, C45Tree
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer

pytestmark = pytest.mark.skipif(weka.weka_jar() is None, reason=weka.HOW_TO_INSTALL)


def noisy(seed):
    """Four classes; negative, repeated and zero values; enough noise for much pruning."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(400, 8)).round(1) * (random.random((400, 8)) < 0.5)
    return X, (X @ random.normal(size=(8, 4)) + random.normal(size=(400, 4))).argmax(axis=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "settings", "options"),
    [
        pytest.param(datasets.load_breast_cancer(return_X_y=True), {}, "", id="cancer"),
        pytest.param(
            [part[:500] for part in datasets.load_digits(return_X_y=True)], {}, "", id="digits"
        ),
        pytest.param(noisy(0), {}, "", id="noisy"),
        pytest.param(noisy(0), {"subtree_raising": False}, "-S", id="no raising"),
        pytest.param(noisy(1), {"confidence": 0.05, "min_leaf": 1}, "-C 0.05 -M 1", id="settings"),
    ],
)
def test_builds_wekas_tree(data, settings, options):
    X, y = data
    between_rows = (X[:50] + X[-50:]) / 2
    ours = C45Tree(**settings).fit(X, y)
    theirs = weka.run_weka(weka.J48, X, y, between_rows, *options.split())
    assert weka.same_tree(ours.export_text(), theirs.report)
    np.testing.assert_array_equal(ours.predict(between_rows), theirs.predictions)


@pytest.mark.slow
def test_the_comparison_notices_a_different_tree():
    X, y = noisy(0)
    report = weka.run_weka(weka.J48, X, y, X[:1]).report
    assert not weka.same_tree(C45Tree(subtree_raising=False).fit(X, y).export_text(), report)
    assert not weka.same_tree(C45Tree().fit(X + 0.001, y).export_text(), report)


@pytest.mark.slow
def test_wekas_complaints_are_passed_on():
    with pytest.raises(PipelineError, match="Weka failed"):
        weka.run_weka(weka.J48, *noisy(0), np.zeros((1, 8)), "-no-such-option")


@pytest.mark.slow
def test_smo_votes_as_weka_does_on_columns_of_any_range():
    X, y = noisy(2)
    X = X * np.logspace(-2, 3, 8) + [0, 0, 0, 0, 5, -700, 1e4, 1e6]
    theirs = weka.run_weka(weka.SMO, X[:200], y[:200], X[200:])
    assert np.mean(SMO().fit(X[:200], y[:200]).predict(X[200:]) == theirs.predictions) >= 0.99


@pytest.fixture(scope="module")
def acq(mirror):
    """A sample of Reuters that Weka can fit in a second."""
    corpus = read_reuters(mirror / "reuters.zip", top=10)
    train, test = (rows[::8] for rows in holdout(corpus))
    tokenizer = Tokenizer()
    train_counts, test_counts = (
        count_terms(tokenizer(corpus.documents[row].full_text) for row in rows)
        for rows in (train, test)
    )
    targets = corpus.targets()[train]
    featurizer = Featurizer(max_features=500, selection="chi2").fit(train_counts, targets)
    y = targets[:, corpus.classes.index("acq")].astype(int)
    return featurizer.transform(train_counts), y, featurizer.transform(test_counts)


@pytest.mark.parametrize(("model", "classifier"), [(C45Tree, weka.J48), (SMO, weka.SMO)])
def test_agrees_with_weka_on_reuters(acq, model, classifier):
    X, y, X_test = acq
    theirs = weka.run_weka(classifier, X, y, X_test).predictions
    both, either = weka.positive_agreement(model().fit(X, y).predict(X_test), theirs)
    assert either > 50
    assert both / either >= 0.95
