"""A frozen encoder under a light classifier."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np

from pipeline.models.base.columns import beside_columns
from pipeline.models.base.logit_classifier import LogitClassifier
from pipeline.models.base.parameters import Allowed
from pipeline.models.base.protocol import Progress, no_progress
from pipeline.models.encoders.head import KernelHead
from pipeline.models.encoders.selection import affordable, encoder_for_texts
from pipeline.models.encoders.view import EncoderView
from pipeline.splitting.groups import equal_keys, text_code


class FrozenEncoder(LogitClassifier):
    """Takes a list of texts. The arguments are those of `EncoderView` and `KernelHead`."""

    takes_columns = True
    allowed: ClassVar[Allowed] = EncoderView.allowed | KernelHead.allowed

    def __init__(
        self,
        encoder: str = "auto",
        max_tokens: int = 256,
        alpha: float | str = "auto",
        gamma: float = 0.5,
        landmarks: int = 3000,
        cache: str | None = None,
        n_jobs: int | None = 1,
        random_state: int | None = None,
        windows: int | str = "auto",
        fade: bool | str = "auto",
    ) -> None:
        self.encoder = encoder
        self.max_tokens = max_tokens
        self.alpha = alpha
        self.gamma = gamma
        self.landmarks = landmarks
        self.cache = cache
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.windows = windows
        self.fade = fade

    def check_parameters(self) -> None:
        super().check_parameters()
        self._part(EncoderView).check_parameters()

    def fit(
        self,
        X: Iterable[str],
        y: Any,
        groups: np.ndarray | None = None,
        progress: Progress = no_progress,
        times: np.ndarray | None = None,
    ) -> Self:
        """y holds a class per text, or is a 0/1 matrix of texts by labels."""
        texts, targets = self._training_data(X, y)
        self.view_ = self._part(EncoderView)
        vectors = self.view_.fit_transform(texts, targets, progress, groups, times)
        groups = equal_keys(map(text_code, texts)) if groups is None else groups
        y = targets if self.multilabel_ else targets.argmax(axis=1)
        self.head_ = self._part(KernelHead).fit(beside_columns(vectors, texts), y, groups, times)
        self.chosen_ = self.view_.chosen_ | self.head_.chosen_
        if self.multilabel_:
            self.threshold_ = self.head_.threshold_
        return self

    def text_vectors(self, texts: list[str]) -> np.ndarray:
        return self.view_.transform(texts)

    def affordable_texts(self, texts: list[str]) -> int:
        if self.encoder != "auto":
            return len(texts)
        return affordable(self.chosen_["encoder"], texts, self.max_tokens * self.view_.windows_)

    def params_for_few_labels(self, texts: list[str]) -> dict[str, Any]:
        params: dict[str, Any] = {"windows": 1, "fade": False}
        if self.encoder == "auto":
            params["encoder"] = encoder_for_texts(texts, self.max_tokens)
        return {name: value for name, value in params.items() if getattr(self, name) == "auto"}

    def _logits(self, X: list[str]) -> np.ndarray:
        return self.head_._logits(beside_columns(self.text_vectors(X), X))
