"""Our encoding against sentence-transformers, and our fine-tuning against the Hugging Face Trainer.

Both sides get the same encoder, texts and threads, and take turns. Loading is not timed.
`windows` instead scores `embed` on samples of long texts, read by their openings and in windows.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from benchmarks.inputs import features, settled_sides
from pipeline.config.compose import Composer
from pipeline.models import FineTunedEncoder, FrozenEncoder
from pipeline.models.base.protocol import no_progress
from pipeline.models.encoders import hub
from pipeline.models.encoders.backbone import Backbone
from pipeline.models.encoders.frozen import frozen_encoder
from pipeline.models.encoders.training import CosineHead, Training, plan_training
from pipeline.models.encoders.windows import Windows

ROUNDS = 3
LONG_TEXTS = 2500  # of each official side


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["encoding", "training", "windows"])
    parser.add_argument("--encoder", default=hub.MINILM)
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()
    torch.set_num_threads(given.threads)
    parts = {"encoding": encoding, "training": training, "windows": windows}
    parts[given.part](given.encoder, given.threads)


def windows(name: str, threads: int) -> None:
    print("| Corpus | Encoder | Windows | Fade | Unread | Accuracy |")
    for data in ("imdb", "newsgroups"):
        _, *sides = settled_sides(Composer().settings([f"data={data}", "model=embed"]))
        draw = np.random.default_rng(0)
        train, test = (it.corpus.subset(draw.permutation(len(it))[:LONG_TEXTS]) for it in sides)
        with tempfile.TemporaryDirectory() as cache:
            for most in (1, "auto"):
                model = FrozenEncoder(name, cache=cache, n_jobs=threads, windows=most)
                model.fit(train.texts, train.targets().argmax(axis=1))
                accuracy = model.score(test.texts, test.targets().argmax(axis=1))
                chosen = "{encoder} | {windows} | {fade} | {unread:.1%}".format(**model.chosen_)
                print(f"| {data} | {chosen} | {100 * accuracy:.2f} |", flush=True)


def encoding(name: str, threads: int) -> None:
    from sentence_transformers import SentenceTransformer

    ours, theirs = frozen_encoder(name, 256), SentenceTransformer(str(hub.locate(name).folder))
    theirs.max_seq_length, prefix = ours.reader.window, ours.reader.prefix
    print("| Texts | Theirs, a second | Ours | Ratio | Mean cosine | Lowest |")
    print("|---|--:|--:|--:|--:|--:|")
    for data, count in [("banking77", 2000), ("reuters_top10", 256)]:
        texts, _ = _sample(data, count)

        def exact(texts: list[str] = texts) -> np.ndarray:
            return theirs.encode([prefix + text for text in texts], normalize_embeddings=True)

        cosines = (exact() * ours.encode(texts, threads)).sum(axis=1)
        slow, fast = count / _best_seconds(exact, partial(ours.encode, texts, threads))
        cells = f"{slow:,.0f} | {fast:,.0f} | {fast / slow:.1f}×"
        print(f"| {data} | {cells} | {cosines.mean():.4f} | {cosines.min():.4f} |", flush=True)


def training(name: str, threads: int) -> None:
    texts, targets = _sample("banking77", 1600)
    theirs = _trainer(name, texts, targets)
    rivals = {
        "The Trainer, with its defaults": theirs(8),
        "The same with batches of 32": theirs(32),
    }
    for precision in ("float32", "auto"):
        rivals[f"Ours, precision={precision}"] = _ours(name, texts, targets, threads, precision)
    speeds = len(texts) / _best_seconds(*rivals.values(), rounds=1)
    print("| One epoch | Texts a second | Ratio |\n|---|--:|--:|")
    for label, speed in zip(rivals, speeds, strict=True):
        print(f"| {label} | {speed:.0f} | {speed / speeds[0]:.1f}× |")


def _ours(
    name: str, texts: list[str], targets: np.ndarray, threads: int, precision: str
) -> Callable[[], object]:
    backbone = Backbone(hub.locate(name), 256)
    head = CosineHead(frozen_encoder(name, 256).encode(texts, threads), targets, None)
    given = FineTunedEncoder(name, epochs=1, precision=precision).get_params()
    plan = plan_training(given, backbone, len(texts), threads)
    ready = Training(backbone, head, plan, Windows.of(backbone.reader, texts, 1), targets)
    return partial(ready.run, no_progress, None)


def _trainer(name: str, texts: list[str], targets: np.ndarray) -> Callable[[int], Any]:
    import transformers

    folder = hub.locate(name).folder
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    labels = targets.argmax(axis=1).tolist()
    rows = [{**tokenizer(text), "labels": label} for text, label in zip(texts, labels, strict=True)]

    def with_batches_of(size: int) -> Any:
        kind = transformers.AutoModelForSequenceClassification
        model = kind.from_pretrained(folder, num_labels=targets.shape[1])
        arguments = transformers.TrainingArguments(
            tempfile.gettempdir(),
            num_train_epochs=1,
            per_device_train_batch_size=size,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        return transformers.Trainer(
            model, arguments, train_dataset=rows, processing_class=tokenizer
        ).train

    return with_batches_of


def _sample(data: str, count: int) -> tuple[list[str], np.ndarray]:
    corpus = features([f"data={data}"])[0]
    corpus = corpus.subset(np.random.default_rng(0).permutation(len(corpus.documents))[:count])
    return [document.full_text for document in corpus.documents], corpus.targets()


def _best_seconds(*rivals: Callable[[], object], rounds: int = ROUNDS) -> np.ndarray:
    seconds = np.empty((rounds, len(rivals)))
    for turn, number in np.ndindex(seconds.shape):
        started = time.perf_counter()
        rivals[number]()
        seconds[turn, number] = time.perf_counter() - started
    return seconds.min(axis=0)


if __name__ == "__main__":
    main()
