"""The paper's training recipe, around either back end's epoch."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from pipeline.models.network import fast
from pipeline.models.network.layers import Layers
from pipeline.models.network.recipe import Recipe
from pipeline.models.network.sampling import epoch_order, validation_split
from pipeline.models.network.schedule import Schedule
from pipeline.models.network.sgd import Sgd
from pipeline.models.protocol import Progress

DIVERGED_LOSS = 100.0  # mean cross-entropy; guessing among a thousand classes scores 7


class Trained(NamedTuple):
    """The best epoch's network, and how training went."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    history: list[dict[str, float]]
    best_epoch: int
    n_steps: int


def train(
    settings: Recipe,
    layers: Layers,
    X: csr_array,
    targets: np.ndarray,
    groups: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> Trained:
    """Train `layers` until the validation documents stop improving."""
    classes = _strata(targets)
    training, validation = validation_split(classes, groups, settings.validation_fraction, rng)
    X_validation = X[validation]
    descend = _back_end(settings)
    schedule = Schedule(settings.learning_rate, settings.patience)
    initial_norms = fast.l1_norms(layers) if settings.l1_rescale else None
    smallest_epoch = settings.min_epoch_steps * settings.batch_size

    weights = [np.empty(array.shape, np.float32) for array in layers.weights]
    biases = [np.empty_like(array) for array in layers.biases]
    history: list[dict[str, float]] = []
    best_epoch = n_steps = 0
    for epoch in range(1, settings.max_epochs + 1):
        progress(epoch - 1, settings.max_epochs, "epochs at most")
        sgd = Sgd(schedule.rate, settings.batch_size, settings.weight_decay, settings.skip_below)
        drawn = epoch_order(classes[training], smallest_epoch, settings.sampling_lambda, rng)
        train_loss = descend(layers, X, targets, training[drawn], sgd) / targets[drawn].size
        n_steps += -(-len(drawn) // sgd.batch_size)
        _check_finite(train_loss, epoch, sgd)
        if initial_norms is not None:
            fast.rescale(layers, initial_norms / fast.l1_norms(layers))

        error, loss = _score(fast.logits(layers, X_validation), targets[validation])
        _check_finite(loss, epoch, sgd)
        history.append(
            {
                "epoch": epoch,
                "train_loss": train_loss,
                "validation_loss": loss,
                "validation_error": error,
                "learning_rate": sgd.rate,
            }
        )
        if schedule.improved(error, loss):
            best_epoch = epoch
            for kept, current in zip(weights + biases, layers.weights + layers.biases, strict=True):
                kept[...] = current
        if schedule.finished:
            break
    return Trained(weights, biases, history, best_epoch, n_steps)


def _back_end(settings: Recipe) -> Callable[..., float]:
    if settings.thread_safe:
        return fast.descend
    from pipeline.models.network import reference

    return partial(reference.descend, device=settings.device)


def _strata(targets: np.ndarray) -> np.ndarray:
    """Each document's class or, with several heads, its rarest label from 1 (0 for none)."""
    if targets.shape[1] == 1:
        return targets[:, 0]
    rarity = targets / np.maximum(targets.sum(axis=0), 1)
    return np.where(targets.any(axis=1), rarity.argmax(axis=1) + 1, 0)


def _score(logits: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The error rate and mean cross-entropy, over documents and heads."""
    heads = logits.astype(np.float64).reshape(*targets.shape, -1)
    with np.errstate(invalid="ignore"):  # a diverged network gives NaN, which the caller reports
        losses = -np.take_along_axis(log_softmax(heads, axis=2), targets[..., None], axis=2)
    return float((heads.argmax(axis=2) != targets).mean()), float(losses.mean())


def _check_finite(loss: float, epoch: int, sgd: Sgd) -> None:
    if not loss < DIVERGED_LOSS:  # written so that NaN fails too
        raise ValueError(
            f"The network diverged in epoch {epoch}: its loss is {loss:.3g}. "
            f"Lower learning_rate (now {sgd.rate:g}) or input_scale."
        )
