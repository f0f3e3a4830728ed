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
from pipeline.evaluation.coverage import OperatingPoint, operating_points, point_at, widest_point
from pipeline.evaluation.drift import Expected
from pipeline.evaluation.predictions import Predictions
from pipeline.evaluation.shares import Confusions
from pipeline.models.base.linear_scores import linear_form_of
from pipeline.models.base.scores import gives_probabilities
from pipeline.models.encoders.view import EncoderView
from pipeline.persistence.sub_estimators import held_objects
from pipeline.production.deferring import Deferral, PairCheck, check_pair, measure_deferral
from pipeline.production.estimating import as_predictions
from pipeline.production.recall import TradeOff
from pipeline.report.wording import metric_title
from pipeline.training.dataset import Dataset
from pipeline.training.folds import HeldOut, units

# Held-out documents. A curve needs few, but a threshold's margin narrows with every one.
ENOUGH_TO_CALIBRATE, ENOUGH_FOR_PRECISION = 2500, 10_000


class Calibrated(NamedTuple):
    classifier: Classifier
    metric: str
    held_out: Predictions | None  # None for a model with too few labels to hold any out
    tested: Predictions | None  # the model's own answers on a test set that was set apart
    accepted: np.ndarray | None  # of those
    points: list[OperatingPoint]
    point: OperatingPoint | None  # what it abstains by; None without a target, or out of its reach
    deferral: Deferral | None = None
    pair: PairCheck | None = None  # on the test set
    trade_off: TradeOff | None = None

    def title(self, metric: str | None = None) -> str:
        provenance = self.classifier.provenance
        return metric_title(metric or self.metric, bool(provenance and provenance.labelled_by))


def calibrate(
    fitted: Classifier,
    training: Dataset,
    held: HeldOut | None,
    metric: str,
    precision: float | None,
    test: Corpus | None = None,
    defer_to: str | None = None,
    recall: tuple[str, float] | None = None,
) -> Calibrated:
    """`held` comes from fits with the very spec of `fitted`, each to a part of `training`.

    The new texts of a `test` set give the expected scores, and decide nothing. `recall` is a class,
    and the share of it to find.
    """
    found = Calibrated(fitted, metric, None, None, None, [], None)
    if held:
        found = _from_held_out(fitted, training, held, metric, precision, defer_to)
    if recall:
        found = _with_recall(found, *recall)
    classifier = replace(found.classifier, estimator=_for_production(fitted.estimator))
    coverage = found.point.coverage if found.point else None
    assert fitted.provenance
    if test and (test := test.subset(np.flatnonzero(fitted.provenance.are_new(test)))).documents:
        answers = classifier.answer(test.inputs)
        tested, accepted = as_predictions(classifier, test, answers), answers.accepted
        found = found._replace(tested=tested, accepted=accepted)
        if accepted is not None:
            coverage = float(accepted.mean())
            pair = check_pair(defer_to, test, tested, accepted, metric) if defer_to else None
            found = found._replace(pair=pair)
    if said := found.tested or found.held_out:
        expected = asdict(Expected.measured(said, metric, coverage))
        own = found.held_out
        known = (*Confusions.of(own.scores, own.true),) if own else None
        provenance = replace(fitted.provenance, expected=expected, confusions=known)
        classifier = replace(classifier, provenance=provenance)
    return found._replace(classifier=classifier)


def _from_held_out(
    fitted: Classifier,
    training: Dataset,
    held: HeldOut,
    metric: str,
    precision: float | None,
    defer_to: str | None,
) -> Calibrated:
    multilabel = fitted.multilabel
    calibration = Calibration(multilabel, gives_probabilities(fitted.estimator))
    probabilities = calibration.fit(held.scores, held.true).probabilities(held.scores)
    said = Predictions(
        ids=list(map(str, held.rows.tolist())),
        classes=fitted.classes,
        true=held.true,
        predicted=held.chosen,
        scores=probabilities,
        texts=[""] * len(held.rows),
        multilabel=multilabel,
        probabilities=True,
        groups=(groups := units(training)[held.rows]),
    )

    quantiles = lowest_quantiles(held.ood_scores)
    confidence = confidence_of(probabilities, held.chosen, multilabel, held.ood_scores, quantiles)
    right = np.all(held.chosen == held.true, axis=1)
    points = operating_points(confidence, right, groups, lowest_threshold(confidence))
    point, deferral = widest_point(points, precision) if precision else None, None
    if defer_to:
        documents = training.corpus.subset(held.rows)
        deferral = measure_deferral(defer_to, documents, said, confidence, metric)
        # With a precision too, the lowest threshold that keeps both promises.
        safe = [it.threshold for it in deferral.safe_points]
        allowed = (point_at(it, confidence, right, groups) for it in safe)
        least = lowest_threshold(confidence) if precision else 0
        point = next(
            (it for it in allowed if it.threshold >= least and it.assured >= (precision or 0)), None
        )

    abstention = None
    if point:
        scorer = fit_ood_scorer(fitted.estimator, fitted.tokenizer, training.corpus)
        threshold = 0.0 if point.coverage == 1 and not precision else point.threshold
        abstention = Abstention(precision, threshold, scorer, quantiles, defer_to)
    classifier = replace(fitted, calibration=calibration, abstention=abstention)
    return Calibrated(classifier, metric, said, None, None, points, point, deferral)


def _with_recall(found: Calibrated, of_class: str, recall: float) -> Calibrated:
    said = found.held_out
    assert said
    trade_off = TradeOff.measured(said, of_class, recall)
    target = trade_off.target
    chosen = target.applied(said.scores, said.predicted, said.classes, said.multilabel)
    return found._replace(
        classifier=replace(found.classifier, recall=target),
        held_out=replace(said, predicted=chosen),
        trade_off=trade_off,
    )


def _for_production(estimator: object) -> object:
    for part in held_objects(estimator):
        if isinstance(part, EncoderView):
            part.cache = None  # it would grow with every text that production sends
    return linear_form_of(estimator) or estimator
