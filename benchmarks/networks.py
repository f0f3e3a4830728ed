"""Time the networks against plain PyTorch and scikit-learn, on the Reuters top-10 features.

Every figure but the two-core one uses one thread. Run it on an otherwise idle machine.
"""

import argparse
from collections.abc import Callable
from functools import partial
from time import perf_counter
from timeit import repeat

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_name
from scipy.sparse import csr_array
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.inputs import features
from benchmarks.network_rivals import fit_plain_torch, fit_scikit_learn
from pipeline.models.network import DeepRectifierNetwork, SigmoidNetwork, fast
from pipeline.models.network.estimators import NetworkClassifier
from pipeline.models.network.layers import Layers, aligned_zeros
from pipeline.models.network.sgd import Sgd
from pipeline.models.one_vs_rest import OneVsRest

FAMILIES = {"drn": DeepRectifierNetwork, "ann": SigmoidNetwork}
WIDE = 50_000  # terms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", help="settings, such as split.train_size=1000")
    parser.add_argument("--model", choices=FAMILIES, help="default: both")
    arguments = parser.parse_args()

    corpus, X, _ = features(arguments.overrides)
    labels = corpus.targets().astype(np.int64)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # spares the rivals a slowdown that the fast path avoids
    torch.optim.SGD([torch.zeros(1)])  # its first use imports for seconds
    DeepRectifierNetwork(hidden=[1], max_epochs=1).fit(X, labels[:, 0])  # loads the kernels
    print(f"{get_host_cpu_name()}; {X.shape[0]} training rows, {X.shape[1]} terms")

    with threadpool_limits(1):
        for name in [arguments.model] if arguments.model else FAMILIES:
            # One pass an epoch on any number of rows, as the rivals have.
            report(name, FAMILIES[name](random_state=0, min_epoch_steps=0), X, labels)


def report(name: str, model: NetworkClassifier, X: csr_array, labels: np.ndarray) -> None:
    y = labels[:, 0]
    one_epoch = clone(model).set_params(max_epochs=1)
    exact = clone(one_epoch).set_params(skip_below=0)
    fits: dict[str, Callable[[], int]] = {
        "Plain torch, one epoch": partial(fit_plain_torch, one_epoch, X, y),
        "MLPClassifier, one epoch": partial(fit_scikit_learn, one_epoch, X, y),
        "Ours, one epoch": lambda: one_epoch.fit(X, y).n_steps_,
        "Ours, one epoch, `skip_below=0`": lambda: exact.fit(X, y).n_steps_,
        "Ours, all classes to their stop": partial(fit_classes, model, X, labels, 1),
        "The same on two cores": partial(fit_classes, model, X, labels, 2),
    }
    print(f"\n| `{name}`, whole fit | Steps | ms a step | Against plain torch |\n|---|---|---|---|")
    costs = []
    for title, fit in fits.items():
        start = perf_counter()
        steps = fit()
        costs.append(1e3 * (perf_counter() - start) / steps)
        print(f"| {title} | {steps} | {costs[-1]:.2f} | {costs[0] / costs[-1]:.1f}× |", flush=True)
    print(f"\nTwo cores against one: {costs[-2] / costs[-1]:.2f}×")

    narrow, wide, floor = step_cost(exact, X, y), step_cost(exact, widen(X), y), floor_of(exact, X)
    print(f"A step that skips nothing: {narrow:.2f} ms; with {WIDE:,} terms: {wide:.2f} ms")
    print(f"Memory floor: {floor:.2f} ms, so that step takes {narrow / floor:.1f}× the floor")


def fit_classes(model: NetworkClassifier, X: csr_array, labels: np.ndarray, cores: int) -> int:
    return sum(one.n_steps_ for one in OneVsRest(model, cores).fit(X, labels).estimators_)


def step_cost(model: NetworkClassifier, X: csr_array, y: np.ndarray) -> float:
    """Milliseconds a step in the kernels alone, starting from a network trained for an epoch."""
    model.fit(X, y)
    layers = Layers.holding(model.coefs_, model.intercepts_, model._rectified)
    order, sgd = np.arange(len(y)), Sgd(model.learning_rate, model.batch_size)
    epoch = partial(fast.descend, layers, X * model.input_factor_, y[:, None].copy(), order, sgd)
    return fastest(epoch, 2) * model.batch_size / len(y)


def widen(X: csr_array) -> csr_array:
    """The same documents, with each term spread at random over many columns."""
    spread = WIDE // X.shape[1]
    columns = X.indices * spread + np.random.default_rng(0).integers(spread, size=X.nnz)
    return csr_array((X.data, columns, X.indptr), shape=(X.shape[0], WIDE))


def floor_of(model: NetworkClassifier, X: csr_array) -> float:
    """Milliseconds to read a step's weights once, then to read and write them once."""
    starts = range(0, X.shape[0], model.batch_size)
    terms = np.mean([len(set(X[first : first + model.batch_size].indices)) for first in starts])
    sizes = np.array([round(terms), *model.hidden, 2])
    weights = aligned_zeros(sizes[:-1] @ sizes[1:])
    return fastest(lambda: (weights.max(), np.multiply(weights, 1, out=weights)), 100)


def fastest(work: Callable[[], object], repeats: int) -> float:
    """The shortest of several runs, in milliseconds."""
    return 1e3 * min(repeat(work, number=1, repeat=repeats))


if __name__ == "__main__":
    main()
