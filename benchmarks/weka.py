"""Compare j48 and smo with Weka's own, on the features that a Reuters top-10 run gives them.

Exits with status 1 if a target is missed.
"""

import argparse
import sys
from time import perf_counter

import numpy as np
from scipy import sparse

from benchmarks import weka_oracle as weka
from benchmarks.inputs import features
from pipeline.errors import PipelineError
from pipeline.models import SMO, C45Tree

MODELS = {"j48": (C45Tree, weka.J48), "smo": (SMO, weka.SMO)}
MIN_AGREEMENT = 0.95
MIN_J48_SPEEDUP = 20
HEADER = """\
| Model | Class | Positives agreed | Same tree | Weka, s | Ours, s | Speed-up | Targets |
|---|---|---|---|---|---|---|---|"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", help="settings, such as split.train_size=1000")
    parser.add_argument("--classes", default="corn,wheat,ship", help="default: %(default)s")
    parser.add_argument("--model", choices=MODELS, help="default: both")
    arguments = parser.parse_args()
    if weka.weka_jar() is None:
        raise PipelineError(f"This comparison {weka.HOW_TO_INSTALL}.")

    corpus, X, X_test = features(["model=j48", *arguments.overrides])
    classes = arguments.classes.split(",")
    if unknown := set(classes) - set(corpus.classes):
        raise PipelineError(
            f"There is no class {min(unknown)}. Choose from: {', '.join(corpus.classes)}."
        )
    print(f"{X.shape[0]} training rows, {X_test.shape[0]} test rows, {X.shape[1]} terms\n")
    print(HEADER)
    met = [
        compare(model, name, X, column.astype(int), X_test)
        for model in ([arguments.model] if arguments.model else MODELS)
        for name, column in zip(classes, corpus.targets(classes).T, strict=True)
    ]
    sys.exit(0 if all(met) else 1)


def compare(
    model: str, name: str, X: sparse.csr_array, y: np.ndarray, X_test: sparse.csr_array
) -> bool:
    """Print one row of the table, and say whether it meets the targets."""
    estimator, classifier = MODELS[model]
    estimator().fit(np.arange(8).reshape(-1, 1), [0] * 4 + [1] * 4)  # loads the compiled loops
    start = perf_counter()
    ours = estimator().fit(X, y)
    seconds = perf_counter() - start
    theirs = weka.run_weka(classifier, X, y, X_test)

    both, either = weka.positive_agreement(ours.predict(X_test), theirs.predictions)
    speedup = theirs.build_seconds / seconds
    met, same_tree = both >= MIN_AGREEMENT * either, ""
    if model == "j48":
        met = met and speedup >= MIN_J48_SPEEDUP
        same_tree = "yes" if weka.same_tree(ours.export_text(), theirs.report) else "no"
    print(
        f"| `{model}` | {name} | {both} of {either} | {same_tree} | {theirs.build_seconds:.2f} "
        f"| {seconds:.2f} | {speedup:.1f}× | {'met' if met else 'missed'} |",
        flush=True,
    )
    return met


if __name__ == "__main__":
    try:
        main()
    except PipelineError as error:
        sys.exit(str(error))
