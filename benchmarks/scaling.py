"""Each stage's time and memory on 5,000 and on 50,000 movie reviews, read from a CSV file.

python -m benchmarks.scaling [overrides]
"""

import multiprocessing
import sys
import tempfile
import threading
import time
from dataclasses import fields
from pathlib import Path

import psutil

from benchmarks.inputs import write_csv
from pipeline.config.compose import Composer
from pipeline.stages import Folders
from pipeline.stages.download import download, read_corpus
from pipeline.stages.evaluate import evaluate
from pipeline.stages.tfidf import tfidf
from pipeline.stages.tokenize import tokenize
from pipeline.stages.train import train
from pipeline.sweep.cache import Stage, cached_documents

STAGES = (download, tokenize, tfidf, train, evaluate)
FIXED_EPOCHS = ["model.max_epochs=2", "model.patience=2"]  # early stopping would blur the ratio


def measure(stage: Stage, overrides: list[str], folders: Folders) -> tuple[float, float]:
    """Seconds, and megabytes beyond what the imports took."""
    settings, out = Composer().settings(overrides), getattr(folders, stage.__name__)
    out.mkdir(parents=True)
    process = psutil.Process()
    sizes = [process.memory_info().rss]

    def sample() -> None:
        while True:
            sizes.append(process.memory_info().rss)
            time.sleep(0.005)

    threading.Thread(target=sample, daemon=True).start()
    started = time.perf_counter()
    stage(settings, folders, out)
    return time.perf_counter() - started, (max(sizes) - sizes[0]) / 1e6


def main(overrides: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = Composer().settings(["data=imdb", f"output_dir={scratch}"])
        reviews = read_corpus(cached_documents(source).download).documents
        results = []
        for every in (10, 1):
            path = Path(scratch, f"reviews{every}.csv")
            write_csv(path, reviews[::every])
            folders = Folders(*(Path(scratch, str(every), f.name) for f in fields(Folders)))
            line = ["data=files", f"data.path={path}", *(overrides or FIXED_EPOCHS)]
            # A fresh process for each stage, so that none inherits another's memory.
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                results.append([pool.apply(measure, (stage, line, folders)) for stage in STAGES])

    print("| Stage | Seconds | Ratio | Megabytes | Ratio |\n|---|--:|--:|--:|--:|")
    for stage, small, large in zip(STAGES, *results, strict=True):
        cells = (f"{a:.1f} → {b:.1f} | {b / a:.1f}×" for a, b in zip(small, large, strict=True))
        print(f"| {stage.__name__} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(sys.argv[1:])
