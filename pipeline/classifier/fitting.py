"""Fitting an estimator to a corpus: natively, or one class against the rest."""

from typing import Any

from threadpoolctl import threadpool_limits

from pipeline.classifier.checkpoints import Checkpoints
from pipeline.classifier.classifier import Classifier
from pipeline.config.estimators import build_estimator
from pipeline.config.settings import Settings
from pipeline.corpora.document import Corpus
from pipeline.errors import PipelineError
from pipeline.models.one_vs_rest import OneVsRest
from pipeline.terminal import progress_bar, say
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer


def fit_classifier(
    settings: Settings,
    corpus: Corpus,
    featurizer: Featurizer | None,
    X: Any,
    changes: dict[str, Any] | None = None,
    checkpoints: Checkpoints | None = None,
) -> Classifier:
    """`corpus` is the training side alone, and `X` is its encoded input."""
    classes, targets = corpus.classes, corpus.targets()
    if len(classes) < (1 if corpus.multilabel else 2):
        raise PipelineError(
            "The training documents have fewer than two classes. Check the label column."
        )
    estimator = build_estimator(settings, changes)
    try:
        # One BLAS thread each, so that sums run in one order whatever n_jobs is.
        with threadpool_limits(1):
            if not corpus.multilabel:
                estimator.fit(X, targets.argmax(axis=1))
            elif getattr(estimator, "fits_label_matrix", False):
                estimator.fit(X, targets.astype(int))
            else:
                estimator = OneVsRest(estimator, settings.n_jobs)
                _fit_classes(estimator, X, targets, checkpoints, settings.choices.model)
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


def _fit_classes(
    wrapper: OneVsRest, X: Any, targets: Any, checkpoints: Checkpoints | None, name: str
) -> None:
    if checkpoints is None:
        wrapper.fit(X, targets)
        return
    if finished := checkpoints.classes():
        say(f"Keeping {len(finished)} finished classes.")
    with progress_bar(f"Training {name}", targets.shape[1], "class", len(finished)) as bar:

        def keep(number: int, binary: Any) -> None:
            checkpoints.keep_class(number, binary)
            bar.update()

        wrapper.fit(X, targets, finished, keep)
