"""Accuracy from the classes' bare names, against the nearest name and with a first hundred labels.

python -m benchmarks.class_names [data=a,b] [overrides]

The nearest name is the one whose vector, from the run's own encoder, has the largest cosine to a
text's. The hundred labels are drawn at random, and the class file lists the names alone.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import scored_run
from pipeline.config.compose import Composer
from pipeline.corpora.class_list import ClassList
from pipeline.models.base.protocol import abilities
from pipeline.stages.split import read_side
from pipeline.stages.train import read_classifier
from pipeline.training.class_names import class_texts

CORPORA = "banking77,clinc150,newsgroups,tweet_emotion,r8"


def main(arguments: list[str]) -> None:
    corpora = next((it[5:] for it in arguments if it.startswith("data=")), CORPORA).split(",")
    overrides = ["model=embed_semi", *(it for it in arguments if not it.startswith("data="))]
    print("| Corpus | The nearest name | No labels | 100 labels |\n|---|--:|--:|--:|")
    for corpus in corpora:
        given = [f"data={corpus}", *overrides]
        folders, metrics = scored_run([*given, "split.per_class=0"])
        model, test = (
            read_classifier(Composer().settings(given), folders),
            read_side(folders, "test"),
        )
        nearest = np.nan
        if vectors := abilities(model.estimator).text_vectors:
            names = class_texts(model.classes, ClassList())
            best = (vectors(test.texts) @ vectors(list(names.values())).T).argmax(axis=1)
            nearest = test.targets(list(names))[np.arange(len(best)), best].mean()
        with TemporaryDirectory() as scratch:
            (file := Path(scratch, "classes.csv")).write_text("\n".join(["class", *model.classes]))
            later = scored_run([*given, f"data.classes={file}", "split.train_size=100"])[1]
        scores = (f"{100 * it:.1f}" for it in (nearest, metrics["accuracy"], later["accuracy"]))
        print(f"| {corpus} | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
