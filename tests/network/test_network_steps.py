"""One step at a time: the fast path against the reference, and that against dense torch SGD."""

import os
import pickle
import platform
import subprocess
import sys

import numpy as np
import pytest
import torch
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit

from pipeline.models.network import DeepRectifierNetwork, fast, kernels, reference
from pipeline.models.network.layers import Initialisation, Layers
from pipeline.models.network.sgd import Sgd

activations = pytest.mark.parametrize("rectified", [True, False], ids=["rectifier", "sigmoid"])


def problem(hidden, rectified, classes=2, heads=1, rows=47, terms=60, seed=0):
    """Two equal networks and their data, which includes an empty document."""
    rng = np.random.default_rng(seed)
    dense = rng.normal(size=(rows, terms)) * (rng.random((rows, terms)) < min(0.25, 40 / terms))
    dense[3] = 0
    layers = Layers([terms, *hidden, classes * heads], rectified)
    layers.initialise(Initialisation(1.0, 1.4, 1.4, 0.0), 4.0, rng)
    for biases in layers.biases:
        biases[:] = rng.normal(0, 0.1, len(biases)) - (0 if rectified else 2)
    twin = Layers.holding(layers.weights, layers.biases, rectified)
    X = sparse.csr_array(dense, dtype=np.float32)
    return layers, twin, X, rng.integers(classes, size=(rows, heads)), rng.permutation(rows)


def assert_same_network(ours, theirs):
    # Whole buffers, so the padding has to stay zero too.
    assert_allclose(ours.buffer, theirs.buffer, rtol=1e-6, atol=1e-6)
    assert_allclose(ours.bias_rows, theirs.bias_rows, rtol=2e-6, atol=1e-6)


@activations
@pytest.mark.parametrize(
    ("hidden", "classes", "heads", "sgd"),
    [
        pytest.param([1], 2, 1, Sgd(0.04, 10), id="one unit"),
        pytest.param([80, 160], 2, 1, Sgd(0.04, 10), id="whole strips"),
        pytest.param([97, 49, 161], 2, 1, Sgd(0.04, 10, 0.1), id="decay"),
        pytest.param([33, 7], 91, 1, Sgd(0.04, 10, 0.01), id="many classes"),
        pytest.param([33, 7], 300, 1, Sgd(0.04, 10, 0.01), id="wide output"),
        pytest.param([33, 90], 2, 130, Sgd(0.004, 10), id="wide and shared"),
        pytest.param([33, 7], 5, 1, Sgd(0.04, 10, smoothing=0.2), id="smoothing"),
        pytest.param([50, 50], 2, 6, Sgd(0.04, 10, 0.01), id="shared"),
        pytest.param([20, 20], 3, 1, Sgd(0.04, 1), id="batch of one"),
        pytest.param([20, 20], 3, 1, Sgd(0.04, 64), id="batch larger than the data"),
    ],
)
def test_every_step_matches_the_reference(hidden, classes, heads, sgd, rectified):
    ours, theirs, X, targets, order = problem(hidden, rectified, classes, heads)
    for first in range(0, len(order), sgd.batch_size):  # the last batch is ragged
        batch, before = order[first : first + sgd.batch_size], ours.bias_rows.copy()
        loss = fast.descend(ours, X, targets, batch, sgd)
        assert loss == pytest.approx(reference.descend(theirs, X, targets, batch, sgd), rel=1e-5)
        assert_same_network(ours, theirs)
        assert np.abs(ours.bias_rows - before).max() > 1e-4


@pytest.mark.parametrize(("hidden", "rectified"), [([1000] * 3, True), ([3000], False)])
def test_the_papers_sizes_match_the_reference(hidden, rectified):
    ours, theirs, X, targets, order = problem(hidden, rectified, rows=25, terms=2000)
    fast.descend(ours, X, targets, order, Sgd(0.04, 10, 1e-3))
    reference.descend(theirs, X, targets, order, Sgd(0.04, 10, 1e-3))
    assert_same_network(ours, theirs)


