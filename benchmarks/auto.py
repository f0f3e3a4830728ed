"""`experiment=auto` on 3,000 short texts, against another checkout of this project.

python -m benchmarks.auto PATH_OF_THE_OTHER [--data banking77] [--only with|without]

Both start with an empty cache of stages and vectors, but with their kernels compiled and their
encoders converted.
"""

import argparse
import os
import random
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import whole_corpus, write_csv
from benchmarks.overhead import PIPELINE
from pipeline.sweep.results import all_results
from pipeline.utils.sources import PACKAGE

TEXTS, WARM_UP = 3000, 200
SHORTLISTS = {"without": "svm,naive_bayes,stack", "with": ""}  # encoders
WARMING = {"without": "model=stack", "with": "model=stack_embeddings"}


def timed(checkout: Path, folder: Path, *arguments: str) -> float:
    started, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(checkout)}
    command = [*PIPELINE, "data=files", *filter(None, arguments)]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def accuracies(folder: Path) -> dict[str, float]:
    records = (results.record() for results in all_results(folder / "outputs"))
    return {record.name: record.metrics["accuracy"] for record in records}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("--data", default="banking77")
    parser.add_argument("--only", choices=SHORTLISTS)
    given = parser.parse_args()
    distinct = {one.full_text: one for one in whole_corpus(given.data).documents}
    documents = random.Random(0).sample(list(distinct.values()), TEXTS)

    print("| Encoders | The other, s | This, s | Ratio | Fits with the same accuracy |")
    for encoders in [given.only] if given.only else SHORTLISTS:
        seconds, scores, models = [], [], SHORTLISTS[encoders]
        for checkout in (given.other.resolve(), PACKAGE.parent):
            with TemporaryDirectory() as scratch:
                folder = Path(scratch)
                write_csv(folder / "texts.csv", documents)
                write_csv(folder / "few.csv", documents[:WARM_UP])
                timed(checkout, folder, "data.path=few.csv", WARMING[encoders], "output_dir=warm")
                sweep = "data.path=texts.csv", "experiment=auto", models and f"model={models}"
                seconds.append(timed(checkout, folder, *sweep))
                scores.append(accuracies(folder))
        same = sum(scores[0].get(name) == score for name, score in scores[1].items())
        times = f"{seconds[0]:.0f} | {seconds[1]:.0f} | {seconds[1] / seconds[0]:.2f}"
        print(f"| {encoders} | {times} | {same} of {len(scores[0])} |", flush=True)


if __name__ == "__main__":
    main()
