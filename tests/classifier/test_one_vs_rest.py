import numpy as np
import pytest
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from pipeline.models.base.scores import scores_of
from pipeline.models.one_vs_rest import OneVsRest
from pipeline.persistence.checkpoints import Checkpoints

X, Y = make_multilabel_classification(80, n_classes=3, random_state=0)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("binary", [LogisticRegression(), LinearSVC(random_state=0)])
def test_equals_scikit_learn(binary, n_jobs):
    ours, theirs = OneVsRest(binary, n_jobs).fit(X, Y), OneVsRestClassifier(binary).fit(X, Y)
    np.testing.assert_allclose(scores_of(ours, X), scores_of(theirs, X), atol=1e-9)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("binary", [LogisticRegression(), LinearSVC()])
def test_a_class_with_one_value_needs_no_estimator(binary):
    labels = np.column_stack([np.zeros(80), np.ones(80)])
    np.testing.assert_array_equal(OneVsRest(binary).fit(X, labels).predict(X), labels)


def test_finished_classes_are_not_fitted_again(tmp_path):
    checkpoints, heard = Checkpoints(tmp_path), []
    checkpoints.keep("1", LogisticRegression(C=7.0).fit(X, Y[:, 1]))
    wrapper = OneVsRest(LogisticRegression())
    wrapper.fit(X, Y, progress=lambda done, *_: heard.append(done), checkpoints=checkpoints)
    assert heard == [1, 2, 3]
    assert [binary.C for binary in wrapper.estimators_] == [1, 7, 1]
    np.testing.assert_array_equal(checkpoints.get("2").coef_, wrapper.estimators_[2].coef_)
