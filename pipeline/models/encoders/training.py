"""Fine-tuning in torch. The speed comes from batches with no padding to speak of."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from pipeline.models.base.protocol import CheckpointStore, Progress
from pipeline.models.encoders.backbone import Backbone
from pipeline.models.encoders.windows import Windows
from pipeline.utils.terminal import say

SCALE = 15.0  # from a cosine to a logit
USUAL_EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 3, 10, 200
WARM_UP = 0.1  # of the steps
HEAD_RATE = 1e-3
SORTED_BATCHES = 50  # whose texts are sorted by length together
TOKENS_AT_ONCE = 2048  # a batch with more goes through in parts, which bounds the memory
CHECKPOINT_SECONDS = 60.0


@dataclass(frozen=True)
class Hyperparameters:
    epochs: int
    learning_rate: float
    batch_size: int
    label_smoothing: float
    precision: str
    device: str
    threads: int
    seed: int


def plan_training(
    given: dict[str, Any], backbone: Backbone, texts: int, threads: int
) -> Hyperparameters:
    """Few texts get more epochs, and a deeper or wider encoder a lower rate."""
    enough = ceil(FEWEST_STEPS / ceil(texts / given["batch_size"]))
    automatic = {
        "epochs": min(max(USUAL_EPOCHS, enough), MOST_EPOCHS),
        "learning_rate": min(2e-4 * (6 * 384) / backbone.size, 1e-3),  # MiniLM has 6 layers of 384
        "precision": "bfloat16" if _has_bfloat16(given["device"]) else "float32",
    }
    settled = {
        key: value if given[key] == "auto" else given[key] for key, value in automatic.items()
    }
    kept = {key: given[key] for key in ("batch_size", "label_smoothing", "device")}
    return Hyperparameters(**settled, **kept, threads=threads, seed=given["random_state"] or 0)


class CosineHead(torch.nn.Module):
    """Each class is a direction, which starts at the mean of its texts' frozen vectors."""

    def __init__(self, vectors: np.ndarray, targets: np.ndarray, shares: np.ndarray | None) -> None:
        """`shares` are those of the labels, where a text may have several."""
        super().__init__()
        self.multilabel = shares is not None
        centre, members = torch.tensor(vectors.mean(axis=0)), torch.tensor(targets).float()
        centred = normalize(torch.tensor(vectors) - centre)
        directions = normalize(members.T @ centred)
        bias = torch.zeros(len(directions))
        if shares is not None:  # each label starts out being given as often as it occurs
            cosines = (centred @ directions.T).numpy()
            cuts = [np.quantile(it, 1 - share) for it, share in zip(cosines.T, shares, strict=True)]
            bias = -torch.tensor(cuts).float()
        self.centre = torch.nn.Parameter(centre, requires_grad=False)
        self.directions, self.bias = torch.nn.Parameter(directions), torch.nn.Parameter(bias)

    def forward(self, pooled: torch.Tensor) -> torch.Tensor:
        vectors = normalize(normalize(pooled) - self.centre)
        return SCALE * (vectors @ normalize(self.directions).T + self.bias)

    def arrays(self) -> list[np.ndarray]:
        parts = self.centre, SCALE * normalize(self.directions), SCALE * self.bias
        return [part.detach().numpy().copy() for part in parts]


