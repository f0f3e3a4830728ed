"""The settings of training, which both networks have as parameters."""

from dataclasses import dataclass

from pipeline.models.network.sgd import Sgd


@dataclass(kw_only=True, eq=False, repr=False)
class Recipe:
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
