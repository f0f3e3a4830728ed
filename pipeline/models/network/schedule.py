"""The paper's learning-rate schedule and early stopping."""

import math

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
