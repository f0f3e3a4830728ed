"""The settings of one epoch, which both back ends take."""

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
