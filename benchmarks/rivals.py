"""Compare the stack with fastText and LibMultiLabel's linear models, for quality and time.

All get the pipeline's split. Each rival first chooses among four settings on a fifth of the
training side, and that search is timed apart. Times run from raw texts to test labels.
"""

import argparse
import os
from time import perf_counter

import numpy as np

from benchmarks.inputs import sides
from benchmarks.rival_models import Rival, Setting, rivals
from pipeline.config.compose import Composer
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import VALIDATION_SHARE, holdout
from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import overall_scores
from pipeline.training.building import build_estimator

HEADER = """\
| Model | Micro-F1 | Macro-F1 | Fit and predict, s | Search, s | Chosen |
|---|---|---|---|---|---|"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", help="settings, such as data=r8 seed=1")
    parser.add_argument("--only", default="", help="run only the models with this in their name")
    arguments = parser.parse_args()

    settings = Composer().settings(["model=stack", "tokenizer=words", *arguments.overrides])
    (train, _), (test, _) = sides(settings)
    classes = sorted({*train.classes, *test.classes})
    true = test.targets(classes)
    threads = settings.n_jobs if settings.n_jobs > 0 else os.cpu_count() or 1
    print(f"{len(train.documents)} training and {len(true)} test documents, {threads} threads\n")
    print(HEADER, flush=True)

    if arguments.only.lower() in "stack":
        # Compiling the loops is paid once per installation, so it is left out.
        build_estimator(settings).fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1]).predict(["a"])
        start = perf_counter()
        labels = stack_labels(settings, train, test, classes)
        print_row("stack", true, labels, perf_counter() - start, 0, {})

    for rival in rivals(train.multilabel, threads, settings.seed):
        if arguments.only.lower() not in rival.name.lower():
            continue
        if rival.missing:
            print(f"| {rival.name} | | | | | not installed: `{rival.missing}` |")
            continue
        start = perf_counter()
        setting = best_setting(rival, train, settings.seed)
        searched = perf_counter()
        labels = rival_labels(rival, setting, train, test, classes)
        print_row(rival.name, true, labels, perf_counter() - searched, searched - start, setting)


def stack_labels(settings: Settings, train: Corpus, test: Corpus, classes: list[str]) -> np.ndarray:
    targets = train.targets(classes)
    y = targets if train.multilabel else targets.argmax(axis=1)
    predicted = build_estimator(settings).fit(texts(train), y).predict(texts(test))
    return predicted > 0 if train.multilabel else predicted[:, None] == np.arange(len(classes))


def best_setting(rival: Rival, train: Corpus, seed: int) -> Setting:
    inner, validation = map(train.subset, holdout(train, VALIDATION_SHARE, seed))

    def micro_f1(setting: Setting) -> float:
        labels = rival_labels(rival, setting, inner, validation, train.classes)
        return overall_scores(validation.targets(train.classes), labels)["micro_f1"]

    return max(rival.settings, key=micro_f1)


def rival_labels(
    rival: Rival, setting: Setting, train: Corpus, test: Corpus, classes: list[str]
) -> np.ndarray:
    """Like the stack, a rival gives at least its best label if every training document has one."""
    targets = train.targets(classes)
    scores = rival.scores(texts(train), targets, texts(test), setting)
    is_best = scores.argmax(axis=1)[:, None] == np.arange(len(classes))
    return (scores > 0) | (is_best & targets.any(axis=1).all()) if train.multilabel else is_best


def texts(corpus: Corpus) -> list[str]:
    return [document.full_text for document in corpus.documents]


def print_row(
    name: str, true: np.ndarray, labels: np.ndarray, seconds: float, search: float, chosen: Setting
) -> None:
    scores = overall_scores(true, labels)
    setting = ", ".join(f"{key} {value}" for key, value in chosen.items())
    print(
        f"| {name} | {100 * scores['micro_f1']:.2f} | {100 * scores['macro_f1']:.2f} "
        f"| {seconds:.1f} | {search:.1f} | {setting} |",
        flush=True,
    )


if __name__ == "__main__":
    try:
        main()
    except PipelineError as error:
        raise SystemExit(str(error)) from None
