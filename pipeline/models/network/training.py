"""The paper's training schedule, around either back end's epoch."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from pipeline.evaluation.thresholds import shared_threshold
from pipeline.models.base.protocol import Progress
from pipeline.models.network import fast
from pipeline.models.network.layers import MOST_TRANSPOSED, Layers, copy_into
from pipeline.models.network.sampling import epoch_order, validation_split
from pipeline.models.network.sgd import TrainingSettings

DIVERGED_LOSS = 100.0  # mean cross-entropy; guessing among a thousand classes scores 7
FINAL_RATE = 0.25  # of the first rate, at most
TOLERANCE = 1e-4  # a smaller fall in cross-entropy is no improvement


class Schedule:
    """Halves the rate after an epoch without improvement; stops after `patience` in a row."""

    def __init__(self, rate: float, patience: int) -> None:
        self.rate = rate
        self._patience = patience
        self._best_error = self._best_loss = math.inf
        self._failures = 0

    @property
    def finished(self) -> bool:
        return self._failures >= self._patience

    def improved(self, error: float, loss: float) -> bool:
        """Record an epoch's validation scores, and say whether they are the best so far.

        Cross-entropy breaks ties: while a network still answers "no" to every document of a
        rare class, its error rate stands still although it is learning.
        """
        tied = error == self._best_error
        if error < self._best_error or (tied and loss < self._best_loss - TOLERANCE):
            self._best_error, self._best_loss, self._failures = error, loss, 0
            return True
        self._failures += 1
        self.rate /= 2
        return False


class Trained(NamedTuple):
    """The best epoch's network, and how training went."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    history: list[dict[str, float]]
    best_epoch: int
    n_steps: int
    threshold: float  # the log-odds from which a label is given


def train(
    settings: TrainingSettings,
    layers: Layers,
    X: csr_array,
    targets: np.ndarray,
    groups: np.ndarray,
    times: np.ndarray | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Trained:
    """Train `layers` until the validation documents stop improving, then on all for a while."""
    classes = _strata(targets)
    training, validation = validation_split(
        classes, groups, settings.validation_fraction, rng, times
    )
    X_validation = X[validation]
    descend = _back_end(settings)
    schedule = Schedule(settings.learning_rate, settings.patience)
    initial_norms = fast.l1_norms(layers) if settings.l1_rescale else None
    smallest_epoch = settings.min_epoch_steps * settings.batch_size
    steps: list[int] = []  # of each epoch
    # The latest documents are the most like those to come, and may hold a class that is new. So
    # once they have settled the schedule, it is run from the start on every document.
    repeats = times is not None and len(training) < len(targets)
    most_epochs = settings.max_epochs * (2 if repeats else 1) + settings.final_epochs

    def run_epoch(rows: np.ndarray, rate: float) -> float:
        progress(len(steps), most_epochs, "epochs at most")
        order = rows[epoch_order(classes[rows], smallest_epoch, settings.sampling_lambda, rng)]
        loss = descend(layers, X, targets, order, settings.sgd(rate))
        loss /= len(order) * targets.shape[1]
        steps.append(-(-len(order) // settings.batch_size))
        _check_finite(loss, len(steps), rate)
        if initial_norms is not None:
            fast.rescale(layers, initial_norms / fast.l1_norms(layers))
        return loss

    current = layers.weights + layers.biases
    first = [np.array(array) for array in current] if repeats else []
    best = [np.empty(array.shape, np.float32) for array in current]
    history: list[dict[str, float]] = []
    best_epoch, best_threshold = 0, 0.0
    for epoch in range(1, settings.max_epochs + 1):
        train_loss = run_epoch(training, schedule.rate)
        error, loss, threshold = _score(fast.logits(layers, X_validation), targets[validation])
        _check_finite(loss, epoch, schedule.rate)
        history.append(
            {
                "epoch": epoch,
                "train_loss": train_loss,
                "validation_loss": loss,
                "validation_error": error,
                "learning_rate": schedule.rate,
            }
        )
        if schedule.improved(error, loss):
            best_epoch, best_threshold = epoch, threshold
            copy_into(best, current)
        if schedule.finished:
            break

    final_rate = min(history[best_epoch - 1]["learning_rate"], settings.learning_rate * FINAL_RATE)
    rates = [final_rate / 2**halvings for halvings in range(settings.final_epochs)]
    if repeats:
        # Validation can't tell when a class that it never trained on has been learned.
        saw_all = np.isin(classes, classes[training]).all()
        rates = [row["learning_rate"] for row in history[: best_epoch if saw_all else None]] + rates
    if rates:
        copy_into(current, first if repeats else best)
        for rate in rates:
            run_epoch(np.arange(len(targets)), rate)
        copy_into(best, current)
    depth = len(layers.weights)
    return Trained(best[:depth], best[depth:], history, best_epoch, sum(steps), best_threshold)


def has_many_heads(targets: np.ndarray) -> bool:
    return 2 * targets.shape[1] > MOST_TRANSPOSED


def _back_end(settings: TrainingSettings) -> Callable[..., float]:
    if settings.thread_safe:
        return fast.descend
    from pipeline.models.network import reference

    return partial(reference.descend, device=settings.device)


def _strata(targets: np.ndarray) -> np.ndarray:
    """Each document's class or, with several heads, its rarest label from 1 (0 for none)."""
    if targets.shape[1] == 1:
        return targets[:, 0]
    by_size = np.argsort(targets.sum(axis=0), kind="stable")
    rarest = by_size[targets.astype(bool)[:, by_size].argmax(axis=1)]
    return np.where(targets.any(axis=1), rarest + 1, 0)


def _score(logits: np.ndarray, targets: np.ndarray) -> tuple[float, float, float]:
    """The error rate and mean cross-entropy, over documents and heads, and its threshold.

    Among very many labels, giving none makes few errors. The error is then 1 − the best micro-F1.
    """
    heads = logits.astype(np.float64).reshape(*targets.shape, -1)
    with np.errstate(invalid="ignore"):  # a diverged network gives NaN, which the caller reports
        losses = -np.take_along_axis(log_softmax(heads, axis=2), targets[..., None], axis=2)
    if has_many_heads(targets) and np.isfinite(losses).all():
        f1, threshold = shared_threshold(targets, heads[..., 1] - heads[..., 0])
        return 1 - f1, float(losses.mean()), threshold
    return float((heads.argmax(axis=2) != targets).mean()), float(losses.mean()), 0.0


def _check_finite(loss: float, epoch: int, rate: float) -> None:
    if not loss < DIVERGED_LOSS:  # written so that NaN fails too
        raise ValueError(
            f"The network diverged in epoch {epoch}: its loss is {loss:.3g}. "
            f"Lower learning_rate (now {rate:g}) or input_scale."
        )