class Training:
    def __init__(
        self,
        backbone: Backbone,
        head: CosineHead,
        plan: Hyperparameters,
        windows: Windows,
        targets: np.ndarray,
    ) -> None:
        self.backbone, self.head, self.plan = backbone, head, plan
        self.weights, self.targets = windows.weights, targets
        parts = ([window.text for window in each] for each in windows.of_texts)
        self.pieces = list(map(backbone.reader.pieces, parts))
        self.lengths = np.array([sum(map(len, each)) for each in self.pieces])
        self.per_epoch = ceil(len(targets) / plan.batch_size)
        self.steps = plan.epochs * self.per_epoch

        # The table of word pieces is half of a small encoder, and a step would touch all of it.
        backbone.table.requires_grad_(False)
        self.modules = torch.nn.ModuleList([backbone, head]).to(plan.device)
        self.rates = [plan.learning_rate, HEAD_RATE]
        groups = [[it for it in part.parameters() if it.requires_grad] for part in self.modules]
        self.trained = [*groups[0], *groups[1]]
        self.optimiser = torch.optim.AdamW([{"params": group} for group in groups], fused=True)

    def run(
        self, progress: Progress, checkpoints: CheckpointStore | None
    ) -> list[dict[str, float]]:
        """Trains to the end, from the checkpoint if there is one. Returns each epoch's loss."""
        losses = self._restore(checkpoints.get("training") if checkpoints else None)
        started = kept_at = time.monotonic()
        first = len(losses)
        with _threads(self.plan.threads):
            for step, rows in list(enumerate(self._batches()))[first:]:
                losses.append(self._step(step, rows))
                now = time.monotonic()
                left = (now - started) / (step + 1 - first) * (self.steps - step - 1)
                progress(step + 1, self.steps, f"steps, {_duration(left)} left")
                if checkpoints and now - kept_at >= CHECKPOINT_SECONDS:
                    checkpoints.keep("training", self._state(losses))
                    kept_at = time.monotonic()
        self.optimiser.state.clear()
        self.modules.cpu().zero_grad()
        return [{"train_loss": it} for it in np.reshape(losses, (-1, self.per_epoch)).mean(axis=1)]

    def _batches(self) -> Iterator[np.ndarray]:
        random, size = np.random.default_rng(self.plan.seed), self.plan.batch_size
        for _ in range(self.plan.epochs):
            order = random.permutation(len(self.pieces))
            pool = np.arange(len(order)) // (size * SORTED_BATCHES)
            order = order[np.lexsort([self.lengths[order], pool])]
            for start in random.permutation(self.per_epoch) * size:
                yield order[start : start + size]

    def _step(self, step: int, rows: np.ndarray) -> float:
        share = min((step + 1) / (WARM_UP * self.steps), (1 - step / self.steps) / (1 - WARM_UP), 1)
        for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * share
        self.optimiser.zero_grad()
        total = 0.0
        parts = ceil(len(rows) * self.lengths[rows].max() / TOKENS_AT_ONCE)
        for part in np.array_split(rows, min(parts, len(rows))):
            loss = self._loss(part) / len(rows)
            loss.backward()
            total += loss.item()
        if not np.isfinite(total):
            raise ValueError("Training diverged. Lower model.learning_rate.")
        self.optimiser.step()
        return total

    def _loss(self, rows: np.ndarray) -> torch.Tensor:
        """A text's vector is the weighted mean of its windows', as it will be in prediction."""
        plan, every = self.plan, [pieces for row in rows for pieces in self.pieces[row]]
        weights = block_diag(*(self.weights[row] for row in rows))
        # A text's last window is short, and would be mostly padding beside the full ones.
        lengths = np.array(list(map(len, every)))
        is_short = (len(every) > len(rows)) & (lengths < 0.8 * lengths.max())
        groups = [np.flatnonzero(each) for each in (~is_short, is_short) if each.any()]
        vectors = torch.cat([self._pooled([every[at] for at in group]) for group in groups])
        shares = (weights / weights.sum(axis=1, keepdims=True))[:, np.concatenate(groups)]
        pooled = torch.tensor(shares, dtype=torch.float32, device=plan.device) @ normalize(vectors)
        truth = torch.tensor(self.targets[rows], device=plan.device)
        logits, smoothing = self.head(pooled), plan.label_smoothing
        if self.head.multilabel:
            return binary_cross_entropy_with_logits(logits, truth.float(), reduction="sum")
        return cross_entropy(logits, truth.float(), reduction="sum", label_smoothing=smoothing)

    def _pooled(self, windows: list[list[int]]) -> torch.Tensor:
        lengths = np.array(list(map(len, windows)))
        mask = np.arange(lengths.max()) < lengths[:, None]
        pieces = np.zeros(mask.shape, np.int64)  # any piece will do under the mask
        pieces[mask] = np.concatenate(windows)
        inputs = [torch.tensor(array, device=self.plan.device) for array in (pieces, mask * 1)]
        with torch.autocast(
            inputs[0].device.type, torch.bfloat16, self.plan.precision == "bfloat16"
        ):
            return self.backbone.pooled(*inputs).float()

    def _state(self, losses: list[float]) -> dict[str, Any]:
        moments = [self.optimiser.state.get(weights, {}) for weights in self.trained]
        return {
            "losses": losses,
            "weights": [weights.detach().cpu().numpy() for weights in self.trained],
            "moments": [{key: it.cpu().numpy() for key, it in each.items()} for each in moments],
        }

    def _restore(self, state: dict[str, Any] | None) -> list[float]:
        if state is None:
            return []
        say(f"Going on from step {len(state['losses']):,} of {self.steps:,}.")
        for weights, kept, moments in zip(
            self.trained, state["weights"], state["moments"], strict=True
        ):
            weights.data.copy_(torch.tensor(kept))
            if moments:
                arrays = {
                    key: torch.tensor(it, device=weights.device) for key, it in moments.items()
                }
                self.optimiser.state[weights] = arrays
        return list(state["losses"])


def _has_bfloat16(device: str) -> bool:
    """In hardware. Emulated, it is slower than 32 bits."""
    if device != "cpu":
        return torch.cuda.get_device_capability(device)[0] >= 8
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _duration(seconds: float) -> str:
    return f"{seconds / 60:,.0f} min" if seconds >= 90 else f"{seconds:.0f} s"
