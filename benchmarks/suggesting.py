"""Accuracy on Banking77 as labels are added, at random or as `suggest` chooses them.

python -m benchmarks.suggesting [overrides]
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.inputs import settled_on, sides
from pipeline.classifier.classifier import Classifier
from pipeline.config.compose import Composer
from pipeline.corpora.document import batches
from pipeline.corpora.pool import new_texts
from pipeline.labelling.active_learning import worth_labelling
from pipeline.training.fit import fit

FIRST, BATCH = 200, 100
SHOWN = (200, 500, 700, 900, 1200, 1500)
SEEDS = range(3)


def main(overrides: list[str]) -> None:
    settings = Composer().settings(["data=banking77", "model=embed", *overrides])
    (train, _), (test, _) = sides(settings)
    train = train.subset(new_texts(train.documents, []))
    spec, dataset = settled_on(settings, train)
    unlabelled = [replace(one, id=str(row), labels=()) for row, one in enumerate(train.documents)]

    def accuracy(model: Classifier) -> float:
        pairs = zip(model.predict(test.texts), test.documents, strict=True)
        return 100 * float(np.mean([said == [*one.labels] for said, one in pairs]))

    at_random, suggested = ({size: [0.0] * len(SEEDS) for size in SHOWN} for _ in range(2))
    for seed in SEEDS:
        order = np.random.default_rng(seed).permutation(len(dataset))
        known = order[:FIRST]
        for size in range(FIRST, max(SHOWN) + 1, BATCH):
            model = fit(spec, dataset.rows(known))
            if size in SHOWN:
                suggested[size][seed] = accuracy(model)
                at_random[size][seed] = accuracy(fit(spec, dataset.rows(order[:size])))
            rest = (unlabelled[row] for row in np.setdiff1d(order, known))
            chosen = worth_labelling(model, batches(rest), BATCH)
            known = np.r_[known, [int(candidate.document.id) for candidate in chosen]]

    print("| Labels | " + " | ".join(f"{size:,}" for size in SHOWN) + " |")
    for name, found in {"At random": at_random, "`suggest`": suggested}.items():
        print(f"| {name} | " + " | ".join(f"{np.mean(it):.1f}" for it in found.values()) + " |")


if __name__ == "__main__":
    main(sys.argv[1:])
