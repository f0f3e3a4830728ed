"""The splits that models make for themselves keep groups whole and, given times, look only back."""

import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from pipeline import models
from pipeline.models.base.protocol import FitContext, abilities, best_params
from pipeline.models.base.scores import scores_of
from pipeline.models.encoders import KernelHead
from pipeline.models.one_vs_rest import OneVsRest
from pipeline.splitting import folds

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
ROWS, CLASSES, TERMS = 150, 3, 60
NETWORK = {"hidden": [16], "max_epochs": 4, "min_epoch_steps": 60, "random_state": 0}
COUNTS = {"weighting": "counts"}
SINGLE = {
    "svm": models.LinearSVM(random_state=0),
    "maxent": models.MaxEnt(),
    "many_class_svm": models.LinearSVM().for_many_classes(False),
    "naive_bayes": models.NaiveBayes(),
    "gaussian_nb": models.GaussianNaiveBayes(),
    "bayes": models.ThreeLayerBayes(2, random_state=0),
    "bayes_pos": models.ProductOfSumsBayes(random_state=0),
    "gaussian_bayes": models.GaussianThreeLayerBayes(2, random_state=0),
    "drn": models.DeepRectifierNetwork(**NETWORK),
    "ann": models.SigmoidNetwork(**NETWORK),
    "head": KernelHead(),
    "stack": models.Stack({"own": {"estimator": models.NaiveBayes(0.1), "input": COUNTS}}),
}
MULTI = {
    "one_vs_rest": OneVsRest(models.NaiveBayes()),
    "many_label_svm": models.LinearSVM().for_many_classes(True),
    "many_label_bayes": models.ThreeLayerBayes(random_state=0).for_many_classes(True),
    "shared_drn": models.DeepRectifierNetwork(shared=True, **NETWORK),
    "label_head": KernelHead(),
    "label_stack": SINGLE["stack"],
}
FAMILIES = SINGLE | MULTI


def tickets(name, y=None):
    """Noisy counts in shuffled order, a fifth of them from customers who keep coming back."""
    random = np.random.default_rng(0)
    times = random.permutation(ROWS) // 2 * 1.0
    groups = np.where(random.random(ROWS) < 0.2, random.integers(8, size=ROWS), 8 + np.arange(ROWS))
    y = random.integers(CLASSES, size=ROWS) if y is None else y(times)
    X = random.poisson(0.2 + 0.6 * (np.arange(TERMS) % CLASSES == y[:, None]))
    if isinstance(FAMILIES[name], models.Stack):
        words = [f"w{chr(97 + k % 26)}{chr(97 + k // 26)}x" for k in range(TERMS)]
        X = [" ".join(np.repeat(words, row)) for row in X]
    elif not isinstance(FAMILIES[name], KernelHead):
        X = sparse.csr_array(X if "bayes" in name else normalize(X))
    return X, np.eye(CLASSES, dtype=int)[y] if name in MULTI else y, groups, times


def fit(name, X, y, **context):
    FitContext(**context).fit(model := clone(FAMILIES[name]), X, y)
    return model


@pytest.mark.parametrize("by_time", [False, True])
@pytest.mark.parametrize("name", FAMILIES)
def test_every_split_that_a_model_makes_obeys_the_rule(name, by_time, monkeypatch):
    made, split = [], folds.Split
    monkeypatch.setattr(folds, "Split", lambda *rows: made.append(rows) or split(*rows))
    X, y, groups, times = tickets(name)
    fit(name, X, y, groups=groups, times=times if by_time else None)
    assert made
    for train, test in made:
        assert not set(groups[train]) & set(groups[test])
        assert (times[train].max() < times[test].min()) == by_time


class Spy(ClassifierMixin, BaseEstimator):
    """Notes each fit's rows, and those that it then scores. A text is its row's number."""

    takes_text = True
    calls = []  # noqa: RUF012

    def fit(self, X, y, groups=None, times=None):
        self.seen_ = np.array(X, dtype=int), groups, times
        return self

    def decision_function(self, X):
        self.calls.append((*self.seen_, np.array(X, dtype=int)))
        return np.zeros((len(X), CLASSES))


