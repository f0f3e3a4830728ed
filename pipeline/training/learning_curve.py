"""One more point on a model's learning curve, for less than the time of one fit."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import all_but_share
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.statistics.bootstrap import bootstrap
from pipeline.evaluation.statistics.planning import Gain, gain_from_doubling
from pipeline.evaluation.statistics.tally import Tally
from pipeline.training.dataset import Dataset
from pipeline.training.fit import fit, without_thresholds
from pipeline.training.spec import Spec

SHARE, MOST_FITS = 0.25, 4  # so that together they train on no more documents than one fit
FEWEST_LABELS = 40
TRAINING_LUCK = 1.5  # on the variance of the test documents; a small sample is a lucky one or not


class Fitted(NamedTuple):
    """A run, or one of its folds."""

    spec: Spec  # with what it chose, which saves the smaller fit a search
    training: Dataset
    pool: Dataset | None
    test: Corpus
    said: Predictions


def doubling_gain(fits: Iterable[Fitted], metric: str, seconds: float) -> Gain | None:
    """Each is fitted again to a quarter of its labels, while another fits into `seconds`."""
    whole, smaller, shares, spent = [], [], [], 0.0
    for spec, training, pool, test, said in fits:
        rows = all_but_share(training.corpus, np.arange(len(training)), 1 - SHARE, spec.seed)
        part = training.rows(rows)
        if len(training) < FEWEST_LABELS or len(part) > len(training) / 2:
            break
        spec = spec.model_copy(update={"all_classes": len(training.corpus.all_classes)})
        started = time.perf_counter()
        model = fit(without_thresholds(spec) if spec.tuning.thresholds else spec, part, pool)
        spent += time.perf_counter() - started
        whole.append(said)
        smaller.append(
            replace(said, predicted=model.decide(model.encode(test.inputs), said.classes)[1])
        )
        shares.append(len(part) / len(training))
        if len(whole) == MOST_FITS or spent + spent / len(whole) > seconds:
            break
    if not whole:
        return None
    units = Predictions.joined(whole).units()
    now, before = (
        bootstrap([Tally.of(Predictions.joined(each), units)], [metric])[metric]
        for each in (whole, smaller)
    )
    error = (TRAINING_LUCK * ((now - before).document_variance + 1 / len(units) ** 2)) ** 0.5
    return gain_from_doubling(now.estimate, before.estimate, error, -np.log2(np.mean(shares)))
