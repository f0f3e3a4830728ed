"""What columns add to the text of shop reviews, on a test file.

python -m benchmarks.records TRAIN TEST [overrides]

The files are two parts of Women's E-Commerce Clothing Reviews (Nick Brooks). A column of random
numbers and one of random categories are added.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.inputs import scored_run

MODELS = ("svm", "drn", "embed", "stack")
TELLING = {"Class Name": "Department Name", "Recommended IND": "Rating"}


def main(*arguments: str) -> None:
    train, test = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in arguments[:2])
    print(f"| Label | Columns | Alone | {' | '.join(MODELS)} |\n|---|---|{'--:|' * 5}")
    with TemporaryDirectory() as scratch:
        random, given = np.random.default_rng(0), ["data=files", "split=official", *arguments[2:]]
        for key, table in {"path": train, "test_path": test}.items():
            noise = {"x": random.normal(size=len(table)), "y": random.integers(20, size=len(table))}
            table.assign(**noise).to_csv(path := Path(scratch, f"{key}.csv"), index=False)
            given.append(f"data.{key}={path}")
        for label, column in TELLING.items():
            commonest = train.groupby(column)[label].agg(lambda labels: labels.mode()[0])
            tested = test[test[label] != ""]
            alone = f"{100 * (tested[column].map(commonest) == tested[label]).mean():.1f}"
            for columns in ("null", "[x,y]", f"['{column}']"):
                row = [*given, f"data.label='{label}'", f"data.columns={columns}"]
                scores = [scored_run([*row, f"model={it}"])[1]["accuracy"] for it in MODELS]
                cells = [alone if column in columns else "", *(f"{100 * it:.1f}" for it in scores)]
                print(f"| {label} | {columns} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
