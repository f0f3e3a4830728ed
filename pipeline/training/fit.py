"""Fitting an estimator to a corpus: natively, or one class against the rest."""

import warnings
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pipeline.classifier.classifier import Classifier
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.errors import PipelineError
from pipeline.models.base.protocol import MANY_CLASSES, FitContext, abilities
from pipeline.models.one_vs_rest import OneVsRest
from pipeline.persistence.checkpoints import Checkpoints
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer
from pipeline.training.dataset import Dataset
from pipeline.training.estimator import estimator_for, native_threads
from pipeline.training.resources import check_room, shape_of
from pipeline.utils.progress import watched


def fit_classifier(
    settings: Settings,
    corpus: Corpus,
    featurizer: Featurizer | None,
    X: Any,
    changes: dict[str, Any] | None = None,
    unlabelled: Any = None,
    checkpoints: Checkpoints | None = None,
    like: Classifier | None = None,
    all_classes: int = 0,
) -> Classifier:
    """`corpus` is the training side alone, and `X` is its encoded input.

    Each `auto` setting takes the value that it has in `like`, so that their scores share a scale.
    For the same reason, a fold gets the kind of estimator that suits `all_classes`.
    """
    classes, targets = corpus.classes, corpus.targets()
    if len(classes) < (1 if corpus.multilabel else 2):
        raise PipelineError(
            "The training documents have fewer than two classes. Check the label column."
        )
    # A fit that is `like` another only judges that one, and is never saved.
    saved = np.inf if like else checkpoints.size() if checkpoints else 0
    check_room(settings, shape_of(X, len(classes), corpus.multilabel), changes, saved)
    count = all_classes or len(like.classes if like else classes)
    estimator = estimator_for(settings, count, corpus.multilabel, changes)
    if like and isinstance(estimator, OneVsRest):
        parts = dict(zip(like.classes, like.estimator.estimators_, strict=True))
        estimator.settled = [_settled(parts[name]) for name in classes]
    elif like and (settled := _settled(like.estimator)):
        estimator.set_params(**settled)
    small = np.int8 if len(classes) > MANY_CLASSES else int
    y = targets.astype(small) if corpus.multilabel else targets.argmax(axis=1)
    try:
        with (
            threadpool_limits(native_threads(estimator, settings.n_jobs)),
            watched(f"Training {settings.choices.model}") as progress,
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "'n_jobs' has no effect")  # the run set it, unasked
            FitContext(corpus.groups(), unlabelled, progress, checkpoints).fit(estimator, X, y)
    except ValueError as error:
        raise PipelineError(f"model={settings.choices.model} failed: {error}") from error
    return Classifier(
        classes=classes,
        multilabel=corpus.multilabel,
        estimator=estimator,
        tokenizer=None if corpus.numeric else Tokenizer(**settings.tokenizer.model_dump()),
        featurizer=featurizer,
        text_columns=corpus.text_columns,
        numeric_features=len(corpus.documents[0].features),
    )


def fit_dataset(
    settings: Settings,
    training: Dataset,
    changes: dict[str, Any] | None = None,
    pool: Dataset | None = None,
    checkpoints: Checkpoints | None = None,
    like: Classifier | None = None,
) -> Classifier:
    """The vocabulary too. `pool` is for a model whose `fit` takes unlabelled rows."""
    featurizer = training.fit_featurizer(settings.features)
    X, unlabelled = training.model_input(featurizer), pool.model_input(featurizer) if pool else None
    return fit_classifier(
        settings, training.corpus, featurizer, X, changes, unlabelled, checkpoints, like
    )


def _settled(fitted: Any) -> dict[str, Any]:
    chosen = abilities(fitted).chosen_
    return {key: value for key, value in chosen.items() if getattr(fitted, key, None) == "auto"}