def test_a_stack_gives_each_member_the_past_with_its_groups_and_times(monkeypatch):
    monkeypatch.setattr(Spy, "calls", [])
    _, y, groups, times = tickets("stack")
    models.Stack({"spy": Spy()}).fit(list(map(str, range(ROWS))), y, groups, times=times)
    assert len(Spy.calls) == 3
    for train, its_groups, its_times, test in Spy.calls:
        np.testing.assert_array_equal([its_groups, its_times], [groups[train], times[train]])
        assert times[train].max() < times[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_the_head_is_calibrated_on_fits_to_the_past_alone(monkeypatch):
    X, y, groups, times = tickets("head")
    seen = []
    monkeypatch.setattr(KernelHead, "_calibrate", lambda _, *given: seen.append(given) or 1.0)
    head = KernelHead().fit(X, y, groups, times)
    ((held_out, splits, _),) = seen
    kernel = head._kernel(head._centred(X))
    for ours, (train, test) in zip(held_out(1.0), splits, strict=True):
        wanted = np.eye(CLASSES)[y[train]] - head.shares_
        duals = np.linalg.solve(kernel[np.ix_(train, train)] + np.eye(len(train)), wanted)
        np.testing.assert_allclose(ours, kernel[np.ix_(test, train)] @ duals, atol=0.01)


@pytest.mark.parametrize(
    "classes_at",
    [
        lambda times: np.where(times > 68, 2, times % 2).astype(int),
        lambda times: np.digitize(times, [61, 68]),
    ],
    ids=["a new class", "one class in the past"],
)
@pytest.mark.parametrize("name", FAMILIES)
def test_a_class_that_only_the_latest_documents_have_is_learned(name, classes_at):
    X, y, groups, times = tickets(name, classes_at)
    times[:3] = np.nan
    scores = scores_of(fit(name, X, y, groups=groups, times=times), X)[:, 2]
    is_new = y[:, 2] == 1 if name in MULTI else y == 2
    assert np.mean(scores[is_new, None] > scores[~is_new]) > 0.9


@pytest.mark.parametrize("name", FAMILIES)
def test_a_model_with_its_choices_pinned_is_the_same_and_has_none_left(name):
    X, y, groups, _ = tickets(name)
    fitted = fit(name, X, y, groups=groups)
    best = json.loads(json.dumps(best_params(fitted)))
    automatic = {key for key, value in fitted.get_params(deep=False).items() if value == "auto"}
    assert set(best) == ({"settled"} if name == "one_vs_rest" else automatic)

    FitContext(groups).fit(pinned := clone(fitted).set_params(**best), X, y)
    assert best_params(pinned) == {}
    if name != "many_label_bayes":  # whose trial fit runs EM with the first alpha of its grid
        np.testing.assert_array_equal(scores_of(pinned, X), scores_of(fitted, X))


def test_choices_are_found_in_a_pipeline_and_a_stack_but_not_in_a_template():
    texts, y, _, _ = tickets("stack")
    steps = make_pipeline(CountVectorizer(), TfidfTransformer(), models.MaxEnt())
    assert best_params(steps.fit(texts, y)) == {"maxent__C": steps[-1].chosen_["C"]}
    copies = make_pipeline(CountVectorizer(), CalibratedClassifierCV(models.NaiveBayes(), cv=2))
    assert best_params(copies.fit(texts, y)) == {}

    shared = {"estimator": models.NaiveBayes(), "input": COUNTS}
    stack = models.Stack({"a": shared, "b": shared}, folds=2).set_params(members__b__alpha=0.7)
    alpha = abilities(stack.fit(texts, y).members_.fitted_[0]["a"].estimator_).chosen_["alpha"]
    assert best_params(stack) == {"members__a__alpha": alpha}
    params = clone(stack).set_params(members__a__input__min_df=2, **best_params(stack)).get_params()
    assert [params[f"members__{name}__alpha"] for name in "ab"] == [alpha, 0.7]
    assert (params["members__a__input__min_df"], shared["input"]) == (2, {"weighting": "counts"})
    assert best_params(stack.fit(texts, np.eye(CLASSES, dtype=int)[y])) == {}
    with pytest.raises(ValueError, match="members__c__alpha names no member"):
        stack.set_params(members__c__alpha=1)
