"""What held-out predictions give a model that ships: probabilities, "not sure", expected scores."""

from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from pipeline.classifier.abstention import (
    Abstention,
    confidence_of,
    lowest_quantiles,
    lowest_threshold,
)
from pipeline.classifier.calibration import Calibration
from pipeline.classifier.classifier import Classifier
from pipeline.classifier.out_of_distribution import fit_ood_scorer
from pipeline.corpora.document import Corpus
from pipeline.evaluation.coverage import OperatingPoint, operating_points, widest_point
from pipeline.evaluation.drift import Expected
from pipeline.evaluation.predictions import Predictions
from pipeline.models.base.linear_scores import linear_form_of
from pipeline.models.base.scores import gives_probabilities
from pipeline.models.encoders.view import EncoderView
from pipeline.persistence.sub_estimators import held_objects
from pipeline.production.drift_report import answers_on
from pipeline.training.dataset import Dataset
from pipeline.training.folds import HeldOut, units

# Held-out documents. A curve needs few, but a threshold's margin narrows with every one.
ENOUGH_TO_CALIBRATE, ENOUGH_FOR_PRECISION = 2500, 10_000


class Calibrated(NamedTuple):
    classifier: Classifier
    held_out: Predictions
    tested: Predictions | None  # the model's own answers on a test set that was set apart
    accepted: np.ndarray | None  # of those
    points: list[OperatingPoint]
    point: OperatingPoint | None  # what it abstains by; None without a target, or out of its reach


def calibrate(
    fitted: Classifier,
    training: Dataset,
    held: HeldOut,
    metric: str,
    precision: float | None,
    test: Corpus | None = None,
) -> Calibrated:
    """`held` comes from fits with the very spec of `fitted`, each to a part of `training`.

    The new texts of a `test` set give the expected scores, and decide nothing.
    """
    multilabel = fitted.multilabel
    calibration = Calibration(multilabel, gives_probabilities(fitted.estimator))
    probabilities = calibration.fit(held.scores, held.true).probabilities(held.scores)
    said = Predictions(
        ids=list(map(str, held.rows.tolist())),
        classes=fitted.classes,
        true=held.true,
        predicted=held.chosen,
        scores=probabilities,
        texts=[],
        multilabel=multilabel,
        probabilities=True,
        groups=(groups := units(training)[held.rows]),
    )

    quantiles = lowest_quantiles(held.ood_scores)
    confidence = confidence_of(probabilities, held.chosen, multilabel, held.ood_scores, quantiles)
    right = np.all(held.chosen == held.true, axis=1)
    points = operating_points(confidence, right, groups, lowest_threshold(confidence))
    point = abstention = None
    if precision and (point := widest_point(points, precision)):
        scorer = fit_ood_scorer(fitted.estimator, fitted.tokenizer, training.corpus)
        abstention = Abstention(precision, point.threshold, scorer, quantiles)

    estimator = _for_production(fitted.estimator)
    classifier = replace(
        fitted, estimator=estimator, calibration=calibration, abstention=abstention
    )
    tested, accepted, coverage = None, None, point.coverage if point else None
    assert fitted.provenance
    if test and (test := fitted.provenance.new_among(test)).documents:
        tested, accepted = answers_on(classifier, test)
        coverage = None if accepted is None else float(accepted.mean())
    expected = asdict(Expected.measured(tested or said, metric, coverage))
    classifier = replace(classifier, provenance=replace(fitted.provenance, expected=expected))
    return Calibrated(classifier, said, tested, accepted, points, point)


def _for_production(estimator: object) -> object:
    for part in held_objects(estimator):
        if isinstance(part, EncoderView):
            part.cache = None  # it would grow with every text that production sends
    return linear_form_of(estimator) or estimator
