"""Accuracy from the classes' bare names, against the nearest name and with a first hundred labels.

python -m benchmarks.class_names [data=a,b] [overrides]

The nearest name is the one whose vector, from the run's own encoder, has the largest cosine to a
text's. The hundred labels are drawn at random or chosen as by `suggest`, with a class file that
lists the names alone.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import scored_run
from pipeline.classifier.classifier import Classifier
from pipeline.config.compose import Composer
from pipeline.config.settings import Settings
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Corpus, batches
from pipeline.corpora.pool import anonymous
from pipeline.labelling.active_learning import worth_labelling
from pipeline.models.base.protocol import abilities
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus
from pipeline.stages.runner import settings_at
from pipeline.stages.split import read_side, read_sides
from pipeline.stages.train import read_classifier
from pipeline.training.class_names import class_texts
from pipeline.training.dataset import Dataset
from pipeline.training.fit import fit
from pipeline.training.spec import Spec

CORPORA, LABELS = "banking77,clinc150,newsgroups,tweet_emotion,r8", 100


def nearest_name(model: Classifier, test: Corpus) -> float:
    if not (vectors := abilities(model.estimator).text_vectors):
        return np.nan
    names = class_texts(model.classes, ClassList())
    best = (vectors(test.texts) @ vectors(list(names.values())).T).argmax(axis=1)
    return test.targets(list(names))[np.arange(len(best)), best].mean()


def after_suggesting(model: Classifier, settings: Settings, folders: Folders) -> float:
    sides, test = read_sides(folders.split), read_side(folders, "test")
    inbox = read_corpus(folders.download, np.union1d(sides.train, sides.hidden))
    chosen = worth_labelling(model, batches(inbox.documents), LABELS, spread=True)
    spec = Spec.of(settings_at("train", settings, folders))
    training, pool = (
        Dataset.of(replace(inbox, documents=documents), spec.tokenizer)
        for documents in ([it.document for it in chosen], anonymous(inbox.documents))
    )
    answers = fit(spec, training, pool).answer(test.texts)
    return (answers.chosen == test.targets(answers.classes)).all(axis=1).mean()


def main(arguments: list[str]) -> None:
    corpora = next((it[5:] for it in arguments if it.startswith("data=")), CORPORA).split(",")
    overrides = ["model=embed_semi", *(it for it in arguments if not it.startswith("data="))]
    print("| Corpus | The nearest name | No labels | 100 at random | 100 suggested |")
    print("|---|--:|--:|--:|--:|")
    for corpus in corpora:
        given = [f"data={corpus}", *overrides]
        folders, metrics = scored_run([*given, "split.per_class=0"])
        model = read_classifier(Composer().settings(given), folders)
        scores = [nearest_name(model, read_side(folders, "test")), metrics["accuracy"]]
        with TemporaryDirectory() as scratch:
            (file := Path(scratch, "classes.csv")).write_text("\n".join(model.classes))
            given += [f"data.classes={file}", f"split.train_size={LABELS}"]
            folders, metrics = scored_run(given)
            scores.append(metrics["accuracy"])
            scores.append(after_suggesting(model, Composer().settings(given), folders))
        print(f"| {corpus} | {' | '.join(f'{100 * it:.1f}' for it in scores)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
