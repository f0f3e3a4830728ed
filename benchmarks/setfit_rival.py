"""SetFit beside `embed` and `embed_semi`, on the same five labels per class of Banking77.

pip install setfit
python -m benchmarks.setfit_rival [minutes]

Each time covers training and labelling the test set, with the encoder already downloaded and no
vector cached. SetFit keeps its defaults, and stops its contrastive steps after so many minutes.
"""

import os
import sys
import time
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import pipeline
from benchmarks.inputs import sides
from pipeline.classifier.dataset import raw_input
from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus
from pipeline.models.encoders.hub import MINILM

SAMPLE = ["data=banking77", "split.per_class=5", "seed=0"]


def setfit(train: Corpus, test: Corpus, minutes: float) -> tuple[float, int]:
    """Its accuracy, and the steps that it took."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments
    from transformers import TrainerCallback

    deadline = time.perf_counter() + 60 * minutes

    class Deadline(TrainerCallback):
        steps = 0

        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            self.steps = state.global_step
            control.should_training_stop |= time.perf_counter() > deadline

    y, truth = (side.targets(train.classes).argmax(axis=1) for side in (train, test))
    model, clock = SetFitModel.from_pretrained(MINILM), Deadline()
    with TemporaryDirectory() as scratch:
        arguments = TrainingArguments(scratch, save_strategy="no", report_to="none", seed=0)
        examples = Dataset.from_dict({"text": raw_input(train), "label": y.tolist()})
        Trainer(model, arguments, examples, callbacks=[clock]).train()
    return float(np.mean(model.predict(raw_input(test), as_numpy=True) == truth)), clock.steps


def main(minutes: float) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    rows = []
    for model in ("embed", "embed_semi"):
        started = time.perf_counter()
        found = pipeline.run(*SAMPLE, f"model.encoder={MINILM}", "model.cache=null", model=model)
        rows.append((model, found.accuracy[0], time.perf_counter() - started))
    (train, _), (test, _) = sides(Composer().settings(SAMPLE))
    started = time.perf_counter()
    accuracy, steps = setfit(train, test, minutes)
    rows.append((f"SetFit, {steps:,} steps", accuracy, time.perf_counter() - started))
    for name, accuracy, seconds in rows:
        print(f"| {name} | {100 * accuracy:.1f} | {seconds:.0f} |")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 15)
