"""SetFit beside `embed` and `embed_semi`, on the same five labels per class of Banking77.

pip install setfit
python -m benchmarks.setfit_rival [steps]

Each time covers training and labelling the test set, with the encoder already downloaded and no
vector cached. SetFit keeps its defaults, but for a bound on its contrastive steps.
"""

import os
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np

import pipeline
from benchmarks.inputs import sides
from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus
from pipeline.models.encoders.hub import MINILM

SAMPLE = ["data=banking77", "split.per_class=5", "seed=0"]
STEPS = 1150  # about a quarter of an hour on two cores


def setfit(train: Corpus, test: Corpus, steps: int) -> float:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    y, truth = (side.targets(train.classes).argmax(axis=1) for side in (train, test))
    model = SetFitModel.from_pretrained(MINILM)
    with TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch, max_steps=steps, save_strategy="no", report_to="none"
        )
        examples = Dataset.from_dict({"text": train.texts, "label": y.tolist()})
        Trainer(model, arguments, examples).train()
    return float(np.mean(model.predict(test.texts, as_numpy=True) == truth))


def main(steps: int) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    rows = []
    for model in ("embed", "embed_semi"):
        started = time.perf_counter()
        found = pipeline.run(*SAMPLE, f"model.encoder={MINILM}", "model.cache=null", model=model)
        rows.append((model, found.accuracy[0], time.perf_counter() - started))
    (train, _), (test, _) = sides(Composer().settings(SAMPLE))
    started = time.perf_counter()
    accuracy = setfit(train, test, steps)
    rows.append((f"SetFit, {steps:,} steps", accuracy, time.perf_counter() - started))
    for name, accuracy, seconds in rows:
        print(f"| {name} | {100 * accuracy:.1f} | {seconds:.0f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else STEPS)
