"""The one way to fit a classifier, and the one way to judge it on its own training documents."""

import warnings
from dataclasses import replace
from functools import cache
from math import ceil

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.out_of_distribution import fit_ood_scorer
from pipeline.classifier.provenance import Provenance, SelfTrainingReport
from pipeline.corpora.pool import anonymous, new_texts
from pipeline.errors import PipelineError
from pipeline.models.base.columns import with_columns
from pipeline.models.base.logit_classifier import LogitClassifier
from pipeline.models.base.protocol import MANY_CLASSES, FitContext, abilities, best_params
from pipeline.models.majority import Majority
from pipeline.persistence.checkpoints import Checkpoints
from pipeline.text.columns import ColumnEncoder
from pipeline.text.tokenizer import Tokenizer
from pipeline.training import self_training
from pipeline.training.building import build_estimator, estimator_for, native_threads, reads_pool
from pipeline.training.class_names import stand_ins
from pipeline.training.dataset import Dataset
from pipeline.training.decision_rule import RuleSearch, nearly_always_labelled, rules_for
from pipeline.training.folds import Fold, HeldOut, Purpose, inner_folds, units
from pipeline.training.resources import check_resources, shape_of
from pipeline.training.spec import DecisionRule, Spec
from pipeline.utils.progress import watched

# Held-out labels. One threshold needs few of them, and one for each class many.
ENOUGH_FOR_ONE, ENOUGH_FOR_EACH = 150, 1000
MOST_SELF_TRAINED_FOLDS = 2  # each takes as long as the whole fit


def fit(
    spec: Spec,
    training: Dataset,
    pool: Dataset | None = None,
    checkpoints: Checkpoints | None = None,
) -> Classifier:
    """Fit the vocabulary, the estimator and any decision rule to `training`.

    `pool` holds unlabelled documents, for self-training or for an estimator that asks for them.
    """
    if spec.pool or (pool and training.corpus.answer_columns and reads_pool(spec)):
        classifier = _self_train(spec, training, pool, checkpoints)
    else:
        classifier = _fit_estimator(spec, training, pool, checkpoints)
    kept = checkpoints and checkpoints.within("thresholds")
    classifier = _with_decision_rule(classifier, spec, training, pool, kept)
    provenance = None
    if not spec.all_classes:  # a fold's model is never saved
        fingerprints = training.fingerprints if training.corpus.has_labels else None
        provenance = Provenance.of(training.corpus, spec.choices.model, fingerprints)
    return replace(classifier, provenance=provenance)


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
    classes = training.corpus.all_classes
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
    """For a fit that keeps the model's own decisions."""
    tuning = spec.tuning.model_copy(update={"thresholds": False})
    return spec.model_copy(update={"tuning": tuning, "fits_decision_rule": False})


def candidate_rules(spec: Spec, estimator: object, multilabel: bool) -> list[DecisionRule]:
    """The decision rules that a fit chooses among. With none, it takes the model as it is."""
    if spec.tuning.thresholds:
        return ["tuned"]
    if not (multilabel and spec.fits_decision_rule) or isinstance(estimator, Majority):
        return []
    if spec.chosen.decision_rule:
        return [spec.chosen.decision_rule]
    able, metric = abilities(estimator), spec.metric or "micro_f1"
    if metric == "micro_f1" and (able.sets_threshold or "threshold" in able.chosen_):
        return ["own"]
    if metric == "macro_f1" and isinstance(estimator, LogitClassifier):
        return ["own"]  # these are calibrated, which left other thresholds nothing to gain
    return rules_for(metric)


def is_always_labelled(spec: Spec, training: Dataset) -> bool:
    """Whether a document that passes no threshold is to get its likeliest label."""
    if spec.tuning.thresholds:
        return False
    if spec.chosen.always_labelled is not None:
        return spec.chosen.always_labelled
    return nearly_always_labelled(training.corpus.targets())


def _predict_fold(spec: Spec, fold: Fold, classes: list[str], with_ood_scores: bool) -> HeldOut:
    classifier, held = fit(spec, fold.train, fold.pool), fold.test.corpus
    X = classifier.with_cells(fold.test.encoded(classifier.featurizer), held.cells)
    scores, chosen = classifier.decide(X, classes)
    ood_scores = np.zeros(len(fold.rows))
    rest = classifier.estimator, classifier.tokenizer, fold.train.corpus
    if with_ood_scores and (scorer := fit_ood_scorer(*rest)):
        ood_scores = scorer.of(held.texts, classifier.estimator)
    return HeldOut(fold.rows, held.targets(classes), scores, chosen, ood_scores)


