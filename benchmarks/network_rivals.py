"""The same networks trained the ordinary way. Each function returns the steps it took."""

import warnings
from itertools import pairwise

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from torch import nn

from pipeline.models.network import DeepRectifierNetwork
from pipeline.models.network.estimators import NetworkClassifier
from pipeline.models.network.sampling import validation_split


def fit_plain_torch(like: NetworkClassifier, X: csr_array, y: np.ndarray) -> int:
    """Dense `nn.Linear` layers under `torch.optim.SGD`, with a validation pass per epoch."""
    torch.manual_seed(0)
    activation = nn.ReLU if isinstance(like, DeepRectifierNetwork) else nn.Sigmoid
    modules = []
    for n_inputs, n_outputs in pairwise([X.shape[1], *like.hidden, 2]):
        modules += [nn.Linear(n_inputs, n_outputs), activation()]
    network = nn.Sequential(*modules[:-1])
    optimiser = torch.optim.SGD(
        network.parameters(), lr=like.learning_rate, weight_decay=like.weight_decay
    )
    inputs, targets = torch.tensor((X * like.input_scale).toarray()), torch.tensor(y)
    rng = np.random.default_rng(0)
    train, validation = validation_split(y, np.arange(len(y)), like.validation_fraction, rng)

    steps = 0
    for _ in range(like.max_epochs):
        for batch in torch.tensor(rng.permutation(train)).split(like.batch_size):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), targets[batch]).backward()
            optimiser.step()
            steps += 1
        with torch.no_grad():
            network(inputs[validation])
    return steps


def fit_scikit_learn(like: NetworkClassifier, X: csr_array, y: np.ndarray) -> int:
    """`MLPClassifier` with plain SGD, on the sparse matrix."""
    model = MLPClassifier(
        like.hidden,
        activation="relu" if isinstance(like, DeepRectifierNetwork) else "logistic",
        solver="sgd",
        momentum=0,
        alpha=like.weight_decay * like.batch_size,
        batch_size=like.batch_size,
        learning_rate_init=like.learning_rate,
        max_iter=like.max_epochs,
        early_stopping=True,
        validation_fraction=like.validation_fraction,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X * like.input_scale, y)
    return model.n_iter_ * -(-(model.t_ // model.n_iter_) // like.batch_size)
