"""What `evaluate` says of batches with few labels or none, against their hidden labels.

python -m benchmarks.shares [NYTIMES]

Each model is shipped from a random sample of a corpus, and its batches are drawn from the rest.
NYTIMES is Amber Boydstun's file of headlines, whose texts change after 2001.
"""

import io
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import redirect_stderr
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from joblib import Parallel, delayed

from benchmarks.inputs import as_a_file, whole_corpus
from pipeline.classifier.classifier import Classifier
from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus
from pipeline.corpora.files import read_files
from pipeline.corpora.files.columns.periods import Parts
from pipeline.evaluation.batch import Method, Part
from pipeline.evaluation.shares import wilson
from pipeline.production.calibrating import calibrate
from pipeline.production.estimating import Answered, Baseline
from pipeline.training.folds import Purpose

SVM = "svm model.C=1"
CASES = [
    ("tweet_emotion", SVM, 1500),
    ("trec", "naive_bayes", 1000),
    ("reuters_top10", SVM, 2000),
    ("newsgroups", "naive_bayes", 3000),
    ("banking77", SVM, 2500),
]
SEEDS, BATCHES = range(100, 104), 10
SIZES, DOCUMENTS, LABELS, TILT = (50, 500, 5000), 800, 200, 1.3
Figures = dict[str, list[float]]


def shipped(model: str, train: Corpus) -> Classifier:
    settings = Composer().settings(
        ["recipe=fitted", "tokenizer=fitted", *f"model={model}".split(), "n_jobs=1"]
    )
    with redirect_stderr(io.StringIO()), as_a_file(settings, train) as refit:
        held = refit.held_out(Purpose.SHIPPING)
        return calibrate(refit.classifier, refit.training, held, "accuracy", None).classifier


def evaluated(model: Classifier, batch: Corpus, labelled: int = 0) -> Part:
    """With the labels of only its first documents."""
    assert model.provenance
    hidden = [replace(one, labels=()) for one in batch.documents[labelled:]]
    given = replace(batch, documents=batch.documents[:labelled], unlabelled=hidden)
    parts = Parts(np.full(len(batch.documents), np.nan), "", {})
    return Answered(model, Baseline.of(model.provenance), given).batch("", parts).whole


def note(figures: Figures, kind: str, found: Part, batch: Corpus) -> None:
    truth = batch.targets(classes := list(found.shares)).mean(axis=0)
    estimate, *ends = np.transpose(list(found.shares.values()))
    counted = np.array([found.counted.get(name, 0) for name in classes])
    figures[f"{kind} error"].append(np.abs(estimate - truth).mean())
    figures["counting error"].append(np.abs(counted - truth).mean())
    figures[f"{kind} without interval"].append(found.method is Method.COUNTED)
    if ends:
        is_covered = (ends[0] - 1e-9 <= truth) & (truth <= ends[1] + 1e-9)
        figures[f"{kind} covered"].append(is_covered.mean())
    if found.method is Method.SAMPLE:
        alone = batch.subset(range(found.labelled)).targets(classes).mean(axis=0)
        size = found.labelled / (1 - found.labelled / found.documents)
        figures["labels alone error"].append(np.abs(alone - truth).mean())
        figures["width"].append(
            np.ptp(ends, axis=0).sum() / np.ptp(wilson(alone, size), axis=0).sum()
        )


def with_and_without_labels(figures: Figures, model: Classifier, batch: Corpus) -> None:
    note(figures, "none", found := evaluated(model, batch), batch)
    figures["drift"].append(found.has_drifted)
    note(figures, "sample", evaluated(model, batch, LABELS), batch)


def on_corpus(data: str, model: str, size: int) -> Figures:
    whole, figures = whole_corpus(data), defaultdict[str, list[float]](list)
    for seed in SEEDS:
        order = (random := np.random.default_rng(seed)).permutation(len(whole.documents))
        classifier, rest = shipped(model, whole.subset(order[:size])), whole.subset(order[size:])
        true = rest.targets()
        for count in SIZES:
            for _ in range(BATCHES if count < SIZES[-1] else 1):
                like = rest.subset(random.permutation(len(true))[:count])
                figures["false alarms"].append(evaluated(classifier, like).has_drifted)
        for _ in range(BATCHES):
            odds = true @ np.exp(TILT * random.normal(size=true.shape[1])) / true.sum(axis=1)
            rows = random.choice(len(true), DOCUMENTS, replace=False, p=odds / odds.sum())
            with_and_without_labels(figures, classifier, rest.subset(random.permutation(rows)))
    return figures


def on_headlines(path: str) -> Figures:
    """Of the eight largest topics."""
    whole = read_files(path, text="Title", label="Topic.Code", time="Date")
    true, figures = whole.targets(), defaultdict[str, list[float]](list)
    is_kept = true[:, np.argsort(-true.sum(axis=0))[:8]].any(axis=1)
    is_later = whole.times() >= datetime(2002, 1, 1, tzinfo=UTC).timestamp()
    model = shipped(SVM, whole.subset(np.flatnonzero(is_kept & ~is_later)))
    for seed in range(4 * BATCHES):
        later = np.random.default_rng(seed).permutation(np.flatnonzero(is_kept & is_later))
        with_and_without_labels(figures, model, whole.subset(later))
    return figures


def lines(name: str, figures: Figures) -> Iterator[str]:
    yield name
    for key, values in sorted(figures.items()):
        yield f"  {key}: {100 * np.mean(values):.2f} ({len(values)} batches)"


if __name__ == "__main__":
    work = {case[0]: delayed(on_corpus)(*case) for case in CASES}
    work |= {"NYTimes": delayed(on_headlines)(sys.argv[1])} if sys.argv[1:] else {}
    for name, figures in zip(work, Parallel(-1, return_as="generator")(work.values()), strict=True):
        print(*lines(name, figures), sep="\n", flush=True)
