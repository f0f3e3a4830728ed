"""What two defaults cost or gain: hashing rare terms, and choosing the decision rule.

python -m benchmarks.safe_defaults hashing [model=...]
python -m benchmarks.safe_defaults rule [model=...]
"""

import sys
from unittest import mock

from benchmarks.inputs import settled_sides
from pipeline.config.compose import Composer
from pipeline.evaluation.metrics import METRICS, Totals
from pipeline.training.dataset import Dataset
from pipeline.training.fit import fit, without_thresholds
from pipeline.training.spec import Spec

TEXT_CORPORA = [
    *("reuters_top10", "reuters90", "r8", "r52", "newsgroups", "imdb"),
    *("trec", "trec_fine", "banking77", "clinc150", "tweet_emotion"),
]


def hashing(overrides: list[str]) -> None:
    print("| Corpus | Labels | Readable | Hashed |")
    for data in TEXT_CORPORA:
        for labels in ("null", "5"):
            spec, train, test = sides_of(f"data={data}", f"split.per_class={labels}", *overrides)
            with (
                mock.patch("pipeline.text.features.FEWEST_FOR_READABLE", 0),
                mock.patch("pipeline.text.characters.FEWEST_FOR_READABLE", 0),
            ):
                readable = micro_f1(spec, train, test)
            train.known_features.clear()
            hashed = micro_f1(spec, train, test)
            print(f"| {data} | {len(train):,} | {readable:.2f} | {hashed:.2f} |", flush=True)


def rule(overrides: list[str]) -> None:
    print("| Corpus | Documents | The model's own decisions | The chosen rule |")
    for data in ("reuters_top10", "reuters90"):
        for size in ("300", "null"):
            fitted = "recipe=fitted", f"split.train_size={size}"
            spec, train, test = sides_of(f"data={data}", *fitted, *overrides)
            own, chosen = (micro_f1(it, train, test) for it in (without_thresholds(spec), spec))
            print(f"| {data} | {len(train):,} | {own:.1f} | {chosen:.1f} |", flush=True)


def sides_of(*overrides: str) -> tuple[Spec, Dataset, Dataset]:
    return settled_sides(Composer().settings(["model=svm", "n_jobs=1", *overrides]))


def micro_f1(spec: Spec, train: Dataset, test: Dataset) -> float:
    """In percent. With one label per document, it is the accuracy."""
    classifier = fit(spec, train)
    classes = sorted({*classifier.classes, *test.corpus.classes})
    _, chosen = classifier.decide(test.encoded(classifier.featurizer), classes)
    return 100 * float(METRICS["micro_f1"].score(Totals.of(test.corpus.targets(classes), chosen)))


if __name__ == "__main__":
    {"hashing": hashing, "rule": rule}[sys.argv[1]](sys.argv[2:])
