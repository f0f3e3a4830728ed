"""What `embed_semi` learns from a language model's answers, in five folds.

python -m benchmarks.answers FILE COLUMN,COLUMN [overrides]

FILE has a person's label and the answers in every row. A column of random classes is added. One
such file has Banking77's test messages, with the answers of Qwen3-1.7B that the GitHub repository
ank018/lora-banking77 published.
"""

import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.inputs import scored_run

LABELS, FOLDS = (0, 300), 5


def main(file: str, columns: str, *overrides: str) -> None:
    table = pd.read_csv(file, keep_default_na=False)
    table["random"] = np.random.default_rng(0).choice(table["label"].unique(), len(table))
    print(f"| Answers | {' | '.join(f'{count} labels' for count in LABELS)} |\n|---|--:|--:|")
    with TemporaryDirectory() as scratch:
        table.to_csv(path := Path(scratch, "answers.csv"), index=False)
        given = ["data=files", f"data.path={path}", "model=embed_semi", "split=kfold", *overrides]
        for column in ("null", *columns.split(","), "random"):
            means = []
            for count in LABELS:
                row = [*given, f"data.answers={column}", f"split.train_size={count}"]
                runs = (scored_run([*row, f"split.fold={fold}"])[1] for fold in range(FOLDS))
                means.append(f"{100 * fmean(metrics['accuracy'] for metrics in runs):.1f}")
            print(f"| {column} | {' | '.join(means)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
