"""The settings of stochastic gradient descent: for one epoch, and for all of training."""

from dataclasses import dataclass
from typing import NamedTuple


class Sgd(NamedTuple):
    """A step is `w -= rate * (gradient + weight_decay * w)`, on the batch's mean loss.

    Biases do not decay. A document has no gradient if every output probability is within
    `skip_below` of its target. `smoothing` is the part of a target that is spread over all outputs.
    """

    rate: float
    batch_size: int
    weight_decay: float = 0.0
    skip_below: float = 0.0
    smoothing: float = 0.0

    @property
    def shrink(self) -> float:
        """What decay multiplies the weights by at each step."""
        return 1 - self.rate * self.weight_decay


@dataclass(kw_only=True, eq=False, repr=False)
class TrainingSettings:
    """Both networks have these as parameters."""

    l1_rescale: bool
    skip_below: float
    learning_rate: float = 0.04
    batch_size: int = 10
    weight_decay: float = 1e-4
    max_epochs: int = 30
    patience: int = 2
    validation_fraction: float = 0.1
    min_epoch_steps: int = 300
    sampling_lambda: float = 0.0
    label_smoothing: float = 0.0
    final_epochs: int = 0
    backend: str = "fast"
    device: str = "cpu"

    @property
    def thread_safe(self) -> bool:
        """The fast path releases the GIL. The other one is torch, which also serves GPUs."""
        return self.backend == "fast" and self.device == "cpu"

    def sgd(self, rate: float) -> Sgd:
        return Sgd(rate, self.batch_size, self.weight_decay, self.skip_below, self.label_smoothing)
