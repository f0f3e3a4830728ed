"""How long `maxent` takes to train against `svm`, each with its search for C.

python -m benchmarks.maxent [overrides]
"""

import sys
from time import perf_counter

from benchmarks.inputs import settled_sides
from pipeline.config.compose import Composer
from pipeline.evaluation.metrics import overall_scores
from pipeline.training.fit import fit


def main(overrides: list[str]) -> None:
    print("| Model | C | Accuracy | Seconds | Against svm |")
    seconds = []
    for model in ("svm", "maxent"):
        settings = Composer().settings(["data=banking77", *overrides, f"model={model}"])
        spec, train, test = settled_sides(settings)
        train.features(spec.features)
        started = perf_counter()
        classifier = fit(spec, train)
        seconds.append(perf_counter() - started)
        said = classifier.answer(test.corpus.texts)
        accuracy = overall_scores(test.corpus.targets(said.classes), said.chosen)["accuracy"]
        chosen = getattr(classifier.estimator, "chosen_", {}).get("C", "")
        cells = f"{100 * accuracy:.2f} | {seconds[-1]:.1f} | {seconds[-1] / seconds[0]:.1f}×"
        print(f"| {model} | {chosen} | {cells} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
