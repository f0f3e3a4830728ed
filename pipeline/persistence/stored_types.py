"""The names under which our classes are saved, and how earlier formats become today's.

A name never changes. When a class moves, change only its place here. When its attributes change,
raise FORMAT_VERSION and add an upgrade. A new constructor argument needs nothing: an older model
gets its default.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from inspect import signature
from pkgutil import resolve_name
from typing import Any

FORMAT_VERSION = 2

PLACES = {
    "abstention": "pipeline.classifier.abstention:Abstention",
    "boosted_terms": "pipeline.models.stack.boosted_terms:BoostedTerms",
    "c45_tree": "pipeline.models.c45.classifier:C45Tree",
    "calibration": "pipeline.classifier.calibration:Calibration",
    "classifier": "pipeline.classifier.classifier:Classifier",
    "combiner": "pipeline.models.stack.combiner:Combiner",
    "conditional_bayes": "pipeline.models.bayes.conditional:ConditionalBayes",
    "document_view": "pipeline.models.stack.views:DocumentView",
    "embedding_view": "pipeline.models.stack.embedding_view:EmbeddingView",
    "encoder": "pipeline.models.encoders.encoder:Encoder",
    "encoder_reader": "pipeline.models.encoders.encoder:Reader",
    "encoder_view": "pipeline.models.encoders.view:EncoderView",
    "featurizer": "pipeline.text.features:Featurizer",
    "fine_tuned_encoder": "pipeline.models.encoders.finetune:FineTunedEncoder",
    "frozen_encoder": "pipeline.models.encoders.embed:FrozenEncoder",
    "gaussian_bayes": "pipeline.models.bayes.gaussian:GaussianThreeLayerBayes",
    "gaussian_naive_bayes": "pipeline.models.bayes.naive:GaussianNaiveBayes",
    "kernel_head": "pipeline.models.encoders.head:KernelHead",
    "lesson": "pipeline.classifier.lesson:Lesson",
    "libsvm": "pipeline.models.linear.pairwise:LibSVM",
    "linear_scores": "pipeline.models.base.linear_scores:LinearScores",
    "linear_svm": "pipeline.models.linear.regularized:LinearSVM",
    "majority": "pipeline.models.majority:Majority",
    "many_class_svm": "pipeline.models.linear.many_classes:ManyClassSVM",
    "many_label_bayes": "pipeline.models.bayes.many_labels:ManyLabelBayes",
    "maxent": "pipeline.models.linear.regularized:MaxEnt",
    "member": "pipeline.models.stack.members:Member",
    "members": "pipeline.models.stack.members:Members",
    "naive_bayes": "pipeline.models.bayes.naive:NaiveBayes",
    "nearest_texts": "pipeline.classifier.out_of_distribution:NearestTexts",
    "ngram_view": "pipeline.models.stack.ngram_view:NgramView",
    "one_vs_rest": "pipeline.models.one_vs_rest:OneVsRest",
    "pooled_regression": "pipeline.models.stack.pooled_regression:PooledRegression",
    "product_of_sums": "pipeline.models.bayes.product_of_sums:ProductOfSumsBayes",
    "provenance": "pipeline.classifier.provenance:Provenance",
    "radial_ridge": "pipeline.models.stack.radial_ridge:RadialRidge",
    "rectifier_network": "pipeline.models.network.estimators:DeepRectifierNetwork",
    "shared_words": "pipeline.classifier.out_of_distribution:SharedWords",
    "sigmoid_network": "pipeline.models.network.estimators:SigmoidNetwork",
    "smo": "pipeline.models.linear.pairwise:SMO",
    "soloist": "pipeline.models.stack.combiner:BestMember",
    "stack": "pipeline.models.stack.stack:Stack",
    "sum_of_products": "pipeline.models.bayes.sum_of_products:ThreeLayerBayes",
    "term_view": "pipeline.models.stack.views:TermView",
    "tokenizer": "pipeline.text.tokenizer:Tokenizer",
    "weighted_svm": "pipeline.models.stack.weighted_svm:WeightedSVM",
}
_NAME_AT = {place: name for name, place in PLACES.items()}

# Format 1 named a class by its module and its name in Python. The names alone tell them apart.
_FORMAT_1_NAMES = {
    "BoostedTerms": "boosted_terms",
    "C45Tree": "c45_tree",
    "Combiner": "combiner",
    "DeepRectifierNetwork": "rectifier_network",
    "DocumentView": "document_view",
    "EmbeddingView": "embedding_view",
    "Featurizer": "featurizer",
    "GaussianNaiveBayes": "gaussian_naive_bayes",
    "GaussianThreeLayerBayes": "gaussian_bayes",
    "LibSVM": "libsvm",
    "LinearSVM": "linear_svm",
    "Majority": "majority",
    "MaxEnt": "maxent",
    "Member": "member",
    "Members": "members",
    "NaiveBayes": "naive_bayes",
    "NgramView": "ngram_view",
    "OneVsRest": "one_vs_rest",
    "PooledRegression": "pooled_regression",
    "ProductOfSumsBayes": "product_of_sums",
    "RadialRidge": "radial_ridge",
    "SMO": "smo",
    "SigmoidNetwork": "sigmoid_network",
    "Stack": "stack",
    "TermView": "term_view",
    "ThreeLayerBayes": "sum_of_products",
    "Tokenizer": "tokenizer",
    "WeightedSVM": "weighted_svm",
}

# By stored name, and by the format that a change first appeared in: a function that edits the
# attributes of an object from the format before.
UPGRADES: dict[str, dict[int, Callable[[dict[str, Any]], object]]] = {}


def stored_name(module: str, attribute: str) -> str | None:
    return _NAME_AT.get(f"{module}:{attribute}")


def place_of(saved: str, version: int) -> str:
    """Today's "module:Class" for a stored name. Any other class stays where it was saved."""
    module, _, attribute = saved.partition(":")
    if version == 1 and module.startswith("pipeline."):
        saved = _FORMAT_1_NAMES.get(attribute, saved)
    return PLACES.get(saved, saved)


def stored_class(saved: str, version: int) -> Any:
    return resolve_name(place_of(saved, version))


def bring_up_to_date(instance: Any, version: int) -> None:
    """Upgrade a loaded object of one of these classes, or of a user's subclass of one."""
    for cls in type(instance).__mro__:
        if name := stored_name(cls.__module__, cls.__name__):
            for since, upgrade in sorted(UPGRADES.get(name, {}).items()):
                if since > version:
                    upgrade(vars(instance))
            for key, default in _defaults(cls).items():
                vars(instance).setdefault(key, default)


def _defaults(cls: type) -> dict[str, Any]:
    arguments = signature(cls).parameters.values()
    defaults = {each.name: each.default for each in arguments if each.default is not each.empty}
    for field in fields(cls) if is_dataclass(cls) else ():
        if callable(field.default_factory):
            defaults[field.name] = field.default_factory()
    return defaults