@activations
# A decay of 10 forces the scale to fold.
@pytest.mark.parametrize(("weight_decay", "smoothing"), [(0, 0.0), (0.05, 0.2), (10, 0.0)])
def test_both_back_ends_match_dense_torch_sgd_over_an_epoch(rectified, weight_decay, smoothing):
    ours, theirs, X, targets, order = problem([30, 20], rectified, classes=3, rows=205)
    weights = [torch.tensor(array.copy(), requires_grad=True) for array in ours.weights]
    biases = [torch.tensor(array.copy(), requires_grad=True) for array in ours.biases]
    groups = [{"params": weights, "weight_decay": weight_decay}, {"params": biases}]
    optimiser = torch.optim.SGD(groups, lr=0.04)
    activation = torch.relu if rectified else torch.sigmoid
    for batch in np.split(order, range(10, len(order), 10)):
        sums = torch.tensor(X[batch].toarray()) @ weights[0] + biases[0]
        for weight, bias in zip(weights[1:], biases[1:], strict=True):
            sums = activation(sums) @ weight + bias
        optimiser.zero_grad()
        true = torch.tensor(targets[batch, 0])
        torch.nn.functional.cross_entropy(sums, true, label_smoothing=smoothing).backward()
        optimiser.step()

    sgd = Sgd(0.04, 10, weight_decay, smoothing=smoothing)
    fast.descend(ours, X, targets, order, sgd)
    reference.descend(theirs, X, targets, order, sgd)
    for layers in (ours, theirs):
        for found, expected in zip(layers.weights + layers.biases, weights + biases, strict=True):
            assert_allclose(found, expected.detach(), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("descend", [fast.descend, reference.descend], ids=["fast", "torch"])
def test_skipping_drops_only_the_well_classified_documents(descend):
    skipping, exact, X, _, order = problem([40, 40], rectified=True)
    for layers in (skipping, exact):
        layers.weights[-1] *= 4
    margins = np.diff(fast.logits(exact, X)).ravel()
    targets = (margins > 0).astype(np.int64)[:, None]
    live = np.flatnonzero(expit(-np.abs(margins)) >= 0.1)
    assert 5 < len(live) < len(order) - 5

    descend(skipping, X, targets, order, Sgd(0.04, len(order), skip_below=0.1))
    # The skipped documents still count in the batch's mean.
    descend(exact, X, targets, live, Sgd(0.04 * len(live) / len(order), len(live)))
    assert_same_network(skipping, exact)


@pytest.mark.parametrize("descend", [fast.descend, reference.descend], ids=["fast", "torch"])
def test_rows_of_absent_terms_are_not_touched(descend):
    layers, _, X, targets, order = problem([20], rectified=True)
    absent = np.setdiff1d(np.arange(X.shape[1]), X[order[:2]].indices)
    layers.weights[0][absent] = np.nan
    assert np.isfinite(descend(layers, X, targets, order[:2], Sgd(0.04, 1)))
    assert_array_equal(np.flatnonzero(np.isnan(layers.weights[0]).any(axis=1)), absent)


def test_sigmoid_has_float32_precision():
    sigmoid = njit(lambda x: kernels.sigmoid(x))
    x = np.linspace(-100, 100, 4001, dtype=np.float32)
    assert_allclose([sigmoid(value) for value in x], expit(x.astype(float)), rtol=2e-6, atol=1e-13)


def test_heavy_decay_leaves_no_denormals():
    layers, _, X, targets, order = problem([20], rectified=True, terms=2000, rows=10)
    fast.descend(layers, X, targets, np.tile(order, 130), Sgd(0.04, 10, 12.5))  # 2 ** -130
    sizes = np.abs(layers.buffer)
    assert np.all((sizes == 0) | (sizes >= np.finfo(np.float32).tiny))


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs an x86-64 CPU")
def test_a_processor_without_avx_gets_the_same_network(tmp_path):
    X = np.random.default_rng(0).normal(size=(50, 9))
    model = DeepRectifierNetwork(hidden=[90, 20], max_epochs=1, min_epoch_steps=0, random_state=0)
    script = (
        "import pickle, sys; model, X = pickle.load(sys.stdin.buffer);"
        "print(*model.fit(X, X[:, 0] > 0).decision_function(X));"
        "assert 'torch' not in sys.modules, 'the fast path needs no torch'"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps((model, X)), env=generic
    )
    native = model.fit(X, X[:, 0] > 0).decision_function(X)
    assert_allclose(np.array(printed.split(), dtype=float), native, atol=1e-5)
