"""What a refitted classifier gains before it ships: probabilities, and a way to say "not sure"."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.classifier.abstention import (
    Abstention,
    confidence_of,
    lowest_threshold,
    strangest_values,
)
from pipeline.classifier.calibration import Calibration
from pipeline.classifier.classifier import Classifier
from pipeline.classifier.out_of_distribution import fit_familiarity
from pipeline.classifier.provenance import Provenance
from pipeline.evaluation.coverage import OperatingPoint, operating_points, widest_point
from pipeline.models.base.linear_scores import linear_form_of
from pipeline.models.base.scores import gives_probabilities
from pipeline.models.encoders.view import EncoderView
from pipeline.persistence.sub_estimators import held_objects
from pipeline.stages.refit import Refit

# Held-out documents. A curve needs few, but a threshold's margin narrows with every one.
ENOUGH_TO_CALIBRATE, ENOUGH_FOR_THRESHOLDS = 2500, 10_000


class Finished(NamedTuple):
    classifier: Classifier
    held_out: int  # documents
    cuts: list[OperatingPoint]
    cut: (
        OperatingPoint | None
    )  # the one that it abstains by; None without a target, or if that is too high


def finish(refit: Refit, precision: float | None) -> Finished:
    corpus, tunes_thresholds = refit.dataset.corpus, refit.settings.tuning.thresholds
    splits = refit.splits(
        ENOUGH_FOR_THRESHOLDS if precision or tunes_thresholds else ENOUGH_TO_CALIBRATE
    )
    classifier = replace(refit.classifier)
    held, familiarity = refit.held_out(splits)
    if tunes_thresholds:
        classifier.thresholds = held.best_thresholds()
    chosen = classifier.by_thresholds(held.scores, held.chosen)
    calibration = Calibration(corpus.multilabel, gives_probabilities(classifier.estimator))
    classifier.calibration = calibration.fit(held.scores, held.true)

    strangest, probabilities = strangest_values(familiarity), calibration.probabilities(held.scores)
    confidence = confidence_of(probabilities, chosen, corpus.multilabel, familiarity, strangest)
    right = np.all(chosen == held.true, axis=1)
    cuts = operating_points(confidence, right, refit.units[held.rows], lowest_threshold(confidence))
    cut = widest_point(cuts, precision) if precision else None
    if precision and cut:
        measure = fit_familiarity(classifier.estimator, classifier.tokenizer, corpus)
        classifier.abstention = Abstention(precision, cut.threshold, measure, strangest)

    classifier.provenance = Provenance.of(corpus, refit.settings.choices.model)
    classifier.estimator = linear_form_of(classifier.estimator) or classifier.estimator
    for part in held_objects(classifier.estimator):
        if isinstance(part, EncoderView):
            part.cache = None  # it would grow with every text that production sends
    return Finished(classifier, len(held.rows), cuts, cut)
