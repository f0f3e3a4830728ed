"""How far to trust the pseudo-labels: as far as they beat the plain model on held-out labels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.classifier.provenance import SelfTrainingReport
from pipeline.config.settings import FeatureSettings
from pipeline.models.base.protocol import Abilities
from pipeline.training.dataset import Dataset
from pipeline.training.folds import Fold, HeldOut, Purpose, inner_folds
from pipeline.training.self_training.pseudo_labels import PseudoLabeller
from pipeline.training.spec import Spec

MOST_TAKEN = 0.9  # of the pool, at full trust
LEAST_TRUST = 0.2  # fewer pseudo-labels than that would only add noise
TRUST_IN_A_TIE = 0.5
HEAD_START = 2.0  # standard errors, for a teacher that also has names or answers to go by
ENOUGH_HELD_OUT = 1000

Baseline = Callable[[Fold], HeldOut]  # the plain model's answers on a fold


def trusted_pseudo_labels(
    spec: Spec, training: Dataset, pool: Dataset, able: Abilities, baseline: Baseline
) -> tuple[Dataset, SelfTrainingReport]:
    """The surest part of the pool with its pseudo-labels, which may be none of it.

    `able` is of the fitted plain model.
    """
    offered = len(pool)
    if able.affordable_texts:
        most = spec.chosen.pool_read or able.affordable_texts(pool.corpus.texts)
        pool = pool.rows(np.arange(min(most, len(pool))))
    with threadpool_limits(1):  # so that sums run in one order on any machine
        labeller = PseudoLabeller(spec, training, pool, able.text_vectors)
        gain, trust, held_out = 0.0, spec.chosen.pool_trust, 0
        if trust is None:
            gains, weights, is_fair = _held_out_gains(spec, training, labeller, baseline)
            trust = weigh_evidence(gains, weights, HEAD_START * labeller.has_head_start)[1]
            if labeller.is_name.any() and not len(gains):  # nothing speaks for or against them
                trust = max(trust, TRUST_IN_A_TIE)
            gain, held_out = weigh_evidence(gains[is_fair], weights[is_fair])[0], int(is_fair.sum())
        guessed = labeller.surest(MOST_TAKEN * trust)
    skills = (each.skill for each in labeller.reliabilities)
    named = {name.labels[0] for name in labeller.names} | {*training.corpus.classes}
    report = SelfTrainingReport(offered, len(pool), len(guessed), trust, gain, held_out)
    return guessed, replace(
        report,
        class_names=len(labeller.names),
        labels=len(training),
        starts_from_names=bool(labeller.prior),
        answers=dict(zip(training.corpus.answer_columns, skills, strict=True)),
        unnamed=[] if training.corpus.answer_columns else sorted({*labeller.classes} - named),
    )


def weigh_evidence(
    gains: np.ndarray, weights: np.ndarray, head_start: float = 0.0
) -> tuple[float, float]:
    """The mean gain, and the trust: a half at no gain, and 1 at one standard error above that."""
    if not len(gains):
        return 0.0, 1.0 if head_start else 0.0
    weights = weights / weights.sum()
    gain = weights @ gains
    error = np.sqrt(weights**2 @ (gains - gain) ** 2)
    trust = min((gain / max(error, 1e-9) + head_start + 1) / 2, 1)
    return float(gain), float(trust) if trust >= LEAST_TRUST else 0.0


def features_of(spec: Spec) -> FeatureSettings:
    """Many documents can support more terms than a few. A typed `features.max_features` stays."""
    is_typed = spec.features.max_features != spec.model["input"]["max_features"]
    if is_typed or not spec.pool or not spec.pool.max_features:
        return spec.features
    return spec.features.model_copy(update={"max_features": spec.pool.max_features})


def _held_out_gains(
    spec: Spec, training: Dataset, labeller: PseudoLabeller, baseline: Baseline
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each held-out document: how much better its pseudo-label is than the plain answer.

    With that come its weight, and whether it is a fair measure of the gain. A class's only document
    is not: it shows that the name helps, but leaves the plain model with nothing to learn from.
    """
    gains = np.full(len(labeller.labelled), np.nan)
    is_fair = np.ones(len(gains), dtype=bool)
    for fold in inner_folds(spec, training, Purpose.SELF_TRAINING) if training else ():
        places = np.flatnonzero(np.isin(labeller.labelled, fold.rows) & ~labeller.is_name)
        if not len(places) or np.isfinite(gains).sum() >= ENOUGH_HELD_OUT:
            continue
        rows = labeller.labelled[places]
        plain = baseline(fold._replace(rows=rows, test=training.rows(rows)))
        guesses = labeller.guess_from(fold.train_rows)[places]
        gains[places] = _overlap(guesses, plain.true) - _overlap(plain.chosen, plain.true)
        is_seen = fold.train.corpus.targets(labeller.classes).any(axis=0)
        is_fair[places] = ~(plain.true & ~is_seen).any(axis=1)
    is_checked = np.isfinite(gains)
    return gains[is_checked], labeller.weights()[is_checked], is_fair[is_checked]


def _overlap(said: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Each document's F1, which with one label is 1 if that is right and else 0."""
    sizes = said.sum(axis=1) + true.sum(axis=1)
    return np.where(sizes, 2 * (said & true).sum(axis=1) / np.maximum(sizes, 1), 1)
