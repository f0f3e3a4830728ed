"""How many calls `ship defer_to=` saves, and how often the pair keeps its promise.

python -m benchmarks.deferring FILE COLUMN LABELS TRIALS [overrides]

FILE is as for `benchmarks.answers`. Each trial sets a fifth of the rows apart, keeps LABELS of the
other rows' labels, ships the model, and checks it with `evaluate` on that fifth.
"""

import sys
from contextlib import chdir, redirect_stdout
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.model_selection import RepeatedKFold

import pipeline
from pipeline.evaluation.deferring import TOLERANCE

FOLDS = 5


def main(file: str, column: str, labels: str, trials: str, *overrides: str) -> None:
    table, found = pd.read_csv(file, keep_default_na=False), []
    splits = RepeatedKFold(n_splits=FOLDS, n_repeats=int(trials) // FOLDS, random_state=0)
    with TemporaryDirectory() as scratch, chdir(scratch), redirect_stdout(sys.stderr):
        for trial, (train, test) in enumerate(splits.split(table)):
            rows = table.iloc[train].sample(frac=1, random_state=trial)
            rows.loc[rows.index[int(labels) :], "label"] = ""
            rows.to_csv(path := f"{trial}.csv", index=False)
            pipeline.run("data=files", f"data.path={path}", f"data.answers={column}", *overrides)
            try:
                pipeline.ship(output=f"router{trial}", defer_to=column)
            except pipeline.PipelineError as refusal:
                print(refusal)
                continue
            found.append(pipeline.evaluate(f"router{trial}", table.iloc[test]))
    scores = pd.DataFrame(found)
    saved, pair, gain = (100 * scores[it] for it in ("coverage", "pair_accuracy", "pair_gain"))
    print("| Calls saved | The pair | The system alone | Promise kept |\n|--:|--:|--:|--:|")
    print(
        f"| {saved.mean():.0f}% (least {saved.min():.0f}%) | {pair.mean():.1f} | "
        f"{(pair - gain).mean():.1f} | {(gain >= -100 * TOLERANCE).sum()} of {len(scores)} |"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
