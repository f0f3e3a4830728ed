"""How any model learns from unlabelled documents. docs/guides/few-labels.md has the method.

A teacher guesses their labels. As far as held-out labels show those guesses to be better than the
plain model's answers, the model is trained on the surest of them too.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.lesson import Lesson
from pipeline.config.settings import Settings
from pipeline.corpora.pool import new_texts
from pipeline.errors import PipelineError
from pipeline.models.base.protocol import abilities
from pipeline.persistence.checkpoints import Checkpoints
from pipeline.splitting.folds import held_out, make_folds, shuffled
from pipeline.training.dataset import Dataset, raw_input
from pipeline.training.fit import fit_dataset
from pipeline.training.self_training.pseudo_labels import Guesser

MOST_TAKEN = 0.9  # of the pool, at full trust
LEAST_TRUST = 0.2  # fewer guesses than that would only add noise
FOLDS, ENOUGH_HELD_OUT = 5, 1000


def fit_taught(
    settings: Settings,
    training: Dataset,
    changes: dict[str, Any],
    pool: Dataset | None,
    checkpoints: Checkpoints | None = None,
    like: Classifier | None = None,
) -> Classifier:
    """With no trust in the pool, this is exactly the plain model. `like` lends its trust too."""
    if training.corpus.numeric:
        raise PipelineError(
            f"model={settings.choices.model} learns from unlabelled text, and "
            f"data={settings.choices.data} holds numbers. Use the plain model."
        )
    kept = checkpoints.within("plain") if checkpoints else None
    changes = changes | _same_encoder(settings, like)
    plain = fit_dataset(settings, training, changes, None, kept, like)
    pool = pool and pool.rows(new_texts(pool.corpus.documents, training.corpus.documents))
    earlier = like.lesson if like else None
    if not pool or (earlier and not earlier.used):
        return replace(plain, lesson=Lesson())

    changes = changes | _same_encoder(settings, plain)
    with threadpool_limits(1):  # so that sums run in one order on any machine
        lesson, guessed = _trusted_guesses(settings, training, changes, pool, plain, earlier)
    if not guessed:
        return replace(plain, lesson=lesson)
    taught = training.followed_by(guessed)
    student = fit_dataset(_with_more_terms(settings), taught, changes, None, checkpoints, like)
    return replace(student, lesson=lesson)


def _trusted_guesses(
    settings: Settings,
    training: Dataset,
    changes: dict[str, Any],
    pool: Dataset,
    plain: Classifier,
    earlier: Lesson | None,
) -> tuple[Lesson, Dataset]:
    lesson, able = Lesson(len(pool)), abilities(plain.estimator)
    if able.affordable_texts:
        most = earlier.read if earlier else able.affordable_texts(list(raw_input(pool.corpus)))
        pool = pool.rows(np.arange(min(most, len(pool))))
    guesser = Guesser(settings, training, pool, able.text_vectors)
    lesson.read, lesson.class_names = len(pool), len(guesser.names)
    if earlier:
        lesson.trust = earlier.trust
    else:
        gains, weights = _held_out_gains(settings, training, changes, plain, guesser)
        lesson.held_out = len(gains)
        lesson.gain, lesson.trust = weigh_evidence(gains, weights)
    guessed = guesser.surest(MOST_TAKEN * lesson.trust)
    lesson.used = len(guessed)
    return lesson, guessed


def weigh_evidence(gains: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The mean gain, and the trust: a half at no gain, and 1 at one standard error above that."""
    if not len(gains):
        return 0.0, 0.0
    weights = weights / weights.sum()
    gain = weights @ gains
    error = np.sqrt(weights**2 @ (gains - gain) ** 2)
    trust = min((gain / max(error, 1e-9) + 1) / 2, 1)
    return float(gain), float(trust) if trust >= LEAST_TRUST else 0.0


def _held_out_gains(
    settings: Settings,
    training: Dataset,
    changes: dict[str, Any],
    plain: Classifier,
    guesser: Guesser,
) -> tuple[np.ndarray, np.ndarray]:
    """For each held-out document: how much better the guess is than the plain model's answer."""
    targets, groups = training.corpus.targets(), training.corpus.groups()
    fold_of = make_folds(targets, groups, shuffled([1] * FOLDS, settings.seed))
    gains = np.full(len(guesser.labelled), np.nan)
    for rows in held_out(fold_of[guesser.labelled], ENOUGH_HELD_OUT):
        held = guesser.labelled[rows]
        rest = training.rows(np.flatnonzero(fold_of != fold_of[held[0]]))
        if rest.corpus.can_teach and rest.can_be_encoded(settings.features):
            rival = fit_dataset(settings, rest, changes, like=plain)
            X = training.rows(held).model_input(rival.featurizer)
            answers, guesses = rival.decide(X, plain.classes)[1], guesser.without_labels_of(rows)
            gains[rows] = _overlap(guesses, targets[held]) - _overlap(answers, targets[held])
    is_checked = ~np.isnan(gains)
    return gains[is_checked], guesser.weights()[is_checked]


def _overlap(said: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Each document's F1, which with one label is 1 if that is right and else 0."""
    sizes = said.sum(axis=1) + true.sum(axis=1)
    return np.where(sizes, 2 * (said & true).sum(axis=1) / np.maximum(sizes, 1), 1)


def _same_encoder(settings: Settings, model: Classifier | None) -> dict[str, Any]:
    """`encoder=auto` is settled once, by true labels alone."""
    chosen = abilities(model.estimator).chosen_ if model else {}
    is_open = settings.model.get("encoder") == "auto" and "encoder" in chosen
    return {"encoder": chosen["encoder"]} if is_open else {}


def _with_more_terms(settings: Settings) -> Settings:
    """Many documents can support more terms than a few. A typed `features.max_features` stays."""
    is_typed = settings.features.max_features != settings.model["input"]["max_features"]
    if is_typed or not settings.pool or not (terms := settings.pool.max_features):
        return settings
    features = settings.features.model_copy(update={"max_features": terms})
    return settings.model_copy(update={"features": features})
