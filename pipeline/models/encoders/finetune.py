"""An encoder that is trained together with its classifier."""

from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from pipeline.models.base.devices import require_device
from pipeline.models.base.logit_classifier import LogitClassifier
from pipeline.models.base.parameters import (
    POSITIVE,
    SEED,
    Allowed,
    integer,
    interval,
    one_of,
)
from pipeline.models.base.protocol import CheckpointStore, FitContext, Progress, no_progress
from pipeline.models.encoders.hub import check_encoder, locate
from pipeline.models.encoders.view import EncoderView, text_vectors, threads_for
from pipeline.models.encoders.windows import Windows
from pipeline.utils.processes import release_memory

MOST_FOR_HEAD = 5000  # texts whose frozen vectors start the classifier


class FineTunedEncoder(LogitClassifier):
    """Takes a list of texts. It trains in torch, and predicts as a frozen encoder does."""

    multithreaded = True
    needs_libraries = EncoderView.needs_libraries
    allowed: ClassVar[Allowed] = EncoderView.allowed | {
        "epochs": [integer(1), one_of("auto")],
        "learning_rate": [POSITIVE, one_of("auto")],
        "batch_size": [integer(1)],
        "label_smoothing": [interval(0, 1)],
        "precision": [one_of("auto", "float32", "bfloat16")],
        "device": [str],
        "random_state": [SEED],
    }

    def __init__(
        self,
        encoder: str = "auto",
        max_tokens: int = 256,
        epochs: int | str = "auto",
        learning_rate: float | str = "auto",
        batch_size: int = 32,
        label_smoothing: float = 0.05,
        precision: str = "auto",
        cache: str | None = None,
        device: str = "cpu",
        n_jobs: int | None = 1,
        random_state: int | None = None,
        windows: int | str = "auto",
        fade: bool | str = "auto",
    ) -> None:
        self.encoder = encoder
        self.max_tokens = max_tokens
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.label_smoothing = label_smoothing
        self.precision = precision
        self.cache = cache
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.windows = windows
        self.fade = fade

    def check_parameters(self) -> None:
        super().check_parameters()
        check_encoder(self.encoder)

    def check_device(self) -> None:
        require_device(self.device)

    def fit(
        self,
        X: Iterable[str],
        y: Any,
        progress: Progress = no_progress,
        checkpoints: CheckpointStore | None = None,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
    ) -> Self:
        """y holds a class per text, or is a 0/1 matrix of texts by labels."""
        texts, targets = self._training_data(X, y)
        self.check_device()

        from pipeline.models.encoders.backbone import Backbone
        from pipeline.models.encoders.conversion import convert
        from pipeline.models.encoders.training import CosineHead, Training, plan_training

        view = self._part(EncoderView)
        context = FitContext(groups, progress=progress, times=times)
        name = view.settle(texts, targets, context, may_be_large=self.device != "cpu")
        self.windows_, self.fade_, rows = view.windows_, view.fade_, _some_of_each(targets)
        vectors = view.vectors([texts[row] for row in rows], progress)
        head = CosineHead(
            vectors, targets[rows], targets.mean(axis=0) if self.multilabel_ else None
        )

        release_memory()
        backbone = Backbone(locate(name), self.max_tokens)
        plan = plan_training(self.get_params(), backbone, len(texts), threads_for(self.n_jobs))
        windows = Windows.of(backbone.reader, texts, self.windows_, self.fade_)
        training = Training(backbone, head, plan, windows, targets)
        self.history_ = training.run(progress, checkpoints)
        self.n_steps_, self.threshold_ = training.steps, 0.5
        del training
        self.encoder_ = convert(backbone)
        self.centre_, self.weights_, self.bias_ = head.arrays()
        self.chosen_ = view.chosen_ | {
            key: getattr(plan, key) for key in ("epochs", "learning_rate", "precision")
        }
        return self

    def text_vectors(self, texts: list[str]) -> np.ndarray:
        encode = partial(self.encoder_.encode, threads=threads_for(self.n_jobs))
        return text_vectors(self.encoder_, texts, self.windows_, self.fade_, encode)

    def _logits(self, X: list[str]) -> np.ndarray:
        vectors = self.text_vectors(X).astype(float) - self.centre_
        lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors / lengths @ self.weights_.T + self.bias_


def _some_of_each(targets: np.ndarray) -> np.ndarray:
    """Evenly spaced rows, and the first few of every class."""
    spaced = np.arange(0, len(targets), len(targets) // MOST_FOR_HEAD + 1)
    return np.unique(np.concatenate([spaced, *(np.flatnonzero(it)[:5] for it in targets.T)]))
