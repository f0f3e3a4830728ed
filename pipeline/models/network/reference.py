"""An epoch of SGD in torch autograd: the definition that the fast path is held to."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn.functional import cross_entropy, embedding_bag, one_hot

from pipeline.models.base.devices import require_device
from pipeline.models.network.layers import Layers
from pipeline.models.network.sgd import Sgd


def descend(
    layers: Layers,
    X: csr_array,
    targets: np.ndarray,
    order: np.ndarray,
    sgd: Sgd,
    device: str = "cpu",
) -> float:
    """Train on the rows in `order`. Returns their summed loss.

    `targets` is documents x heads, and holds the true output of each softmax head.
    """
    require_device(device)
    weights = [_parameter(array, device) for array in layers.weights]
    biases = [_parameter(array, device) for array in layers.biases]
    activation = torch.relu if layers.rectified else torch.sigmoid
    # The first layer's true weights are `scale * weights[0]`, so that decay need not touch
    # the rows of absent terms.
    scale = 1.0
    total = torch.zeros((), dtype=torch.float64, device=device)

    for first in range(0, len(order), sgd.batch_size):
        batch = order[first : first + sgd.batch_size]
        true = torch.as_tensor(targets[batch], device=device)  # documents x heads

        sums = scale * _sparse_product(X[batch], weights[0]) + biases[0]
        for weight, bias in zip(weights[1:], biases[1:], strict=True):
            sums = activation(sums) @ weight + bias
        logits = sums.view(*true.shape, -1).transpose(1, 2)  # documents x classes x heads
        total += cross_entropy(logits.detach(), true, reduction="sum")

        wanted = one_hot(true, logits.shape[1]).transpose(1, 2) * (1 - sgd.smoothing)
        wanted = wanted + sgd.smoothing / logits.shape[1]
        losses = cross_entropy(logits, wanted, reduction="none")  # documents x heads
        counted = (logits.detach().softmax(dim=1) - wanted).abs().amax(dim=(1, 2)) >= sgd.skip_below
        loss = (losses.sum(dim=1) * counted).mean()
        gradients = torch.autograd.grad(loss, weights + biases)

        with torch.no_grad():
            weights[0].sub_(gradients[0], alpha=sgd.rate / (scale * scale * sgd.shrink))
            scale *= sgd.shrink
            if scale < 0.5:
                weights[0].mul_(scale)
                scale = 1.0
            for weight in weights[1:]:
                weight.mul_(sgd.shrink)
            for parameter, gradient in zip(weights[1:] + biases, gradients[1:], strict=True):
                parameter.sub_(gradient, alpha=sgd.rate)

    trained = [scale * weights[0], *weights[1:], *biases]
    for array, parameter in zip(layers.weights + layers.biases, trained, strict=True):
        array[...] = parameter.detach().cpu().numpy()
    return total.item()


def _sparse_product(X: csr_array, weight: torch.Tensor) -> torch.Tensor:
    """`X @ weight`, reading only the rows of terms present; the gradient is as sparse."""
    terms = torch.tensor(X.indices, dtype=torch.int64, device=weight.device)
    starts = torch.tensor(X.indptr[:-1], dtype=torch.int64, device=weight.device)
    values = torch.tensor(X.data, dtype=torch.float32, device=weight.device)
    return embedding_bag(terms, weight, starts, mode="sum", sparse=True, per_sample_weights=values)


def _parameter(array: np.ndarray, device: str) -> torch.Tensor:
    return torch.tensor(np.ascontiguousarray(array), device=device, requires_grad=True)
