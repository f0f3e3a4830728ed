"""The one way to fit a classifier, and the one way to judge it on its own training documents."""

import warnings
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.out_of_distribution import fit_ood_scorer
from pipeline.classifier.provenance import Provenance, SelfTrainingReport
from pipeline.corpora.pool import new_texts
from pipeline.errors import PipelineError
from pipeline.evaluation.thresholds import best_threshold
from pipeline.models.base.protocol import MANY_CLASSES, FitContext, best_params
from pipeline.persistence.checkpoints import Checkpoints
from pipeline.text.tokenizer import Tokenizer
from pipeline.training import self_training
from pipeline.training.building import estimator_for, native_threads
from pipeline.training.dataset import Dataset
from pipeline.training.folds import Fold, HeldOut, Purpose, inner_folds
from pipeline.training.resources import check_resources, shape_of
from pipeline.training.spec import Spec
from pipeline.utils.progress import watched


def fit(
    spec: Spec,
    training: Dataset,
    pool: Dataset | None = None,
    checkpoints: Checkpoints | None = None,
) -> Classifier:
    """Fit the vocabulary, the estimator and any thresholds to `training`.

    `pool` holds unlabelled documents, for self-training or for an estimator that asks for them.
    """
    if spec.pool:
        classifier = _self_train(spec, training, pool, checkpoints)
    else:
        classifier = _fit_estimator(spec, training, pool, checkpoints)
    thresholds = provenance = None
    if spec.tuning.thresholds:
        kept = checkpoints and checkpoints.within("thresholds")
        thresholds = _thresholds(spec.as_fitted(classifier), training, pool, kept)
    if not spec.all_classes:  # a fold's model is never saved
        provenance = Provenance.of(training.corpus, spec.choices.model, training.fingerprints)
    return replace(classifier, thresholds=thresholds, provenance=provenance)


def cross_val_predict(
    spec: Spec,
    training: Dataset,
    folds: list[Fold],
    checkpoints: Checkpoints | None = None,
    with_ood_scores: bool = False,
) -> HeldOut:
    """Fit the spec to the rest of each fold, and predict what the fold holds out."""
    if not folds:
        raise PipelineError("There are too few distinct documents to hold any out. Add more.")
    classes = training.corpus.classes
    spec = spec.model_copy(update={"all_classes": spec.all_classes or len(classes)})
    predictions = []
    for number, fold in enumerate(folds):
        if checkpoints and (kept := checkpoints.get(str(number))):
            predictions.append(HeldOut(*kept))
            continue
        predictions.append(_predict_fold(spec, fold, classes, with_ood_scores))
        if checkpoints:
            checkpoints.keep(str(number), list(predictions[-1]))
    return HeldOut.joined(predictions)


def without_thresholds(spec: Spec) -> Spec:
    return spec.model_copy(update={"tuning": spec.tuning.model_copy(update={"thresholds": False})})


def _predict_fold(spec: Spec, fold: Fold, classes: list[str], with_ood_scores: bool) -> HeldOut:
    classifier, held = fit(spec, fold.train, fold.pool), fold.test.corpus
    scores, chosen = classifier.decide(fold.test.encoded(classifier.featurizer), classes)
    ood_scores = np.zeros(len(fold.rows))
    rest = classifier.estimator, classifier.tokenizer, fold.train.corpus
    if with_ood_scores and (scorer := fit_ood_scorer(*rest)):
        ood_scores = scorer.of(held.texts, classifier.estimator)
    return HeldOut(fold.rows, held.targets(classes), scores, chosen, ood_scores)


def _fit_estimator(
    spec: Spec, training: Dataset, pool: Dataset | None, checkpoints: Checkpoints | None
) -> Classifier:
    corpus = training.corpus
    classes, targets = corpus.classes, corpus.targets()
    if len(classes) < (1 if corpus.multilabel else 2):
        raise PipelineError(
            "The training documents have fewer than two classes. Check the label column."
        )
    featurizer, X = training.features(spec.features)
    saved = np.inf if spec.all_classes else checkpoints.size() if checkpoints else 0
    check_resources(spec, shape_of(X, len(classes), corpus.multilabel), saved)

    estimator = estimator_for(spec, spec.all_classes or len(classes), corpus.multilabel)
    if spec.chosen.params:
        estimator.set_params(**spec.chosen.params)
    if spec.chosen.per_class:
        estimator.set_params(settled=[spec.chosen.per_class[name] for name in classes])
    small = np.int8 if len(classes) > MANY_CLASSES else int
    y = targets.astype(small) if corpus.multilabel else targets.argmax(axis=1)
    unlabelled = pool.encoded(featurizer) if pool else None
    times = corpus.times() if spec.split.by_time else None
    try:
        with (
            threadpool_limits(native_threads(estimator, spec.n_jobs)),
            watched(f"Training {spec.choices.model}") as progress,
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "'n_jobs' has no effect")  # the run set it, unasked
            context = FitContext(corpus.groups(), unlabelled, progress, checkpoints, times)
            context.fit(estimator, X, y)
    except ValueError as error:
        raise PipelineError(f"model={spec.choices.model} failed: {error}") from error
    return Classifier(
        classes=classes,
        multilabel=corpus.multilabel,
        estimator=estimator,
        tokenizer=None if corpus.numeric else Tokenizer(**spec.tokenizer.model_dump()),
        featurizer=featurizer,
        text_columns=corpus.text_columns,
        numeric_features=len(corpus.documents[0].features),
    )


def _thresholds(
    spec: Spec, training: Dataset, pool: Dataset | None, checkpoints: Checkpoints | None
) -> np.ndarray:
    folds = inner_folds(spec, training, Purpose.TUNING, pool)
    held = cross_val_predict(without_thresholds(spec), training, folds, checkpoints)
    return np.array(list(map(best_threshold, held.true.T, held.scores.T, held.chosen.T)))


def _self_train(
    spec: Spec, training: Dataset, pool: Dataset | None, checkpoints: Checkpoints | None
) -> Classifier:
    """Train on the surest pseudo-labels too, as far as they beat the plain model's answers.

    With no trust in them, this is exactly the plain model.
    """
    if training.corpus.numeric:
        raise PipelineError(
            f"model={spec.choices.model} learns from unlabelled text, and "
            f"data={spec.choices.data} holds numbers. Use the plain model."
        )
    plain = _fit_estimator(spec, training, None, checkpoints and checkpoints.within("plain"))
    if pool:
        pool = pool.rows(new_texts(pool.corpus.documents, training.corpus.documents))
    if not pool or spec.chosen.pool_trust == 0:
        return replace(plain, self_training=SelfTrainingReport())

    supervised = spec.model_copy(update={"model": spec.model | {"learn_from_pool": False}})
    baseline = without_thresholds(supervised).as_fitted(plain)
    guessed, report = self_training.trusted_pseudo_labels(
        spec, training, pool, plain, lambda fold: cross_val_predict(baseline, training, [fold])
    )
    if not guessed:
        return replace(plain, self_training=report)
    # The encoder is chosen once, by true labels alone. The rest is chosen again.
    params = best_params(plain.estimator)
    encoders = {path: params[path] for path in params if path.rpartition("__")[2] == "encoder"}
    chosen = spec.chosen.model_copy(update={"params": spec.chosen.params | encoders})
    spec = spec.model_copy(update={"chosen": chosen, "features": self_training.features_of(spec)})
    student = _fit_estimator(spec, training.followed_by(guessed), None, checkpoints)
    return replace(student, self_training=report)
