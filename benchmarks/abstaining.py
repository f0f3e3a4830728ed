"""Whether shipped models keep their promise, on documents that `ship` never saw.

python -m benchmarks.abstaining                              repeated splits of five corpora
python -m benchmarks.abstaining data=clinc150 model=embed    one official split, and out of scope
"""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

import numpy as np

from benchmarks.inputs import as_a_file
from pipeline.config.compose import Composer
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.corpora.fetch import fetch_folder
from pipeline.corpora.splits import holdout, official
from pipeline.evaluation.coverage import widest_point
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.score_quality import calibration_error
from pipeline.production.calibrating import ENOUGH_FOR_PRECISION, Calibrated, calibrate
from pipeline.stages.download import read_corpus
from pipeline.stages.runner import run_stages
from pipeline.training.folds import Purpose

CASES = [
    ("trec", "maxent", 600),
    ("reuters_top10", "svm", 1500),
    ("banking77", "svm", 2500),
    ("r52", "naive_bayes", 2500),
    ("tweet_emotion", "svm", 4000),
]
SEEDS, TEST_SHARE = range(100, 150), 0.2
TARGETS = (0.8, 0.9, 0.95, 0.98)
ANY_TARGET = 0.01


def repeated_splits() -> None:
    print("| Corpus, model | Documents | " + " | ".join(map(str, TARGETS)) + " |")
    for data, model, size in CASES:
        settings = Composer().settings([f"data={data}", f"model={model}", "n_jobs=1"])
        whole = read_corpus(run_stages("download", settings).download)
        met: dict[float, list[tuple[bool, float]]] = {target: [] for target in TARGETS}
        for seed in SEEDS:
            corpus = whole.subset(
                np.random.default_rng(seed).permutation(len(whole.documents))[:size]
            )
            train, test = map(corpus.subset, holdout(corpus, TEST_SHARE, seed))
            with redirect_stderr(io.StringIO()), shipped(settings, train) as calibrated:
                said, confidence = answered(calibrated, test)
            right = np.all(said.true == said.predicted, axis=1)
            for target in TARGETS:
                if cut := widest_point(calibrated.points, target):
                    accepted = confidence >= cut.threshold
                    is_met = right[accepted].sum() >= target * accepted.sum() - 1e-9
                    met[target].append((is_met, accepted.mean()))
        cells = [
            f"{sum(it for it, _ in found)} of {len(found)}, {np.mean(found, axis=0)[1]:.0%}"
            if found
            else "refused"
            for found in met.values()
        ]
        row = [f"{data}, {model}", f"{size:,}", *cells]
        print(f"| {' | '.join(row)} |", flush=True)


def official_split(overrides: list[str]) -> None:
    settings = Composer().settings(overrides)
    corpus = read_corpus(run_stages("download", settings).download)
    train, test = map(corpus.subset, official(corpus))
    with shipped(settings, train) as calibrated:
        said, confidence = answered(calibrated, test)
        strange = calibrated.classifier.answer(out_of_scope()).confidence
    assert strange is not None
    right = np.all(said.true == said.predicted, axis=1)
    print(f"Right: {right.mean():.2%}. Calibration error: {calibration_error(said):.3f}.")
    for target in TARGETS:
        if cut := widest_point(calibrated.points, target):
            accepted = confidence >= cut.threshold
            print(
                f"precision={target}: accepts {accepted.mean():.1%}, of which "
                f"{right[accepted].mean():.1%} are right; rejects "
                f"{(strange < cut.threshold).mean():.1%} of oos_test"
            )
    rejected = (strange < np.quantile(confidence, 0.05)).mean()
    print(f"Where it accepts 95% of the test texts, it rejects {rejected:.1%} of oos_test")


@contextmanager
def shipped(settings: Settings, train: Corpus) -> Iterator[Calibrated]:
    """What `ship` makes of these documents, given as a file."""
    with as_a_file(settings, train) as refit:
        held = refit.held_out(Purpose.SHIPPING, ENOUGH_FOR_PRECISION)
        yield calibrate(refit.classifier, refit.training, held, "accuracy", ANY_TARGET)


def answered(calibrated: Calibrated, test: Corpus) -> tuple[Predictions, np.ndarray]:
    """A document of a class that the model lacks counts as wrong."""
    model, texts = calibrated.classifier, [one.full_text for one in test.documents]
    answers = model.answer(texts)
    assert answers.confidence is not None
    classes = [*model.classes, *sorted(set(test.classes) - set(model.classes))]
    more = (0, 0), (0, len(classes) - len(model.classes))
    chosen, scores = np.pad(answers.chosen, more), np.pad(answers.scores, more)
    said = Predictions(
        [], classes, test.targets(classes), chosen, scores, [], test.multilabel, True
    )
    return said, answers.confidence


def out_of_scope() -> list[str]:
    settings = Composer().settings(["data=clinc150"])
    cache, timeout = settings.output_dir / "cache/archives", settings.download.timeout
    folder = fetch_folder(**settings.data["archive"], cache=cache, timeout=timeout)
    return [text for text, _ in json.loads((folder / "data_full.json").read_bytes())["oos_test"]]


if __name__ == "__main__":
    official_split(sys.argv[1:]) if sys.argv[1:] else repeated_splits()
