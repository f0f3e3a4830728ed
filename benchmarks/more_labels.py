"""Whether the advice on more labels comes true.

python -m benchmarks.more_labels settle            the documents that would settle a verdict
python -m benchmarks.more_labels double [train]    the gain from twice the labels

`train` judges the gain on the rest of each training side, as the constants were chosen.
"""

import io
import sys
import time
from contextlib import redirect_stderr
from dataclasses import replace
from itertools import chain

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import norm

from benchmarks.false_alarms import Splits
from benchmarks.inputs import settled_on, whole_corpus
from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import holdout, kfold, official
from pipeline.evaluation.comparison import compare
from pipeline.evaluation.metrics import headline_metric, overall_scores
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.statistics.planning import NEXT_TO_NOTHING
from pipeline.sweep.automatic import FEWEST_WITHOUT_FOLDS
from pipeline.training.dataset import Dataset
from pipeline.training.fit import fit
from pipeline.training.learning_curve import MOST_FITS, Fitted, doubling_gain
from pipeline.training.spec import Spec

SHORT = ["trec", "trec_fine", "tweet_emotion", "banking77", "clinc150"]
LONG = ["reuters_top10", "reuters90", "r8", "r52", "newsgroups", "imdb"]
SVM = "svm model.C=1"  # searching for it would make this five times as long
MINILM = "embed model.encoder=sentence-transformers/all-MiniLM-L6-v2"
CASES = [
    *((data, SVM, size) for data in SHORT + LONG for size in (400, 1400)),
    *((data, "stack", 600) for data in [*SHORT[:3], "r8"]),
    *((data, MINILM, size) for data in SHORT for size in (400, 1400)),
    *((data, SVM, 5000) for data in ("banking77", "clinc150", "newsgroups", "imdb")),
]
MOST_TESTED = 3000


def with_gap(gap: float, documents: int) -> Splits:
    """Nearest centroids in 20 dimensions, well trained, have the accuracy Φ(signal √20 / 2)."""
    plan = Splits(folds=True, documents=documents)
    signal = norm.ppf(norm.cdf(plan.signal * 5**0.5) + gap) / 5**0.5
    return replace(plan, edge=signal - plan.signal)


def settled(gap: float, seed: int) -> list[float] | None:
    """Of an open verdict: the documents that it asks for, and whether so many new ones settle it.

    That is tried with the gap as it looked, and then with the true one.
    """
    random = np.random.default_rng(seed)
    (pair,) = compare(chain(*with_gap(gap, 600).rivals(random)))[0].pairs
    if pair.significant or not (growth := pair.growth_to_settle()):
        return None
    found = [(growth.times - 1) * 600]
    for real in (pair.difference, gap):
        larger = with_gap(real, round(600 * growth.times))
        (later,) = compare(chain(*larger.rivals(random)))[0].pairs
        found.append(later.significant or max(later.high, -later.low) < NEXT_TO_NOTHING)
    return found


def settle() -> None:
    print("| True gap | Open verdicts | Median asked for | Settled, as it looked | as it is |")
    for gap in (0, 0.02, 0.04):
        seeds = range(round(gap * 10_000), round(gap * 10_000) + 60)
        found = Parallel(-1)(delayed(settled)(gap, seed) for seed in seeds)
        more, *outcomes = np.transpose(list(filter(None, found)))
        shares = " | ".join(f"{each.mean():.0%}" for each in outcomes)
        print(f"| {100 * gap:.0f} | {len(more)} | {np.median(more):,.0f} | {shares} |", flush=True)


def answers(spec: Spec, training: Dataset, test: Corpus) -> tuple[Spec, Predictions, float]:
    started = time.perf_counter()
    model = fit(spec, training)
    seconds, said = time.perf_counter() - started, model.answer(test.inputs)
    found = Predictions.of(test, model.classes, said.scores, said.chosen, False, test.groups())
    return spec.as_fitted(model), found, seconds


def doubled(data: str, model: str, size: int, on_train: bool) -> list[float]:
    """The stated gain and its range, and then the true one. The split is `experiment=auto`'s."""
    corpus, random = whole_corpus(data), np.random.default_rng([size, on_train])
    train, test = (random.permutation(rows) for rows in official(corpus))
    tested = corpus.subset((train[2 * size :] if on_train else test)[:MOST_TESTED])
    given = [f"data={data}", "recipe=fitted", "tokenizer=fitted", "n_jobs=1"]
    settings = Composer().settings([*given, *f"model={model}".split()])
    metric, scores, fits = headline_metric(corpus.multilabel), [], []
    for count in (2 * size, size):
        spec, labelled = settled_on(settings, corpus.subset(np.sort(train[:count])))
        said = answers(spec, labelled, tested)[1]
        scores.append(overall_scores(said.true, said.predicted)[metric])
    splits = [holdout(labelled.corpus, 0.3, 0)]
    if size < FEWEST_WITHOUT_FOLDS:
        splits = [kfold(labelled.corpus, 5, fold, 0) for fold in range(MOST_FITS)]
    for split in splits:
        training, held = labelled.rows(split.train), labelled.corpus.subset(split.test)
        chosen, said, seconds = answers(spec, training, held)
        fits.append(Fitted(chosen, training, None, held, said))
    gain = doubling_gain(fits, metric, seconds)
    assert gain
    return [*gain, scores[0] - scores[1]]


def double(on_train: bool) -> None:
    def quietly(data: str, model: str, size: int) -> list[float]:
        with redirect_stderr(io.StringIO()):
            return doubled(data, model, size, on_train)

    cases = [case for case in CASES if not (on_train and case[0] == "banking77" and case[2] > 4000)]
    found = []
    results = Parallel(-1, return_as="generator")(delayed(quietly)(*case) for case in cases)
    for (data, model, size), gains in zip(cases, results, strict=True):
        found.append(points := 100 * np.array(gains))
        stated = "{1:.1f} to {2:.1f} | {0:.1f} | {3:.1f}".format(*points)
        print(f"| {data} | {model.split()[0]} | {size:,} | {stated} |", flush=True)
    estimate, low, high, truth = np.transpose(found)
    print(
        f"In range: {((low <= truth) & (truth <= high)).sum()} of {len(found)}. Median width: "
        f"{np.median(high - low):.1f}. Median miss: {np.median(np.abs(estimate - truth)):.1f}."
    )


if __name__ == "__main__":
    settle() if sys.argv[1:] == ["settle"] else double("train" in sys.argv)