def _fit_estimator(
    spec: Spec, training: Dataset, pool: Dataset | None, checkpoints: Checkpoints | None
) -> Classifier:
    listed = training.corpus.class_list
    if lacking := sorted({*listed.names} - {*training.corpus.classes}):
        named = replace(training.corpus, documents=stand_ins(lacking, listed))
        training = training.followed_by(Dataset.of(named, spec.tokenizer))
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
    times, columns = corpus.times() if spec.split.by_time else None, None
    if corpus.columns:
        columns = ColumnEncoder.fitted(
            corpus.columns, corpus.cells, targets, units(training), times
        )
        X = with_columns(X, columns.transform(corpus.cells))
        if pool:
            unlabelled = with_columns(unlabelled, columns.transform(pool.corpus.cells))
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
        class_list=listed,
        column_encoder=columns,
    )


def _with_decision_rule(
    fitted: Classifier,
    spec: Spec,
    training: Dataset,
    pool: Dataset | None,
    checkpoints: Checkpoints | None = None,
) -> Classifier:
    rules = candidate_rules(spec, fitted.estimator, fitted.multilabel)
    if not rules or not training:
        return fitted
    always_labelled = is_always_labelled(spec, training)
    own = replace(fitted, decision_rule="own", always_labelled=always_labelled)
    if rules == ["own"]:
        return own
    if rules == ["shared"]:
        thresholds = np.full(len(fitted.classes), spec.chosen.shared_threshold)
        return replace(own, decision_rule="shared", thresholds=thresholds)

    folds = _folds_for(rules, fitted, spec, training, pool)
    try:
        unruled = without_thresholds(spec.as_fitted(fitted))
        held = cross_val_predict(unruled, training, folds, checkpoints)
    except PipelineError:  # too few documents to hold any out, or for this model to learn from
        if spec.tuning.thresholds:
            raise
        return own
    search = RuleSearch(held, spec.metric or "micro_f1", always_labelled)
    rule = search.best(rules)[0] if len(rules) > 1 else rules[0]
    if rule == "own":
        return own
    return replace(own, decision_rule=rule, thresholds=search.thresholds(rule))


def _folds_for(
    rules: list[DecisionRule],
    fitted: Classifier,
    spec: Spec,
    training: Dataset,
    pool: Dataset | None,
) -> list[Fold]:
    if spec.tuning.thresholds:
        return inner_folds(spec, training, Purpose.TUNING, pool)
    wanted = ENOUGH_FOR_EACH if "per_class" in rules else ENOUGH_FOR_ONE
    enough = ceil(wanted * len(training) / training.corpus.targets().sum())
    folds = inner_folds(spec, training, Purpose.DECISION_RULE, pool, enough)
    is_self_trained = fitted.self_training and fitted.self_training.used
    return folds[:MOST_SELF_TRAINED_FOLDS] if is_self_trained else folds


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
    if training.corpus.labelled_by:  # those answers are only evidence, like the pool's
        documents = anonymous(training.corpus.documents + (pool.corpus.documents if pool else []))
        training = training.rows(np.arange(0))
        pool = Dataset.of(replace(training.corpus, documents=documents), spec.tokenizer)
    own_pool = None if spec.pool else pool  # for an estimator that asks for it
    if pool:
        pool = pool.rows(new_texts(pool.corpus.documents, training.corpus.documents))
    pinned = self_training.chosen_without_labels(spec, training, pool) if pool else {}
    spec = spec.with_chosen(pinned)

    @cache
    def plain() -> Classifier:
        return _fit_estimator(spec, training, own_pool, checkpoints and checkpoints.within("plain"))

    if not pool or spec.chosen.pool_trust == 0:
        return replace(plain(), self_training=SelfTrainingReport(params=pinned))

    @cache
    def baseline() -> Spec:
        alone = spec.model_copy(update={"model": spec.model | {"learn_from_pool": False}})
        if spec.tuning.thresholds or spec.chosen.pool_trust is not None:
            alone = without_thresholds(alone)
        # The plain model answers by the rule that it would have on its own.
        return alone.as_fitted(_with_decision_rule(plain(), alone, training, None))

    # With no labels, the plain model is fitted to the classes' names, and only for its encoder.
    estimator = build_estimator(spec)
    if training or abilities(estimator).text_vectors:
        estimator = plain().estimator
        # The encoder is chosen once, by true labels alone. The rest is chosen again.
        params = best_params(estimator)
        pinned |= {path: params[path] for path in params if path.rpartition("__")[2] == "encoder"}
    guessed, report = self_training.trusted_pseudo_labels(
        spec,
        training,
        pool,
        abilities(estimator),
        lambda fold: cross_val_predict(baseline(), training, [fold]),
    )
    report = replace(report, params=pinned)
    if not guessed:
        return replace(plain(), self_training=report)
    taught = spec.with_chosen(pinned).model_copy(
        update={"features": self_training.features_of(spec)}
    )
    student = _fit_estimator(taught, training.followed_by(guessed), own_pool, checkpoints)
    return replace(student, self_training=report)
