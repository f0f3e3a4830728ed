"""The estimators: scikit-learn's contract, the paper's recipe, and bad input."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, logit, softmax
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score, log_loss, recall_score
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipeline.config.compose import Composer
from pipeline.models.network import DeepRectifierNetwork, SigmoidNetwork, fast
from pipeline.models.network.training import Schedule

both = pytest.mark.parametrize("family", [DeepRectifierNetwork, SigmoidNetwork])


def small(family=DeepRectifierNetwork, **settings):
    hidden = [40, 30] if family is DeepRectifierNetwork else [60]
    return family(**{"hidden": hidden, "max_epochs": 4, "random_state": 0} | settings)


def topics(members, signal=3.0, seed=0):
    """Unit-length tf-idf rows, in which each class favours five terms of its own."""
    rates = np.full((len(members), 400), 0.04)
    rates[:, : 5 * members.shape[1]] += np.repeat(members, 5, axis=1) * signal / 5
    counts = sparse.csr_array(np.random.default_rng(seed).poisson(rates))
    return TfidfTransformer().fit_transform(counts)


def labelled(counts, signal=3.0, seed=0):
    y = np.repeat(np.arange(len(counts)), counts)
    return topics(np.eye(len(counts))[y], signal, seed), y


@parametrize_with_checks(
    [small(), small(SigmoidNetwork), small(sampling_lambda=1), small(shared=True)]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("name", "family", "hidden"),
    [("drn", DeepRectifierNetwork, [1000] * 3), ("ann", SigmoidNetwork, [3000])],
)
def test_the_config_is_the_defaults_and_they_are_the_papers(name, family, hidden):
    config = Composer().settings([f"model={name}"]).model
    defaults = family().get_params() | {"hidden": list(family().hidden)}
    del defaults["device"], defaults["random_state"]
    assert {key: config[key] for key in defaults} == defaults
    paper = {"hidden": hidden, "learning_rate": 0.04, "batch_size": 10, "patience": 2}
    assert paper.items() <= defaults.items()


def test_final_epochs_learn_the_validation_documents_too():
    X, y = np.eye(200), np.arange(200) % 2  # each document has a term of its own
    settings = {"hidden": [32], "validation_fraction": 0.3, "random_state": 0}
    plain, finished = (DeepRectifierNetwork(**settings, final_epochs=n).fit(X, y) for n in (0, 2))
    assert finished.history_ == plain.history_
    assert plain.score(X, y) < 0.92 < finished.score(X, y)


@both
def test_scores_are_the_plain_formula(family):
    X, y = labelled([30, 30, 30])
    model = small(family).fit(X, y)
    activation = expit if family is SigmoidNetwork else lambda sums: np.maximum(sums, 0)
    sums = model.input_scale * X @ model.coefs_[0] + model.intercepts_[0]
    for weights, biases in zip(model.coefs_[1:], model.intercepts_[1:], strict=True):
        sums = activation(sums) @ weights + biases
    assert_allclose(model.predict_proba(X), softmax(sums, axis=1), atol=1e-5)
    assert_allclose(model.decision_function(X), logit(softmax(sums, axis=1)), atol=1e-3)


@both
def test_a_score_is_the_same_to_the_bit_in_any_batch(family):
    X, y = labelled([30, 30])
    model = small(family).fit(X, y)
    X = sparse.vstack([X, sparse.csr_array((1, X.shape[1]))], format="csr")
    alone = [model.decision_function(X[[row]])[0] for row in range(X.shape[0])]
    assert_array_equal(alone, model.decision_function(X))


@both
@pytest.mark.parametrize("settings", [{"l1_rescale": True}, {"sampling_lambda": 0.5}])
def test_whole_fits_agree_between_back_ends(family, settings):
    X, y = labelled([60, 30, 13])
    model = small(family, min_epoch_steps=0, weight_decay=0.01, **settings)
    ours, theirs = clone(model).fit(X, y), clone(model).set_params(backend="torch").fit(X, y)
    assert ours.thread_safe and not theirs.thread_safe
    assert ours.history_ == [pytest.approx(epoch, rel=1e-4) for epoch in theirs.history_]
    for found, expected in zip(ours.coefs_, theirs.coefs_, strict=True):
        assert_allclose(found, expected, atol=1e-5)


def test_threads_give_the_same_networks():
    X, y = labelled([50, 50])

    def scores(seed):
        return small(random_state=seed).fit(X, y).decision_function(X)

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(scores, range(4))), list(map(scores, range(4))))
    assert not np.allclose(scores(0), scores(1))


def test_l1_norms_return_to_their_initial_values_and_decay_lowers_them():
    X, y = labelled([50, 50])

    def norms(**settings):
        return np.array([np.abs(layer).sum() for layer in small(**settings).fit(X, y).coefs_])

    initial = norms(learning_rate=1e-12, l1_rescale=False)
    free = norms(l1_rescale=False, weight_decay=0)
    assert_allclose(norms(l1_rescale=True), initial, rtol=1e-5)
    assert np.all(free > 1.001 * initial)
    assert np.all(norms(l1_rescale=False, weight_decay=0.02) < free)


def test_schedule_halves_after_a_failure_and_stops_after_two_in_a_row():
    schedule = Schedule(0.04, patience=2)
    for error, loss, improved, rate, finished in [
        (0.10, 0.30, True, 0.04, False),
        (0.10, 0.20, True, 0.04, False),  # a plateau, on which the loss still falls
        (0.11, 0.10, False, 0.02, False),
        (0.05, 0.40, True, 0.02, False),
        (0.05, 0.39999, False, 0.01, False),
        (0.06, 0.10, False, 0.005, True),
    ]:
        assert schedule.improved(error, loss) == improved
        assert (schedule.rate, schedule.finished) == (rate, finished)


@both
def test_the_best_epoch_is_kept(family):
    X, y = labelled([200, 200], signal=1)
    model = small(family, max_epochs=30, min_epoch_steps=0).fit(X, y)
    errors = [epoch["validation_error"] for epoch in model.history_]
    assert len(errors) == model.best_epoch_ + 2
    assert errors[model.best_epoch_ - 1] == min(errors)
    assert model.n_steps_ == 36 * len(errors)
    stopped = clone(model).set_params(max_epochs=model.best_epoch_).fit(X, y)
    assert_array_equal(model.decision_function(X), stopped.decision_function(X))


def test_history_holds_scikit_learns_scores():
    X, y = labelled([40, 40, 40], signal=1)
    model = small(max_epochs=1, min_epoch_steps=0, validation_fraction=0).fit(X, y)
    assert model.history_[0]["validation_error"] == pytest.approx(1 - model.score(X, y))
    assert model.history_[0]["validation_loss"] == pytest.approx(
        log_loss(y, model.predict_proba(X))
    )


def test_sampling_draws_from_training_documents_only(monkeypatch):
    trained, validated = [], set()
    descend, logits = fast.descend, fast.logits

    def watch_training(layers, X, targets, order, sgd):
        trained.extend(order)
        return descend(layers, X, targets, order, sgd)

    def watch_validation(layers, X):
        validated.update(X.indices)
        return logits(layers, X)

    monkeypatch.setattr(fast, "descend", watch_training)
    monkeypatch.setattr(fast, "logits", watch_validation)
    y = np.arange(100) < 10
    small(sampling_lambda=1).fit(np.eye(100), y)  # a document's one term is its own number
    assert validated and validated.isdisjoint(trained)
    assert y[list(validated)].mean() <= 0.2
    assert y[trained].mean() == pytest.approx(0.5, abs=0.02)


@both
def test_sampling_raises_the_recall_of_a_rare_class(family):
    (X, y), (X_test, y_test) = labelled([970, 30], 2), labelled([200, 200], 2, seed=1)
    plain, sampled = (
        recall_score(y_test, model.fit(X, y).predict(X_test))
        for model in (small(family, max_epochs=1, sampling_lambda=value) for value in (0, 1))
    )
    assert sampled > plain


@pytest.mark.slow
@both
@pytest.mark.parametrize("counts", [[285, 15], [6] * 50], ids=["rare class", "50 classes"])
def test_the_defaults_keep_up_with_a_linear_svm_on_300_documents(family, counts):
    (X, y), (X_test, y_test) = labelled(counts, 8), labelled(counts, 8, seed=1)
    ours, theirs = (
        f1_score(y_test, model.fit(X, y).predict(X_test), average="macro")
        for model in (family(max_epochs=2, random_state=0), LinearSVC(random_state=0))
    )
    assert ours > theirs - 0.1


@both
def test_a_shared_network_learns_a_label_matrix(family):
    labels = np.random.default_rng(0).random((900, 4)) < 0.3
    X = topics(labels, signal=8)
    model = small(family, shared=True).fit(X[:600], labels[:600])
    assert model.fits_label_matrix and model.coefs_[-1].shape[1] == 8
    assert f1_score(labels[600:], model.predict(X[600:]), average="micro") > 0.9
    assert_allclose(model.predict_proba(X), expit(model.decision_function(X)))
    assert_array_equal(model.predict(X), model.predict_proba(X) > 0.5)


def test_the_features_own_scale_does_not_matter():
    X, y = labelled([30, 30])
    scores = [small().fit(X * size, y).decision_function(X * size) for size in (1, 1024)]
    assert_allclose(*scores, rtol=1e-5)


@both
@pytest.mark.parametrize("backend", ["fast", "torch"])
@pytest.mark.parametrize("rate", [1e3, 1e30])
def test_divergence_is_an_error(family, backend, rate):
    model = small(family, backend=backend, learning_rate=rate, weight_decay=0, min_epoch_steps=0)
    with pytest.raises(ValueError, match=r"diverged in epoch 1.*Lower learning_rate"):
        model.fit(*labelled([50, 50]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden": []}, "hidden must list"),
        ({"hidden": [10, 0]}, "hidden must list"),
        ({"hidden": [2.5]}, "hidden must list"),
        ({"hidden": 100}, "hidden"),
        ({"sampling_lambda": 1.5}, "sampling_lambda"),
        ({"backend": "jax"}, "backend"),
        ({"device": "tpu"}, "device must be"),
        ({"weight_decay": 25}, "weight_decay must be under 1"),
        ({"shared": True, "sampling_lambda": 1}, "shared=false or sampling_lambda=0"),
    ],
)
def test_bad_settings_are_named_before_any_work(settings, message):
    with pytest.raises(ValueError, match=message):
        DeepRectifierNetwork(**settings).check_parameters()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_names_the_remedy():
    with pytest.raises(ValueError, match="Use device=cpu"):
        small(device="cuda").fit(*labelled([10, 10]))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_agrees_with_the_cpu():
    X, y = labelled([50, 50])
    models = [small(device=device, min_epoch_steps=0).fit(X, y) for device in ("cpu", "cuda")]
    assert_allclose(*(model.decision_function(X) for model in models), atol=1e-3)
