"""Time and memory as the documents and the labels grow, each read from a CSV file.

python -m benchmarks.scaling [overrides]         each stage on 5,000 and on 50,000 movie reviews
python -m benchmarks.scaling labels [models]     whole runs on 50,000 documents with 1,000 labels
"""

import multiprocessing
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import psutil

from benchmarks import many_labels
from benchmarks.inputs import write_csv
from pipeline.config.compose import Composer
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus
from pipeline.stages.runner import STAGES, run_stage, run_stages
from pipeline.utils.disk import read_json

MODELS = ["svm", "bayes", "drn", "stack"]
FIXED_EPOCHS = ["model.max_epochs=2", "model.patience=2"]  # early stopping would blur the ratio


def measure(stage: str, overrides: list[str], folders: Folders) -> tuple[float, float]:
    """Seconds, and megabytes beyond what the imports took."""
    settings = Composer().settings(overrides)
    import_module(f"pipeline.stages.{stage}")
    process = psutil.Process()
    sizes = [process.memory_info().rss]

    def sample() -> None:
        while True:
            sizes.append(process.memory_info().rss)
            time.sleep(0.005)

    threading.Thread(target=sample, daemon=True).start()
    started = time.perf_counter()
    run_stage(stage, settings, folders, getattr(folders, stage))
    return time.perf_counter() - started, (max(sizes) - sizes[0]) / 1e6


def ten_times_the_documents(overrides: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = Composer().settings(["data=imdb", f"output_dir={scratch}"])
        reviews = read_corpus(run_stages("download", source).download).documents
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
        print(f"| {stage} | {' | '.join(cells)} |")


def measure_run(overrides: list[str], folder: Path) -> tuple[float, float]:
    """A whole command's seconds, and the most gigabytes that its processes held together."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "pipeline", *overrides]
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return time.perf_counter() - started, peak / 1e9


def a_thousand_labels(models: list[str]) -> None:
    print("| Labels a document | Model | Seconds | Peak GB | Micro-F1 |\n|---|---|--:|--:|--:|")
    for kind, multilabel in (("One", False), ("One to three", True)):
        documents = many_labels.documents(50_000, 1000, multilabel)
        for model in models:
            with tempfile.TemporaryDirectory() as scratch:
                write_csv(path := Path(scratch, "documents.csv"), documents)
                overrides = ["data=files", f"data.path={path}", f"model={model}"]
                seconds, peak = measure_run(overrides, path.parent)
                (metrics,) = path.parent.glob("outputs/runs/*/evaluate/metrics.json")
                score = 100 * read_json(metrics)["micro_f1"]
            print(f"| {kind} | `{model}` | {seconds:.0f} | {peak:.1f} | {score:.1f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["labels"]:
        a_thousand_labels(sys.argv[2:] or MODELS)
    else:
        ten_times_the_documents(sys.argv[1:])
