import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipeline import models

CLASS_OF = {
    "j48": models.C45Tree,
    "smo": models.SMO,
    "libsvm": models.LibSVM,
    "svm": models.LinearSVM,
    "maxent": models.MaxEnt,
    "majority": models.Majority,
}
LEARNERS = [
    models.C45Tree(),
    models.SMO(),
    models.LibSVM(),
    models.LinearSVM(random_state=0),
    models.MaxEnt(C=10),  # LinearSVM covers the search for C, which the two share
]


@parametrize_with_checks([*LEARNERS, models.Majority()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", CLASS_OF)
def test_config_holds_the_constructor_defaults(name):
    config = yaml.safe_load((Path(__file__).parents[2] / f"conf/model/{name}.yaml").read_text())
    defaults = CLASS_OF[name]().get_params()
    defaults.pop("random_state", None)
    assert config.pop("_target_") == f"pipeline.models.{CLASS_OF[name].__name__}"
    assert set(config.pop("search", {})) <= set(defaults)
    del config["defaults"]
    config.pop("input", None)
    assert config == defaults


def scores(model, X):
    return getattr(model, "decision_function", getattr(model, "predict_proba", None))(X)


@pytest.mark.parametrize("model", LEARNERS, ids=repr)
def test_scores_depend_on_neither_storage_nor_batch(model):
    X, y = make_classification(90, 6, n_informative=4, n_classes=3, random_state=0)
    X[np.abs(X) < 0.7] = 0
    # Every cell stored, zeros too, as two halves, and in descending order.
    halves = np.tile(X[:, ::-1] / 2, 2).ravel()
    untidy = sparse.csr_array((halves, np.tile(np.arange(6)[::-1], 180), np.arange(91) * 12))

    expected = scores(clone(model).fit(X, y), X)
    fitted = clone(model).fit(untidy, y)
    np.testing.assert_array_equal(scores(fitted, untidy), expected)
    np.testing.assert_array_equal(scores(fitted, X[[7]]), expected[[7]])
    np.testing.assert_array_equal(untidy.data, np.tile(X[:, ::-1] / 2, 2).ravel())


@pytest.mark.slow
def test_checking_a_trees_settings_does_not_load_numba():
    code = (
        "import sys; from pipeline.models import C45Tree; C45Tree().check_parameters(); "
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
